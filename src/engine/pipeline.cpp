#include "pixfuse/pipeline.hpp"

#include <utility>

#include "core/fail.hpp"
#include "core/out_of_memory.hpp"
#include "cpu/cpu.hpp"
#include "cuda/cuda.hpp"
#include "engine/device_choice.hpp"
#include "engine/fallback.hpp"
#include "engine/memory_needed.hpp"
#include "engine/pipeline_chain.hpp"
#include "engine/pipeline_state.hpp"
#include "engine/prepared.hpp"
#include "engine/single_input.hpp"
#include "engine/targets.hpp"
#include "engine/view_checks.hpp"
#include "reference/reference.hpp"
#include "steps/outputs.hpp"
#include "steps/parser.hpp"

namespace pixfuse {
namespace {

Measurements measure_with(const auto& call, const ConstView& input,
                          const std::optional<View>& output) {
  const Graph& graph = call.graph();
  Measurements result;
  if (graph.measurement()) result = measurements_for(graph.results().back(), input.frames());
  const Target::Values values{result.values, Device::cpu()};
  call.run(outputs_for(graph, input, output, values));
  return result;
}

}  // namespace

Pipeline::Pipeline()
    : Pipeline(within_memory([] { return std::make_shared<const State>(steps::Chain()); })) {}

Pipeline::Pipeline(std::shared_ptr<const State> state) : state_(std::move(state)) {}

const steps::Chain& chain_of(const Pipeline& pipeline) { return pipeline.state_->chain; }

Pipeline pipeline_of(steps::Chain chain) {
  return Pipeline(std::make_shared<const Pipeline::State>(std::move(chain)));
}

Pipeline Pipeline::parse(std::string_view text) {
  return within_memory([&] { return pipeline_of(steps::parse(text)); });
}

Pipeline Pipeline::parse(std::string_view text, const PipelineFiles& files) {
  if (!files.steps || !files.value)
    fail(Category::argument, "PipelineFiles needs both of its functions");
  return within_memory([&] {
    const steps::Files as_steps{
        [&](std::string_view name) -> steps::Chain { return chain_of(files.steps(name)); },
        files.value};
    return pipeline_of(steps::parse(text, &as_steps));
  });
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
    return pipeline_of(std::move(chain));
  });
}

Pipeline Pipeline::then(const Pipeline& next) const {
  return within_memory([&] {
    steps::Chain chain = state_->chain;
    chain.append(next.state_->chain);
    return pipeline_of(std::move(chain));
  });
}

Pipeline Pipeline::only(const std::vector<std::string>& outputs) const {
  return within_memory([&] { return pipeline_of(steps::only_outputs(state_->chain, outputs)); });
}

Pipeline Pipeline::in_planes() const {
  return within_memory([&] { return pipeline_of(steps::in_planes(state_->chain)); });
}

bool Pipeline::measures() const { return state_->chain.measures(); }

std::vector<std::string> Pipeline::output_names() const {
  return within_memory([&] { return state_->chain.output_names(); });
}

std::vector<std::string> Pipeline::variable_names() const {
  return within_memory([&] { return state_->variable_names; });
}

std::vector<std::string> Pipeline::operand_names() const {
  return within_memory([&] {
    std::set<std::string> names;
    for (const auto& step : state_->chain.steps()) names.merge(step->operand_names());
    std::vector<std::string> given = state_->variable_names;
    std::erase_if(given, [&](const std::string& name) { return !names.contains(name); });
    return given;
  });
}

std::vector<std::string> Pipeline::open_names() const {
  return within_memory([&] {
    return std::vector<std::string>(state_->open_names.begin(), state_->open_names.end());
  });
}

Format Pipeline::output_format(const Format& input, const Options& options) const {
  return within_memory([&] { return result_format(state_->lower(input, options, false), input); });
}

std::vector<ResultFormat> Pipeline::result_formats(const Format& input,
                                                   const Options& options) const {
  return within_memory([&] {
    return pixfuse::result_formats(state_->lower(input, options, options.store_measured), input);
  });
}

