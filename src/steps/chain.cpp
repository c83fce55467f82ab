#include "steps/chain.hpp"

#include <algorithm>
#include <utility>

#include "core/interrupt.hpp"
#include "core/limits.hpp"
#include "steps/channel_layout.hpp"
#include "steps/meaning.hpp"

namespace pixfuse::steps {

void Chain::append(Step step) { append(std::make_shared<const Step>(std::move(step))); }

void Chain::append(const Chain& next) {
  for (const auto& step : next.steps_) append(step);
}

void Chain::append(std::shared_ptr<const Step> step) {
  if (const std::string* name = step->output_name()) {
    if (std::ranges::count(output_names_, *name) > 0)
      step->refuse("an earlier output is named ", *name, " too; give each a name of its own");
    if (output_names_.size() == kMaxOutputs)
      step->refuse("a pipeline has at most ", kMaxOutputs, " outputs");
    output_names_.push_back(*name);
  } else if (is_finished()) {
    const Descriptor& last = steps_.back()->descriptor();
    step->refuse(
        last.name,
        last.role == Role::measurement ? " is a measurement" : " says how the result is stored",
        ", so it must be the last step; to go on, put 'output NAME' after it");
  }
  step_count_ += step->step_count();
  if (step_count_ > kMaxSteps) step->refuse("a pipeline has at most ", kMaxSteps, " steps");
  nesting_ = std::max(nesting_, step->nesting());
  steps_.push_back(std::move(step));
}

bool Chain::measures() const {
  return std::ranges::any_of(
      steps_, [](const auto& step) { return step->descriptor().role == Role::measurement; });
}

bool Chain::is_finished() const {
  if (steps_.empty()) return false;
  const Role last = steps_.back()->descriptor().role;
  return last == Role::measurement || last == Role::layout;
}

void Chain::check_ending() const {
  if (output_names_.empty() || steps_.back()->output_name() != nullptr) return;
  steps_.back()->refuse(
      "a pipeline with outputs must end in one; put 'output NAME' after this step");
}

std::string Chain::text() const {
  std::string text;
  for (const auto& step : steps_) text += concat(text.empty() ? "" : " | ", step->text());
  return text;
}

std::set<std::string> Chain::variables() const {
  std::set<std::string> names;
  std::set<std::string> given;
  for (const auto& step : steps_) {
    for (const std::string& name : step->variables()) {
      if (!given.contains(name)) names.insert(name);
    }
    if (const std::string* name = step->given_name()) given.insert(*name);
  }
  return names;
}

Chain Chain::bound(Bindings bindings) const {
  Chain chain = *this;
  for (auto& step : chain.steps_) {
    // A branch may use names of its own, which are not among the step's variables.
    if (step->nesting() > 0 || !step->variables().empty())
      step = std::make_shared<const Step>(step->bound(bindings));
    if (const std::string* name = step->given_name()) bindings[*name] = Format();
  }
  return chain;
}

Graph Chain::lower(const Format& input, std::int64_t max_pixels, std::int64_t max_memory) const {
  check_ending();
  check_format(input, max_pixels);
  if (is_only_stored(input.type)) {
    fail(Category::unsupported, to_string(input.type),
         " is only an output type; convert the image to f32 first");
  }
  if (input.type == Type::i32)
    fail(Category::unsupported, "no step takes i32; convert the image to f32 first");
  Graph graph(input, max_memory);
  if (input.planar) graph.append(Replane{});
  bound({}).append_to(graph);
  check_dependence(graph);
  for (const Node& node : graph.nodes()) {
    check_format(node.format, max_pixels);
    if (const auto* resample = node.as<Resample>()) {
      check_format({resample->x.size, resample->y.source}, max_pixels);  // between its two passes
    }
  }
  return graph;
}

void Chain::check_dependence(const Graph& graph) const {
  const Step* last_use = nullptr;
  auto result = graph.results().begin();
  for (const auto& step : steps_) {
    if (step->leaves_image()) last_use = step.get();
    if (step->output_name() == nullptr && &step != &steps_.back()) continue;
    if (graph.depends_on_input((result++)->image)) continue;
    expect(last_use != nullptr, "only use to leave the input behind");
    last_use->refuse(
        "after this step nothing of the input is left; for an operand, put the steps in ",
        "brackets, as in subtract (use dark | gaussian 2)");
  }
}

void Chain::append_to(Graph& graph) const {
  bool follows_output = false;
  for (const auto& step : steps_) {
    const Role role = step->descriptor().role;
    if (std::exchange(follows_output, role == Role::output)) graph.go_on_after_output();
    const Type type = graph.output().type;
    if (is_only_stored(type) && role != Role::layout && role != Role::output &&
        !step->leaves_image()) {
      step->refuse("only planar can follow convert ", to_string(type),
                   ", or else patches, output and use", "; convert to f32 here, and to ",
                   to_string(type), " at the end");
    }
    stop_if_interrupted();
    if (role == Role::naming || role == Role::output) {
      step->descriptor().lower(*step, graph);
    } else {
      lower_with_meaning(*step, graph);
    }
    check_format(graph.output());  // before the next step multiplies these sides
  }
}

}  // namespace pixfuse::steps
