#include "steps/open_numbers.hpp"
#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

/// Otsu's level for each channel. Floats take one more pass, which finds the range for their bins.
NodeId add_otsu_levels(Graph& graph, NodeId image) {
  const Format format = graph[image].format;
  Reduce histogram{.term = Reduce::Term::histogram, .skips_hidden = format.alpha};
  if (format.type != Type::f32)
    return graph.add(Summary{Summary::Kind::otsu}, {graph.add(histogram, {image})});

  const NodeId extremes = graph.add(
      Reduce{.term = Reduce::Term::finite_extremes, .skips_hidden = format.alpha}, {image});
  histogram.bins = white(Type::u16) + 1;
  const NodeId counts = graph.add(histogram, {image, extremes});
  return graph.add(Summary{Summary::Kind::real_otsu}, {counts, extremes});
}

void lower_threshold(const Step& step, Graph& graph) {
  const NodeId source = graph.result();
  const bool invert = step.get<bool>("invert");
  if (step.is_open("level")) {
    graph.append(Compare{.invert = invert, .open_level = numbers_of(step, "level", graph).front()});
  } else if (const auto* level = step.get_if<double>("level")) {
    graph.append(Compare{*level, invert});
  } else {
    const NodeId levels = add_otsu_levels(graph, source);
    graph.set_result(
        graph.add(Compare{.invert = invert, .level_is_given = true}, {source, levels}));
  }
  restore_alpha(graph, source);
}

}  // namespace

Descriptor threshold_step() {
  return {
      .name = "threshold",
      .summary = "A mask of the samples that reach a level",
      .formula =
          "u8: 255 where v >= LEVEL, else 0, channel by channel. otsu takes, for each frame and "
          "channel, the lowest level from 1 up that gives the greatest variance between the "
          "samples below it and the rest, compared exactly. The levels of f32 are those of "
          "histogram, with a range from the least finite sample to the greatest; if those are "
          "equal, the samples above 0 pass. Hidden pixels, NaN and infinities have no say in the "
          "level.",
      .example = "gray | threshold 128",
      .parameters =
          {
              opened({"level", either(any_number(), word({"otsu"})), "in the image's own units",
                      Given::bare_always}),
              {"invert", flag(), "swaps 0 and 255", Given::by_name, "false"},
          },
      .lower = lower_threshold,
  };
}

}  // namespace pixfuse::steps
