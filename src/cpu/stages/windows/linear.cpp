// Linear windows: a stage of sums, and then one that takes those to samples.
#include "cpu/stages/windows/linear.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "cpu/stages/points/map.hpp"
#include "cpu/stages/primitives.hpp"
#include "cpu/stages/windows/fourier.hpp"
#include "cpu/stages/windows/small.hpp"
#include "primitives/types.hpp"

namespace pixfuse::cpu {
namespace {

/// How a row of sums becomes a row of samples.
template <class Sum, class T>
struct Quotients {
  QuotientKernels<Sum, T> kernels;
  Window window;
  Division<Sum> division;
  bool shrinks;
  bool weigh_alpha;
  std::optional<Sum> signed_shortfall = {};  ///< Present if the sums lose their sign.

  void operator()(const Run& run) const {
    // A stage of sums gives a buffer that nothing else reads, and never a shared row.
    Sum* sums = const_cast<Sum*>(row_of<Sum>(run.in));
    T* out = row_of<T>(run.out);
    const Index samples = run.pixels() * window.channels;
    if (signed_shortfall) kernels.drop_signs(sums, *signed_shortfall, samples);
    if (shrinks) {
      average_inside(sums, run, out);
    } else {
      kernels.divide(sums, division, out, samples);
    }
    if (weigh_alpha) kernels.weigh_colours(sums, window.channels, out, run.pixels());
  }

  [[nodiscard]] Division<Sum> mean_of(Index count) const {
    if constexpr (scalar::kIsReal<T>) {
      return {division.bias, static_cast<f32>(count)};
    } else {
      return Division<Sum>::by(count, count / 2);
    }
  }

