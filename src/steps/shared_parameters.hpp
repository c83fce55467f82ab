// Parameters that several steps have.
#pragma once

#include <vector>

#include "primitives/types.hpp"
#include "steps/channel_layout.hpp"
#include "steps/step.hpp"

namespace pixfuse::steps {

using Given = ParameterSpec::Given;

/// The required `size` of a window.
ParameterSpec window_parameter(int longest_side = kMaxWindowSide);
/// The window of that size, anchored at `size / 2`.
Reach centred_window(const Size& size);

enum class Shrink { refused, allowed };

/// `fill=`, whose use the summary names.
ParameterSpec fill_parameter(const std::string& use);
/// Refuses a colour that is no pixel of this image.
Pixel pixel_of(const Step& step, std::string_view name, const Format& format);
/// `fill=`, or by default the image's `empty_pixel`.
Pixel fill_of(const Step& step, const Format& format);

/// `parameters`, followed by `border=` and `fill=`.
std::vector<ParameterSpec> with_border(std::vector<ParameterSpec> parameters, BorderRule usual,
                                       Shrink shrink = Shrink::refused);
/// Refuses a fill that no border would use.
void check_border(const Step& step);
/// Refuses a fill that does not suit the image.
Border border_of(const Step& step, const Format& format);

}  // namespace pixfuse::steps
