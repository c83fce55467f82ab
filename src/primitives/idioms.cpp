#include "primitives/idioms.hpp"

#include <algorithm>
#include <vector>

#include "core/fail.hpp"

namespace pixfuse {
namespace {

Expr rescaled(const Expr& multiplier, const Expr& offset, const Expr& divisor) {
  return (Expr::sample(0) * multiplier + offset) / divisor;
}

Expr combined(Combination::Operation operation, const Expr& b, const Expr& scale) {
  using enum Combination::Operation;
  const Expr a = Expr::sample(0);
  switch (operation) {
    case add: return (a + b) * scale;
    case subtract: return (a - b) * scale;
    case difference: return Expr(Opcode::absolute, {a - b}) * scale;
    case multiply: return a * b * scale;
    case divide: return a * scale / b;
    case divide_or_zero: return select(b, a * scale / b, 0);
    case mask: return select(b, a, 0);
    case magnitude: return {Opcode::sqrt, {a * a + b * b}};
    case extrapolate: return a + scale * (a - b);
    case exceeds: return select({Opcode::less, {b - scale, a}}, 255, 0);
  }
  fail(Category::internal, "an unknown way to combine images");
}

Effect effect_of(Combination::Operation operation) {
  using enum Combination::Operation;
  if (operation == mask) return Effect::picked;
  if (operation == extrapolate) return Effect::averaged;
  return operation == exceeds ? Effect::compared : Effect::computed;
}

Expr filled(const Expr& colour, int channels) {
  return select({Opcode::less_or_equal, {Expr::channel(channels - 1), 0}}, colour, Expr::sample(0));
}

std::optional<SampleProgram> per_sample_of(const PixelProgram* program) {
  return program != nullptr ? per_sample(*program) : std::nullopt;
}

bool is_constant(const SampleInstruction& each) { return each.kind == Instruction::Kind::constant; }

}  // namespace

PixelProgram program_of(const Rescaling& rescaling, int channels) {
  Effect effect = Effect::averaged;  // a new type may round them
  for (int c = 0; c < channels; ++c) {
    if (rescaling.multiplier[c] != rescaling.divisor[c] || rescaling.offset[c] != 0)
      effect = Effect::computed;
  }
  return for_each_channel(rescaled(rescaling.multiplier, rescaling.offset, rescaling.divisor),
                          channels, effect);
}

std::optional<Rescaling> as_rescaling(const PixelProgram* program) {
  const auto sample = per_sample_of(program);
  if (!sample) return std::nullopt;
  const auto holes = rescaled(Expr::hole(0), Expr::hole(1), Expr::hole(2)).match(*sample);
  if (!holes || !std::ranges::all_of(*holes, is_constant)) return std::nullopt;
  return Rescaling{(*holes)[0].constants, (*holes)[1].constants, (*holes)[2].constants};
}

PixelProgram program_of(const Combination& combination, int channels, int second_channels) {
  const Expr b = combination.constant ? *combination.constant : Expr::sample(1, second_channels);
  return program_of(combination.operation, b, combination.scale, channels);
}

PixelProgram program_of(Combination::Operation operation, const Expr& b, const Expr& scale,
                        int channels) {
  return for_each_channel(combined(operation, b, scale), channels, effect_of(operation));
}

std::optional<Combination> as_combination(const PixelProgram* program) {
  const auto sample = per_sample_of(program);
  for (int i = 0; sample && i <= static_cast<int>(Combination::Operation::exceeds); ++i) {
    Combination found{static_cast<Combination::Operation>(i)};
    const auto holes = combined(found.operation, Expr::hole(0), Expr::hole(1)).match(*sample);
    if (!holes || (holes->size() > 1 && !sample->is_uniform(holes->back()))) continue;
    if (holes->size() > 1) found.scale = holes->back().constant;
    const SampleInstruction& b = holes->front();
    if (is_constant(b)) found.constant = b.constants;
    const bool is_second_image =
        b.kind == Instruction::Kind::sample && b.image == 1 && sample->is_own_channel(b);
    if (is_constant(b) || is_second_image) return found;
  }
  return std::nullopt;
}

PixelProgram program_of(const HiddenFill& fill, int channels) {
  return for_each_channel(filled(fill.colour, channels), channels, Effect::picked);
}

std::optional<HiddenFill> as_hidden_fill(const PixelProgram* program) {
  const auto sample = per_sample_of(program);
  const auto holes = sample ? filled(Expr::hole(0), sample->channels).match(*sample) : std::nullopt;
  if (!holes || !is_constant(holes->front())) return std::nullopt;
  return HiddenFill{holes->front().constants};
}

}  // namespace pixfuse
