#include <array>

#include "steps/meaning.hpp"
#include "steps/points/cast.hpp"
#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

/// In single precision, as the samples are that it is compared with.
std::array<float, 2> range_of(const Step& step) {
  const auto& ends = step.get<Numbers>("range");
  return {static_cast<float>(ends[0]), static_cast<float>(ends[1])};
}

void check_histogram(const Step& step) {
  if (!step.has("range")) return;
  if (const auto [low, high] = range_of(step); low >= high)
    step.refuse_value("range", "the range is LOW,HIGH, and LOW must be less than HIGH");
}

void lower_histogram(const Step& step, Graph& graph) {
  const Format format = graph.output();
  const Type levels = format.type == Type::u8 ? Type::u8 : Type::u16;
  Reduce histogram{.term = Reduce::Term::histogram, .skips_hidden = format.alpha};
  NodeId image = graph.result();
  if (format.type == Type::f32 || step.has("range")) {
    histogram.bins = white(levels) + 1;
    histogram.range =
        step.has("range")
            ? range_of(step)
            : std::array{0.0F, static_cast<float>(needed_white(step, format, "give range="))};
    image = add_cast(graph, image, Type::f32);
  }
  graph.measure(graph.add(Summary{Summary::Kind::totals}, {graph.add(histogram, {image})}),
                {{{"channel", colour_count(format)}, {"level", white(levels) + 1}}, {"histogram"}});
}

}  // namespace

Descriptor histogram_step() {
  return {
      .name = "histogram",
      .summary = "Counts the samples at each level",
      .formula =
          "histogram[c][i] is the number of samples of channel c that equal i. u8 has n = 256 "
          "levels, and the others 65536. With a range, which for f32 is 0,1 by default, v counts "
          "at (v - LOW) ((n - 1) / (HIGH - LOW)), in doubles, rounded half up. NaN and samples "
          "outside the range count nowhere. Alpha and hidden pixels are left out.",
      .example = "gray | histogram",
      .parameters = {{"range", list("LOW,HIGH", {2}, any_number()),
                      "the values of the first and the last level, in the image's own units"}},
      .role = Role::measurement,
      .skips_hidden = true,
      .check = check_histogram,
      .lower = lower_histogram,
  };
}

}  // namespace pixfuse::steps
