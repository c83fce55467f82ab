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

// Each is defined in the file of its step or family.
Descriptor gray_step();
Descriptor threshold_step();
Descriptor convolve_step();
Descriptor box_step();
Descriptor gaussian_step();
Descriptor erode_step();
Descriptor dilate_step();
Descriptor open_step();
Descriptor close_step();
Descriptor resize_step();
Descriptor translate_step();
Descriptor focus_step();

}  // namespace pixfuse::steps
