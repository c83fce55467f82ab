// Formulas, from runs of floats to a run of floats, and the rounding that follows.
#include <algorithm>
#include <utility>

#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/loops/formulas.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/loops/loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::cpu::HWY_NAMESPACE {
namespace {

using Operation = scalar::Combine::Operation;

void scale(const scalar::Scale& rule, const FormulaRuns& runs) {
  const f32* value = runs.value;
  const f32* multiplier = runs.per_channel[0];
  const f32* offset = runs.per_channel[1];
  const f32* divisor = runs.per_channel[2];
  const auto product = [=](Index i)
                           PIXFUSE_INLINE_LAMBDA { return value[i] * multiplier[i] + offset[i]; };
  if (std::ranges::count(rule.divisor, 1.0F) == kMaxChannels)
    return fill(runs.out, runs.count, product);
  fill(runs.out, runs.count,
       [=](Index i) PIXFUSE_INLINE_LAMBDA { return product(i) / divisor[i]; });
}

void curve(const scalar::Curve& rule, const FormulaRuns& runs) {
  const auto apply = [&, value = runs.value](scalar::Curve known) PIXFUSE_INLINE_LAMBDA {
    fill(runs.out, runs.count, [=](Index i) PIXFUSE_INLINE_LAMBDA {
      return known({0, value[i], 0, 0, 0});
    });
  };
  // With its exponent in sight, the straight line needs no branch.
  if (rule.exponent == 1) return apply({rule.low, rule.range, rule.white, 1});
  apply(rule);
}

template <Operation kOperation>
void combine_by(const scalar::Combine& rule, const FormulaRuns& runs) {
  const f32* value = runs.value;
  const f32* other = runs.other;
  const f32* given = runs.per_channel[0];
  const auto apply = [&](bool zero_divides_to_zero) PIXFUSE_INLINE_LAMBDA {
    const scalar::Combine known{kOperation, rule.scale, zero_divides_to_zero};
    fill(runs.out, runs.count, [=](Index i) PIXFUSE_INLINE_LAMBDA {
      return known.apply(kOperation, {0, value[i], 0, other[i], given[i]});
    });
  };
  constexpr bool kDivides = kOperation == Operation::divide || kOperation == Operation::rescale;
  kDivides&& rule.zero_divides_to_zero ? apply(true) : apply(false);
}

template <int... kOperations>
constexpr auto combine_table(std::integer_sequence<int, kOperations...> /*all*/) {
  return std::array{combine_by<static_cast<Operation>(kOperations)>...};
}

void combine(const scalar::Combine& rule, const FormulaRuns& runs) {
  static constexpr auto kTable =
      combine_table(std::make_integer_sequence<int, static_cast<int>(Operation::rescale) + 1>());
  kTable.at(static_cast<int>(rule.operation))(rule, runs);
}

void flatten(const scalar::Flatten& rule, const FormulaRuns& runs) {
  fill(runs.out, runs.count, [runs, white = rule.white](Index i) PIXFUSE_INLINE_LAMBDA {
    return scalar::Flatten{{runs.per_channel[0][i]},
                           white}({0, runs.value[i], runs.other[i], 0, 0});
  });
}

void fill_hidden(const FormulaRuns& runs) {
  fill(runs.out, runs.count, [runs](Index i) PIXFUSE_INLINE_LAMBDA {
    return scalar::FillHidden{{runs.per_channel[0][i]}}({0, runs.value[i], runs.other[i], 0, 0});
  });
}

template <class T>
void round_to(const Byte* in, Byte* out, Index count) {
  fill(row_of<T>(out), count,
       [=](Index i) PIXFUSE_INLINE_LAMBDA { return scalar::to_sample<T>(row_of<f32>(in)[i]); });
}

}  // namespace

void add_formula_loops(Kernels& kernels) {
  FormulaKernels& formulas = kernels;
  formulas.scale = scale;
  formulas.curve = curve;
  formulas.combine = combine;
  formulas.flatten = flatten;
  formulas.fill_hidden = fill_hidden;
  kernels.round[static_cast<int>(Type::f16)] = round_to<scalar::f16>;
  kernels.round[static_cast<int>(Type::bf16)] = round_to<scalar::bf16>;
}

}  // namespace pixfuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
