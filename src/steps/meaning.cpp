#include "steps/meaning.hpp"

#include "core/no_data.hpp"
#include "steps/channel_layout.hpp"
#include "steps/missing_samples.hpp"

namespace pixfuse::steps {

double needed_white(const Step& step, const Format& image, std::string_view or_else) {
  if (const std::optional<float> level = image.white()) return *level;
  step.refuse(step.descriptor().name,
              " needs to know which value is white, and these samples, such as counts, have no "
              "known range; first put 'levels LOW,HIGH', with the values that are black and white",
              or_else.empty() ? "" : ", or ", or_else);
}

void need_rgb(const Step& step, const Format& image) {
  const ColourSpace space = image.meaning.space;
  if (space == ColourSpace::rgb || space == ColourSpace::linear) return;
  step.refuse(step.descriptor().name, " needs RGB or gray, but the image here is in ",
              to_string(space), "; pick from its channels with the step channels");
}

void lower_with_meaning(const Step& step, Graph& graph) {
  const NodeId source = graph.result();
  const std::optional<float> mark = graph.output().meaning.no_data;
  if (mark && step.descriptor().skips_hidden && graph.output().channels == 1) {
    graph.set_result(add_hiding_alpha(graph, source, *mark));
    step.descriptor().lower(step, graph);
    return graph.set_result(source);
  }
  step.descriptor().lower(step, graph);

  const Effect effect = graph.effect_since(source);
  const Format output = graph.output();
  Format input = graph[source].format;
  input.meaning = output.meaning;

  Meaning meaning = input.meaning;
  if (meaning.no_data && (effect != Effect::moved || graph.measurement())) {
    step.refuse(step.descriptor().name,
                " would take missing samples for values: ", no_data_remedy(*meaning.no_data));
  }
  if (effect > Effect::picked) meaning.integers = Integers::none;
  if (effect == Effect::compared || output.type != input.type) meaning.white = kFullRange;
  if (effect == Effect::compared ||
      (colour_count(output) != colour_count(input) && meaning.space != ColourSpace::linear)) {
    meaning.space = ColourSpace::rgb;
  }
  if (const auto white_after = step.descriptor().white_after)
    meaning.white = white_after(step, input);
  graph.set_meaning(meaning);
}

}  // namespace pixfuse::steps
