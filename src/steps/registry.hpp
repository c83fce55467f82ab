// The list of all steps.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "steps/step.hpp"

namespace pixfuse::steps {

/// In the order in which help shows them.
const std::vector<Descriptor>& descriptors();

/// Ignores letter case. Null if there is no such step.
const Descriptor* find_descriptor(std::string_view name);

/// The message for a name that `find_descriptor` does not know.
std::string unknown_step(std::string_view name);

// Defined in points/.
Descriptor gray_step();
Descriptor rgb_step();
Descriptor threshold_step();
Descriptor invert_step();
Descriptor levels_step();
Descriptor convert_step();
Descriptor normalize_step();
Descriptor channels_step();
Descriptor flatten_step();
Descriptor add_step();
Descriptor subtract_step();
Descriptor absdiff_step();
Descriptor multiply_step();
Descriptor divide_step();
Descriptor mask_step();
Descriptor flatfield_step();
Descriptor planar_step();

// Defined in windows/.
Descriptor convolve_step();
Descriptor box_step();
Descriptor gaussian_step();
Descriptor sharpen_step();
Descriptor sobel_step();
Descriptor laplacian_step();
Descriptor median_step();
Descriptor erode_step();
Descriptor dilate_step();
Descriptor open_step();
Descriptor close_step();
Descriptor adaptive_step();
Descriptor sauvola_step();

// Defined in geometry/.
Descriptor resize_step();
Descriptor translate_step();
Descriptor crop_step();
Descriptor pad_step();
Descriptor flip_step();
Descriptor rotate_step();
Descriptor affine_step();
Descriptor perspective_step();

// Defined in measurements/.
Descriptor histogram_step();
Descriptor stats_step();
Descriptor count_step();
Descriptor focus_step();

}  // namespace pixfuse::steps
