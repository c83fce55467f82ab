#include "steps/hidden_colours.hpp"
#include "steps/meaning.hpp"
#include "steps/points/operands.hpp"
#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"
#include "steps/windows/box.hpp"

namespace pixfuse::steps {
namespace {

/// Makes hidden colours white, since ink on a clear ground is meant to lie on paper. Returns the
/// border to go with that.
Border put_on_paper(const Step& step, Graph& graph) {
  const Format format = graph.output();
  if (!format.alpha) return border_of(step, format);
  const double paper = needed_white(step, format, "first put 'flatten VALUE'");
  graph.set_result(add_filled_hidden(graph, graph.result(), paper));
  return with_filled_hidden(border_of(step, format), format, paper);
}

void lower_adaptive(const Step& step, Graph& graph) {
  const NodeId source = graph.result();
  const Format format = graph.output();
  const Border border = put_on_paper(step, graph);
  const NodeId page = graph.result();
  const NodeId mean = graph.add(
      box_filter(step.get<Size>("size"), border, format.type, /*weigh_alpha=*/false), {page});
  const Combination exceeds{Combination::Operation::exceeds,
                            static_cast<float>(step.get<double>("offset"))};
  graph.set_result(add_combination(graph, exceeds, page, mean, Type::u8));
  restore_alpha(graph, source);
}

void lower_sauvola(const Step& step, Graph& graph) {
  const NodeId source = graph.result();
  const Format format = graph.output();
  const auto& size = step.get<Size>("size");
  const auto count = static_cast<double>(size.width * size.height);
  const double k = step.get<double>("k");
  const double range =
      step.has("range") ? step.get<double>("range") : needed_white(step, format, "give range=") / 2;
  const Border border = put_on_paper(step, graph);
  graph.append(LocalThreshold{
      centred_window(size), border, {.count = count, .keep = 1 - k, .gain = k / (count * range)}});
  restore_alpha(graph, source);
}

}  // namespace

Descriptor adaptive_step() {
  return {
      .name = "adaptive",
      .summary = "A mask of the samples above their local mean",
      .formula =
          "u8: 255 where v > m - offset, else 0, in single precision. m is the result of box SIZE, "
          "so it is rounded for integer images; alpha does not weigh it, and a hidden colour "
          "counts as white.",
      .example = "gray | adaptive 15 offset=5",
      .parameters =
          with_border({window_parameter(),
                       {"offset", any_number(), "in the image's own units", Given::by_name, "0"}},
                      BorderRule::replicate, Shrink::allowed),
      .check = check_border,
      .lower = lower_adaptive,
  };
}

Descriptor sauvola_step() {
  return {
      .name = "sauvola",
      .summary = "A mask that parts paper from ink under uneven light",
      .formula =
          "u8: 255 where v > m (1 + k (s / range - 1)), else 0, for the window's mean m and "
          "deviation s. From the sum S and the sum of squares Q of its n samples, which are exact "
          "for integers, and with L = n v - (1 - k) S, the test is L > 0 and L² > (k S / (n "
          "range))² (n Q - S²), in doubles. A hidden colour counts as white.",
      .example = "gray | sauvola 31",
      .parameters = with_border(
          {
              window_parameter(),
              {"k", number(0, 100), "a larger one marks less as ink", Given::by_name, "0.2"},
              {"range", number(1e-9, 1e9), "the greatest deviation; by default half of white"},
          },
          BorderRule::mirror),
      .check = check_border,
      .lower = lower_sauvola,
  };
}

}  // namespace pixfuse::steps
