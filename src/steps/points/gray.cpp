#include "steps/points/gray.hpp"

#include "steps/channel_layout.hpp"
#include "steps/meaning.hpp"
#include "steps/registry.hpp"

namespace pixfuse::steps {

void append_gray(Graph& graph) {
  const Format format = graph.output();
  if (colour_count(format) >= 3) {
    Mix mix;
    mix.weights[place_of(0, format)] = 9798;
    mix.weights[place_of(1, format)] = 19235;
    mix.weights[place_of(2, format)] = 3735;
    graph.append(mix);
  } else if (format.channels > 1) {
    graph.append(Mix{{1 << Mix::kFractionBits, 0, 0, 0}});
  }
}

Descriptor gray_step() {
  return {
      .name = "gray",
      .summary = "Colour to one channel of brightness",
      .formula =
          "(9798 R + 19235 G + 3735 B + 16384) >> 15; f32 takes (r R + b B) + g G, with the same "
          "weights over 32768. A gray image passes through. Alpha is kept, but the last of two or "
          "four channels is dropped if it is not alpha.",
      .example = "gray",
      .lower =
          [](const Step& step, Graph& graph) {
            need_rgb(step, graph.output());
            const NodeId source = graph.result();
            if (colour_count(graph.output()) == 1) return;
            append_gray(graph);
            restore_alpha(graph, source);
          },
  };
}

}  // namespace pixfuse::steps
