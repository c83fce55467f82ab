// Which channels of an image are which colour, and which is alpha.
#pragma once

#include <string_view>

#include "primitives/types.hpp"
#include "steps/step.hpp"

namespace pixfuse::steps {

/// The channels that are not alpha.
constexpr int colour_count(const Format& format) {
  return format.channels - (format.alpha ? 1 : 0);
}

constexpr Format without_alpha(Format format) {
  format.channels = colour_count(format);
  format.alpha = false;
  return format;
}

/// The channel that holds a colour, which is counted in RGB order. It is its own inverse.
constexpr int place_of(int colour, const Format& format) {
  const bool swapped = format.order == ChannelOrder::bgr && colour_count(format) >= 3;
  return swapped && colour < 3 ? 2 - colour : colour;
}

/// A parameter's numbers, in the order and units of the image. Refuses a wrong count of them.
Pixel per_channel(const Step& step, std::string_view name, const Colour& colour,
                  const Format& format);

/// A primitive that picks channels, unless that would change nothing.
NodeId add_pick(Graph& graph, NodeId image, const Pick& pick, const Format& result);

/// The image's colours alone.
NodeId add_colours(Graph& graph, NodeId image);

/// If `source` has alpha, gives it to the image so far, in that one's type.
void restore_alpha(Graph& graph, NodeId source);

}  // namespace pixfuse::steps
