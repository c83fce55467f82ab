#include "engine/prepared.hpp"

#include <utility>

#include "core/out_of_memory.hpp"
#include "engine/fallback.hpp"
#include "engine/variables.hpp"

namespace pixfuse {

void Prepared::State::run(Call call, const RunOptions& options) const {
  within_memory([&] {
    check_numbers_unchanged(fixed, options.variables);
    call.allocator = &options.allocator;
    if (fallback) call.operands = operands_for(runner.graph(), options.variables);
    if (!fallback || call.has_device_memory())
      return runner.run(std::move(call), options.variables, options.stream);
    const auto on_gpu = [&](Stream stream) { runner.run(call, options.variables, stream); };
    if (try_on_gpu(runner.device(), options.stream, options.on_note, on_gpu)) return;
    Runner(runner.graph(), Device::cpu(), fallback->threads, kManyFrames, fallback->max_memory)
        .run(std::move(call), options.variables, nullptr);
  });
}

Prepared::Prepared(std::shared_ptr<const State> state) : state_(std::move(state)) {}

Device Prepared::device() const { return state_->runner.device(); }

Format Prepared::output_format() const { return state_->runner.graph().output(); }

const std::vector<std::string>& Prepared::value_names() const {
  return state_->runner.graph().value_names();
}

void Prepared::run(const ConstView& input, const View& output, const RunOptions& options) const {
  state_->run({input, output}, options);
}

void Prepared::measure(const ConstView& input, std::span<double> values,
                       const RunOptions& options) const {
  state_->run({input, std::nullopt, Values{values, input.device()}}, options);
}

void Prepared::measure(const ConstView& input, const View& output, std::span<double> values,
                       const RunOptions& options) const {
  state_->run({input, output, Values{values, input.device()}}, options);
}

}  // namespace pixfuse