  /// Divides the row as if no window crossed a side of the image, then mends those that do.
  void average_inside(const Sum* sums, const Run& run, T* out) const {
    const WindowAxis& across = window.x;
    const Span columns = run.columns;
    const Index rows = window.y.count_inside(run.y);
    kernels.divide(sums, mean_of(rows * across.side()), out, run.pixels() * window.channels);

    const Index left_end = std::clamp<Index>(across.before, columns.begin, columns.end);
    const Index right_begin = std::max(across.image_size - across.after, left_end);
    for (const Span edge : {Span{columns.begin, left_end}, Span{right_begin, columns.end}}) {
      for (Index x = edge.begin; x < edge.end; ++x) {
        const Index count = rows * across.count_inside(x);
        const Index first = (x - columns.begin) * window.channels;
        for (Index i = first; i < first + window.channels; ++i) {
          if constexpr (scalar::kIsReal<T>) {
            out[i] = sums[i] / static_cast<f32>(count) + division.bias;
          } else {
            out[i] = static_cast<T>((static_cast<u64>(sums[i]) + count / 2) / count);
          }
        }
      }
    }
  }
};

template <class Sum, class T>
StagePtr divided(Sums sums, const Operation& operation) {
  const auto& linear = operation.as<Linear>();
  const std::int64_t bias = linear.bias + (linear.absolute ? 0 : sums.shortfall);
  Quotients<Sum, T> quotients{operation.kernels.get<QuotientKernels<Sum, T>>(), operation.window(),
                              Division<Sum>::by(linear.divisor, bias),
                              linear.border.rule == BorderRule::shrink, linear.weigh_alpha};
  if (linear.absolute) quotients.signed_shortfall = static_cast<Sum>(sums.shortfall);
  return map_stage(std::move(sums.stage), quotients.window.channels * Index{sizeof(Sum)},
                   quotients);
}

bool has_byte_taps(const Linear& linear) {
  const auto* dense = std::get_if<Dense>(&linear.weights);
  return dense == nullptr || std::ranges::all_of(dense->taps, [](std::int64_t tap) {
           return std::abs(tap) <= kMostInHalf<BytePair>;
         });
}

Taps transposed(const Taps& taps, const Reach& reach) {
  Taps by_column;
  by_column.reserve(taps.size());
  for (int x = 0; x < reach.width(); ++x) {
    for (int y = 0; y < reach.height(); ++y) by_column.push_back(taps[y * reach.width() + x]);
  }
  return by_column;
}

}  // namespace

Number sum_number(const Linear& linear, Type type) {
  SumRange range = sum_range(linear, white(type));
  if (linear.weigh_alpha) {
    const bool fits = range.greatest < (std::int64_t{1} << 48) / white(type);
    return fits && Division<f64>::serves(range, linear.bias, linear.divisor) ? Number::f64
                                                                             : Number::u64;
  }
  if (linear.absolute) {
    const std::int64_t most = std::max(range.greatest, -range.least);
    if (most > INT32_MAX) return Number::u64;
    range = {-most, most};
  }
  if (type == Type::u8 && has_byte_taps(linear) &&
      Division<u16>::serves(range, linear.bias, linear.divisor))
    return Number::u16;
  if (Division<u32>::serves(range, linear.bias, linear.divisor)) return Number::u32;
  return Division<f64>::serves(range, linear.bias, linear.divisor) ? Number::f64 : Number::u64;
}

std::optional<Line> fast_line(const Linear& linear, Type type) {
  if (type != Type::u16 || sum_number(linear, type) == Number::u32) return std::nullopt;
  return as_line(linear);
}

StagePtr make_stage(const Linear& linear, StageInputs inputs, const Operation& operation) {
  if (StagePtr small = small_window_stage(linear, inputs[0], operation)) return small;
  const Kernels& kernels = operation.kernels;
  const Type type = operation.input().type;
  if (const auto line = fast_line(linear, type))
    return line_stage(std::move(inputs[0]), *line, operation);
  Summands summands = samples_of(std::move(inputs[0]), operation);
  if (const auto plan = fourier_plan(linear, operation.input())) {
    Sums sums = fourier_sums(std::move(summands), plan->side, operation);
    return (type == Type::u8 ? divided<f64, u8> : divided<f64, u16>)(std::move(sums), operation);
  }
  const Number sum = sum_number(linear, type);
  if (linear.weigh_alpha) summands = premultiplied(std::move(summands), kernels);
  const auto* dense = std::get_if<Dense>(&linear.weights);
  Sums sums = dense != nullptr ? dense_sums(std::move(summands), *dense, sum, kernels)
                               : separable_sums(std::move(summands),
                                                std::get<Separable>(linear.weights), sum, kernels);

  if (sum == Number::u16) return divided<u16, u8>(std::move(sums), operation);
  return with_one_of<u32, u64, f64>(sum, [&]<class Sum>(Sum) {
    return (type == Type::u8 ? divided<Sum, u8> : divided<Sum, u16>)(std::move(sums), operation);
  });
}

StagePtr make_stage(const RealLinear& linear, StageInputs inputs, const Operation& operation) {
  if (StagePtr small = small_window_stage(linear, inputs[0], operation)) return small;
  const Kernels& kernels = operation.kernels;
  Summands summands = samples_of(std::move(inputs[0]), operation);
  if (linear.weigh_alpha) summands = premultiplied(std::move(summands), kernels);
  StagePtr sums = linear.column.empty() ? real_dense_sums(std::move(summands), linear.row, kernels)
                                        : real_separable_sums<f32>(std::move(summands), linear.row,
                                                                   linear.column, kernels);

  const bool shrinks = linear.border.rule == BorderRule::shrink;
  const bool adds_nothing = linear.offset == 0 && std::signbit(linear.offset);
  if (linear.divisor == 1 && adds_nothing && !shrinks && !linear.weigh_alpha) return sums;
  return map_stage(std::move(sums), operation.input().pixel_bytes(),
                   Quotients<f32, f32>{kernels.get<QuotientKernels<f32, f32>>(),
                                       operation.window(),
                                       {linear.offset, linear.divisor},
                                       shrinks,
                                       linear.weigh_alpha});
}

void transpose(Linear& linear) {
  if (auto* separable = std::get_if<Separable>(&linear.weights))
    std::swap(separable->row, separable->column);
  if (auto* dense = std::get_if<Dense>(&linear.weights))
    dense->taps = transposed(dense->taps, linear.reach);
}

void transpose(RealLinear& linear) {
  if (!linear.column.empty()) std::swap(linear.row, linear.column);
}

}  // namespace pixfuse::cpu
