#include "engine/prepared.hpp"

#include <utility>

#include "core/out_of_memory.hpp"
#include "engine/fallback.hpp"
#include "engine/pipeline_state.hpp"
#include "engine/targets.hpp"
#include "engine/variables.hpp"
#include "engine/view_checks.hpp"

namespace pixfuse {

Prepared::State::State(Runner runner, std::optional<Options> fallback, const Pipeline& pipeline,
                       const Format& input, const Options& options)
    : runner(std::move(runner)),
      fallback(std::move(fallback)),
      input(input),
      fixed(bindings_for(pipeline.variable_names(), options.variables)),
      pipeline(pipeline),
      // Not the callbacks, which may hold what their owner wants to free.
      options{.device = options.device,
              .threads = options.threads,
              .max_pixels = options.max_pixels,
              .variables = options.variables,
              .store_measured = options.store_measured,
              .max_memory = options.max_memory} {}

std::shared_ptr<const Prepared::State> Prepared::State::for_other_meaning(
    const Format& format) const {
  if (format.meaning == input.meaning || format != input) return nullptr;
  const auto prepare = [&] { return std::pair(pipeline.prepare(format, options).state_, 0); };
  return by_meaning.get(format.meaning, kUnlimitedMemory, prepare);
}

template <class... Memory>
void Prepared::State::run(const ConstView& frames, const RunOptions& given,
                          const Memory&... memory) const {
  within_memory([&] {
    const auto other = for_other_meaning(frames.format());
    const State& state = other ? *other : *this;
    std::vector<View> outputs = outputs_for(state.runner.graph(), frames, memory...);
    const bool is_resized =
        frames.format() != input && with_size(frames.format(), input.width, input.height) == input;
    if (is_resized || has_other_numbers(fixed, given.variables))
      return run_changed(frames, outputs, given);
    state.run_call({frames, std::move(outputs)}, given);
  });
}

Options Prepared::State::options_for(const RunOptions& given) const {
  Options all = options;
  if (!fallback) all.device = runner.device();
  all.stream = given.stream;
  all.variables = overridden(options.variables, given.variables);
  all.on_note = given.on_note;
  all.allocator = given.allocator;
  return all;
}

void Prepared::State::run_changed(const ConstView& frames, std::span<const View> outputs,
                                  const RunOptions& given) const {
  const Options all = options_for(given);
  const Batch batch({&frames, 1});
  std::vector<ResultFormat> formats;
  if (frames.format() != input) formats = pipeline.stacked_formats(batch, all);
  const bool serves_any_size = !formats.empty();
  if (!serves_any_size) formats = pipeline.result_formats(frames.format(), all);
  const std::vector<ResultFormat> prepared = pixfuse::result_formats(runner.graph(), input);
  for (std::size_t i = 0; i < prepared.size(); ++i) {
    const bool is_kept = prepared[i].is_image() ? formats[i].format == prepared[i].format
                                                : formats[i].values == prepared[i].values;
    if (is_kept) continue;
    fail(Category::argument, "the run was prepared for ", to_string(input), ", and gives ",
         to_string(prepared[i].format), "; this input and these numbers would give ",
         to_string(formats[i].format), ", so prepare it again, or use Pipeline::run");
  }
  const Targets targets = targets_of(runner.graph(), outputs);
  if (serves_any_size && is_gpu(frames.device()))
    return pipeline.run_all_batch(batch, targets, all);
  pipeline.run_all(frames, targets, all);
}

void Prepared::State::run_call(Call call, const RunOptions& given) const {
  call.allocator = &given.allocator;
  if (fallback) call.operands = operands_for(runner.graph(), given.variables);
  if (!fallback || call.has_device_memory())
    return runner.run(std::move(call), given.variables, given.stream);
  const auto on_gpu = [&](Stream stream) { runner.run(call, given.variables, stream); };
  if (try_on_gpu(runner.device(), given.stream, given.on_note, on_gpu)) return;
  Runner(runner.graph(), Device::cpu(), fallback->threads, kManyFrames, fallback->max_memory)
      .run(std::move(call), given.variables, nullptr);
}

Prepared::Prepared(std::shared_ptr<const State> state) : state_(std::move(state)) {}

Device Prepared::device() const { return state_->runner.device(); }

Format Prepared::output_format() const { return output_format(state_->input); }

Format Prepared::output_format(const Format& input) const {
  return within_memory([&] {
    const auto other = state_->for_other_meaning(input);
    return result_format((other ? other : state_)->runner.graph(), input);
  });
}

const std::vector<std::string>& Prepared::value_names() const {
  within_memory([&] { check_one_result(state_->runner.graph()); });
  return state_->runner.graph().value_names();
}

std::vector<ResultFormat> Prepared::result_formats() const { return result_formats(state_->input); }

std::vector<ResultFormat> Prepared::result_formats(const Format& input) const {
  return within_memory([&] {
    const auto other = state_->for_other_meaning(input);
    return pixfuse::result_formats((other ? other : state_)->runner.graph(), input);
  });
}

void Prepared::run(const ConstView& input, const View& output, const RunOptions& options) const {
  state_->run(input, options, output);
}

void Prepared::measure(const ConstView& input, std::span<double> values,
                       const RunOptions& options) const {
  state_->run(input, options, std::nullopt, Target::Values{values, input.device()});
}

void Prepared::measure(const ConstView& input, const View& output, std::span<double> values,
                       const RunOptions& options) const {
  state_->run(input, options, output, Target::Values{values, input.device()});
}

void Prepared::run_all(const ConstView& input, const Targets& targets,
                       const RunOptions& options) const {
  state_->run(input, options, targets);
}

void Prepared::run_batch(const Batch& inputs, const View& stack, const RunOptions& options) const {
  within_memory([&] { state_->pipeline.run_batch(inputs, stack, state_->options_for(options)); });
}

void Prepared::run_all_batch(const Batch& inputs, const Targets& stacks,
                             const RunOptions& options) const {
  within_memory(
      [&] { state_->pipeline.run_all_batch(inputs, stacks, state_->options_for(options)); });
}

}  // namespace pixfuse
