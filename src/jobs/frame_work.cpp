#include "pixfuse/internal/frame_work.hpp"

#include "jobs/errors.hpp"

namespace pixfuse::jobs {

FrameWork::FrameWork(const Pipeline& pipeline, Options options, const Format& input, bool stores)
    : pipeline_(pipeline),
      options_(std::move(options)),
      input_(input),
      stores_(stores || !pipeline.measures()) {
  Options on_cpu = options_;
  on_cpu.device = Device::cpu();
  on_cpu.store_measured = stores && measures();
  const Explanation passes = pipeline.explain(input, on_cpu);
  output_ = passes.output;
  scratch_bytes_ = passes.scratch_bytes;
  // Whoever names a GPU is told if there is none.
  only_copies_ =
      options_.device.kind() != Device::Kind::cuda && input == output_ && pipeline == Pipeline();
}

void FrameWork::check_operands(std::int64_t frames) const {
  for (const Variable& variable : options_.variables) {
    const auto* operand = std::get_if<ConstView>(&variable.value);
    if (operand == nullptr || operand->frames() == 1 || operand->frames() == frames) continue;
    refuse('$', variable.name, " has ", operand->frames(), " frames, but the input has ", frames,
           "; give it one frame, or one for each of the input's");
  }
}

std::optional<Measurements> FrameWork::run(const ConstView& frame, std::int64_t index,
                                           const std::optional<View>& result, int threads) const {
  Options options = options_;
  if (threads > 0 && options.device.kind() != Device::Kind::cuda) options.threads = threads;
  for (Variable& variable : options.variables) {
    auto* operand = std::get_if<ConstView>(&variable.value);
    if (operand == nullptr || operand->frames() == 1) continue;
    if (index >= operand->frames()) {
      refuse('$', variable.name, " has only ", operand->frames(),
             " frames; give it one frame, or one for each of the input's");
    }
    *operand = operand->frame(index);
  }
  if (!result) return pipeline_.measure(frame, options);
  if (measures()) return pipeline_.measure(frame, *result, options);
  pipeline_.run(frame, *result, options);
  return std::nullopt;
}

Pipeline fitting(const Format& from, const Format& to) {
  if (from.planar || from.type == Type::f16 || from.type == Type::bf16) {
    refuse("a planar, f16 or bf16 result cannot be shown or recorded; leave that step out");
  }
  Pipeline steps;
  if (from.alpha) steps = steps.flatten();
  if (to.channels == 1) steps = steps.gray();
  if (from.width != to.width || from.height != to.height) {
    // Pixels that are enlarged stay square, since someone is looking at them closely.
    const bool grows = to.width >= from.width && to.height >= from.height;
    steps =
        steps.resize(to.width, to.height, {{"fit", "pad"}, {"filter", grows ? "nearest" : "area"}});
  }
  if (from.type != to.type) steps = steps.convert(to.type);
  return to.channels == 1 ? steps : steps.rgb();
}

}  // namespace pixfuse::jobs