std::array<double, 9> Pipeline::transform(const Format& input, const Options& options) const {
  return within_memory([&] {
    const Graph graph = state_->lower(
        State::key_for(input, known_bindings(state_->variable_names, options), options, false));
    check_one_result(graph);
    if (const auto motion = graph.motion()) return *motion;
    fail(Category::pipeline,
         "a warp's matrix is too near to having no inverse to give a transform");
  });
}

bool Pipeline::keeps_units(const Format& input, const Options& options) const {
  return within_memory([&] {
    const Graph graph = state_->lower(input, options, false);
    check_one_result(graph);
    return graph.effect_since(0) <= Effect::averaged;
  });
}

Prepared Pipeline::prepare(const Format& input, const Options& options) const {
  return within_memory([&] {
    const Options own = state_->on_gpu_of_numbers(options);
    Graph graph = state_->lower(input, own, own.store_measured);
    Device device = device_for(graph, 1, own);
    const auto prepared = [&](Runner runner, std::optional<Options> fallback) {
      return Prepared(std::make_shared<const Prepared::State>(
          std::move(runner), std::move(fallback), *this, input, own));
    };
    if (own.device == Device()) {
      if (auto runner = try_gpu_runner(graph, device, own.threads, kManyFrames, own.max_memory))
        return prepared(std::move(*runner),
                        Options{.threads = own.threads, .max_memory = own.max_memory});
      device = Device::cpu();
    }
    return prepared(Runner(std::move(graph), device, own.threads, kManyFrames, own.max_memory),
                    std::nullopt);
  });
}

Image Pipeline::run(const ConstView& input, const Options& options) const {
  return within_memory([&] {
    const State::SingleInput call(*state_, input, options, false);
    Image result(result_format(call.graph(), input.format()), input.frames(), input.device());
    call.run(outputs_for(call.graph(), input, result.view()));
    return result;
  });
}

void Pipeline::run(const ConstView& input, const View& output, const Options& options) const {
  within_memory([&] {
    const State::SingleInput call(*state_, input, options, false);
    call.run(outputs_for(call.graph(), input, output));
  });
}

Measurements Pipeline::measure(const ConstView& input, const Options& options) const {
  return within_memory([&] {
    return measure_with(State::SingleInput(*state_, input, options, false), input, std::nullopt);
  });
}

Measurements Pipeline::measure(const ConstView& input, const View& output,
                               const Options& options) const {
  return within_memory([&] {
    return measure_with(State::SingleInput(*state_, input, options, true), input, output);
  });
}

Results Pipeline::run_all(const ConstView& input, const Options& options) const {
  return within_memory([&] {
    const State::SingleInput call(*state_, input, options, options.store_measured);
    Targets targets;
    Results results = results_for(call.graph(), input, targets);
    call.run(outputs_for(call.graph(), input, targets));
    return results;
  });
}

void Pipeline::run_all(const ConstView& input, const Targets& targets,
                       const Options& options) const {
  within_memory([&] {
    const State::SingleInput call(*state_, input, options, options.store_measured);
    call.run(outputs_for(call.graph(), input, targets));
  });
}

Explanation Pipeline::explain(const Format& input, const Options& options) const {
  return within_memory([&] {
    const Options own = state_->on_gpu_of_numbers(options);
    const Graph graph = state_->lower(input, own, own.store_measured);
    const Device device = likely_device_for(graph, 1, own);
    if (device != Device::cpu()) memory_needed(graph, device, 1, own);
    Explanation explanation = is_gpu(device)                  ? cuda::explain(graph)
                              : device == Device::reference() ? reference::explain(graph)
                                                              : cpu::explain(graph, own);
    explanation.device = device;
    explanation.results = pixfuse::result_formats(graph, input);
    explanation.output = explanation.results.back().format;
    return explanation;
  });
}

}  // namespace pixfuse
