#include "steps/chain.hpp"

#include <utility>

#include "core/interrupt.hpp"
#include "core/limits.hpp"
#include "steps/channel_layout.hpp"

namespace pixfuse::steps {

void Chain::append(Step step) { append(std::make_shared<const Step>(std::move(step))); }

void Chain::append(const Chain& next) {
  for (const auto& step : next.steps_) append(step);
}

void Chain::append(std::shared_ptr<const Step> step) {
  if (is_finished()) {
    step->refuse(steps_.back()->descriptor().name,
                 measures() ? " is a measurement" : " says how the result is stored",
                 ", so it must be the last step");
  }
  step_count_ += step->step_count();
  if (step_count_ > kMaxSteps) step->refuse("a pipeline has at most ", kMaxSteps, " steps");
  steps_.push_back(std::move(step));
}

bool Chain::measures() const {
  return !steps_.empty() && steps_.back()->descriptor().role == Role::measurement;
}

bool Chain::is_finished() const {
  return !steps_.empty() && steps_.back()->descriptor().role != Role::filter;
}

std::string Chain::text() const {
  std::string text;
  for (const auto& step : steps_) text += concat(text.empty() ? "" : " | ", step->text());
  return text;
}

std::set<std::string> Chain::variables() const {
  std::set<std::string> names;
  for (const auto& step : steps_) names.merge(step->variables());
  return names;
}

Chain Chain::bound(const Bindings& bindings) const {
  Chain chain = *this;
  for (auto& step : chain.steps_) {
    if (!step->variables().empty()) step = std::make_shared<const Step>(step->bound(bindings));
  }
  return chain;
}

Graph Chain::lower(const Format& input, std::int64_t max_pixels, std::int64_t max_memory) const {
  check_format(input, max_pixels);
  if (is_only_stored(input.type)) {
    fail(Category::unsupported, to_string(input.type),
         " is only an output type; convert the image to f32 first");
  }
  Graph graph(input, max_memory);
  if (input.planar) graph.append(Replane{});
  bound({}).append_to(graph);
  for (const Node& node : graph.nodes()) {
    check_format(node.format, max_pixels);
    if (const auto* resample = node.as<Resample>()) {
      check_format({resample->x.size, resample->y.source}, max_pixels);  // between its two passes
    }
  }
  return graph;
}

void Chain::append_to(Graph& graph) const {
  for (const auto& step : steps_) {
    const Type type = graph.output().type;
    if (is_only_stored(type) && step->descriptor().role != Role::layout) {
      step->refuse("only planar can follow convert ", to_string(type),
                   "; convert to f32 here, and to ", to_string(type), " at the end");
    }
    stop_if_interrupted();
    step->descriptor().lower(*step, graph);
    check_format(graph.output());  // before the next step multiplies these sides
  }
}

}  // namespace pixfuse::steps
