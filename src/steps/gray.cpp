#include "steps/gray.hpp"

#include "steps/registry.hpp"

namespace pixfuse::steps {

void append_gray(Graph& graph) {
  const int channels = graph.output().channels;
  if (channels >= 3) graph.append(Mix{{9798, 19235, 3735, 0}});
  if (channels == 2) graph.append(Mix{{1 << Mix::kFractionBits, 0, 0, 0}});
}

Descriptor gray_step() {
  return {
      .name = "gray",
      .summary = "Colour to one channel of brightness",
      .formula =
          "(9798 R + 19235 G + 3735 B + 16384) >> 15. A gray image passes through. "
          "The last of two or four channels is dropped.",
      .example = "gray",
      .lower = [](const Step&, Graph& graph) { append_gray(graph); },
  };
}

}  // namespace pixfuse::steps
