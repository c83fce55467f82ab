// How steps read the meaning of samples, and pass it on.
#pragma once

#include <string_view>

#include "steps/step.hpp"

namespace pixfuse::steps {

/// The white level of an image. Refuses one that has none. `or_else` is a remedy of the step's own.
double needed_white(const Step& step, const Format& image, std::string_view or_else = {});

/// Refuses an image whose channels are not red, green and blue, or gray.
void need_rgb(const Step& step, const Format& image);

/// Appends the step, and brings the graph's meaning up to date. Refuses a step that would take
/// missing samples for values.
void lower_with_meaning(const Step& step, Graph& graph);

}  // namespace pixfuse::steps
