#include "pixfuse/pipeline.hpp"

#include <algorithm>
#include <utility>

#include "core/fail.hpp"
#include "core/out_of_memory.hpp"
#include "cpu/cpu.hpp"
#include "cuda/cuda.hpp"
#include "engine/device_choice.hpp"
#include "engine/fallback.hpp"
#include "engine/memory_needed.hpp"
#include "engine/pipeline_state.hpp"
#include "engine/prepared.hpp"
#include "engine/transform.hpp"
#include "engine/view_checks.hpp"
#include "reference/reference.hpp"
#include "steps/parser.hpp"

namespace pixfuse {
namespace {

Measurements measure_with(Dispatch& dispatch, const ConstView& input,
                          const std::optional<View>& output, const Options& options) {
  Measurements result{dispatch.runner().graph().value_names(), {}};
  result.values.resize(input.frames() * result.names.size());
  dispatch.run({input, output, Values{result.values, Device::cpu()}}, options);
  return result;
}

}  // namespace

Pipeline::Pipeline()
    : Pipeline(within_memory([] { return std::make_shared<const State>(steps::Chain()); })) {}

Pipeline::Pipeline(std::shared_ptr<const State> state) : state_(std::move(state)) {}

Pipeline Pipeline::parse(std::string_view text) {
  return within_memory([&] { return Pipeline(std::make_shared<const State>(steps::parse(text))); });
}

std::string Pipeline::text() const {
  return within_memory([&] { return state_->chain.text(); });
}

Pipeline Pipeline::then(std::string_view step, const Parameters& parameters) const {
  return within_memory([&] {
    std::vector<std::pair<std::string, std::string>> pairs;
    for (const Parameter& parameter : parameters)
      pairs.emplace_back(parameter.name_, parameter.text_);
    steps::Chain chain = state_->chain;
    chain.append(steps::make_step(step, pairs));
    return Pipeline(std::make_shared<const State>(std::move(chain)));
  });
}

Pipeline Pipeline::then(const Pipeline& next) const {
  return within_memory([&] {
    steps::Chain chain = state_->chain;
    chain.append(next.state_->chain);
    return Pipeline(std::make_shared<const State>(std::move(chain)));
  });
}

bool Pipeline::measures() const { return state_->chain.measures(); }

std::vector<std::string> Pipeline::variable_names() const {
  return within_memory([&] { return state_->variable_names; });
}

Format Pipeline::output_format(const Format& input, const Options& options) const {
  return within_memory([&] { return state_->lower(input, options, false).output(); });
}

std::array<double, 9> Pipeline::transform(const Format& input, const Options& options) const {
  return within_memory([&] { return source_to_result(state_->lower(input, options, false)); });
}

Prepared Pipeline::prepare(const Format& input, const Options& options) const {
  return within_memory([&] {
    Graph graph = state_->lower(input, options, options.store_measured);
    Device device = device_for(graph, 1, options);
    const auto prepared = [&](Runner runner, std::optional<Options> fallback) {
      return Prepared(std::make_shared<const Prepared::State>(Prepared::State{
          std::move(runner), bindings_for(state_->variable_names, options.variables),
          std::move(fallback)}));
    };
    if (options.device == Device()) {
      if (auto runner =
              try_gpu_runner(graph, device, options.threads, kManyFrames, options.max_memory))
        return prepared(std::move(*runner),
                        Options{.threads = options.threads, .max_memory = options.max_memory});
      device = Device::cpu();
    }
    return prepared(
        Runner(std::move(graph), device, options.threads, kManyFrames, options.max_memory),
        std::nullopt);
  });
}

Image Pipeline::run(const ConstView& input, const Options& options) const {
  return within_memory([&] {
    const auto dispatch = state_->dispatch_for(input, options, false);
    Image result(dispatch->runner().graph().output(), input.frames(), input.device());
    dispatch->run({input, result.view()}, options);
    return result;
  });
}

void Pipeline::run(const ConstView& input, const View& output, const Options& options) const {
  within_memory([&] {
    state_->dispatch_for(input, options, false)->run({input, output}, options);
  });
}

Measurements Pipeline::measure(const ConstView& input, const Options& options) const {
  return within_memory([&] {
    return measure_with(*state_->dispatch_for(input, options, false), input, std::nullopt, options);
  });
}

Measurements Pipeline::measure(const ConstView& input, const View& output,
                               const Options& options) const {
  return within_memory([&] {
    return measure_with(*state_->dispatch_for(input, options, true), input, output, options);
  });
}

Explanation Pipeline::explain(const Format& input, const Options& options) const {
  return within_memory([&] {
    const Graph graph = state_->lower(input, options, options.store_measured);
    const Device device = likely_device_for(graph, 1, options);
    if (device != Device::cpu()) memory_needed(graph, device, 1, options);
    Explanation explanation = is_gpu(device)                  ? cuda::explain(graph)
                              : device == Device::reference() ? reference::explain(graph)
                                                              : cpu::explain(graph, options);
    explanation.device = device;
    explanation.output = graph.output();
    return explanation;
  });
}

double Measurements::at(std::string_view name, std::int64_t frame) const {
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) {
    fail(Category::argument, "no value is named '", name, "'",
         names.empty() ? "" : concat("; the names are like '", names.front(), "'"));
  }
  if (frame < 0 || frame >= std::ssize(values) / std::ssize(names)) {
    fail(Category::argument, "there are no values for frame ", frame);
  }
  return values[frame * std::ssize(names) + (found - names.begin())];
}

}  // namespace pixfuse
