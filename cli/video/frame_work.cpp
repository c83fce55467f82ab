#include "video/frame_work.hpp"

#include <string>
#include <variant>

#include "status.hpp"

namespace pixfuse::cli {
namespace {

Prepared prepare(const LoadedPipeline& loaded, const Format& input, bool stores) {
  Options options = loaded.options();
  options.store_measured = stores && loaded.pipeline().measures();
  for (Variable& variable : options.variables) {
    if (const auto* image = std::get_if<ConstView>(&variable.value)) {
      variable.value = Format(image->format());
    }
  }
  return loaded.pipeline().prepare(input, options);
}

}  // namespace

FrameWork::FrameWork(const LoadedPipeline& loaded, const Format& input, bool stores)
    : variables_(loaded.options().variables),
      input_(input),
      prepared_(prepare(loaded, input, stores)),
      operands_{.variables = variables_},
      measurements_{prepared_.value_names(), std::vector<double>(prepared_.value_names().size())} {
  if (stores || !measures()) image_.emplace(output_format());
}

void FrameWork::run(const ConstView& frame, std::int64_t index) {
  for (std::size_t i = 0; i < variables_.size(); ++i) {
    const auto* operand = std::get_if<ConstView>(&variables_[i].value);
    if (operand == nullptr || operand->frames() == 1) continue;
    if (index >= operand->frames()) {
      refuse('$' + variables_[i].name + " has only " + std::to_string(operand->frames()) +
             " frames; give it one frame, or one for each of the input's");
    }
    operands_.variables[i].value = operand->frame(index);
  }
  if (!measures()) return prepared_.run(frame, *image_, operands_);
  if (!image_) return prepared_.measure(frame, measurements_.values, operands_);
  prepared_.measure(frame, *image_, measurements_.values, operands_);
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

}  // namespace pixfuse::cli
