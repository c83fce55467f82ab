// The time and memory of linear windows, by the method that linear.cpp chooses.
#include <algorithm>

#include "cpu/stages/primitives.hpp"
#include "cpu/stages/windows/fourier.hpp"
#include "cpu/stages/windows/linear.hpp"
#include "cpu/stages/windows/small.hpp"
#include "cpu/stages/windows/sums.hpp"
#include "cpu/stages/windows/taps.hpp"
#include "cpu/stages/windows/window_parts.hpp"
#include "primitives/types.hpp"

namespace pixfuse::cpu {

Cost cost_of(const Linear& linear, const Node& /*node*/, const Format& input) {
  // Tiles do their own blocking, and waste least in wide strips.
  if (const auto tiles = fourier_plan(linear, input))
    return {tiles->seconds_per_sample / kSecondsPerTermByte, 1};
  constexpr double kDividingTerms = 3;
  if (const auto line = fast_line(linear, input.type)) {
    const auto taps = static_cast<double>(line->taps.size());
    return {3 * (taps + kDividingTerms), 2.0 * (linear.reach.height() + 1)};
  }
  const Number sum = sum_number(linear, input.type);
  const double bytes = bytes_of(sum);
  const double term = sum == Number::u64 ? 3 * bytes : bytes;
  const double ending = term * kDividingTerms + (linear.weigh_alpha ? 2 * kScalarStep : 0);
  const auto terms = [](TapSpan taps) {
    return static_cast<double>(std::ssize(taps) - std::count(taps.begin(), taps.end(), 0));
  };
  if (const auto* dense = std::get_if<Dense>(&linear.weights)) {
    constexpr double kTwinShare = 0.7;  // two rows of results share their loads
    const bool pairs = input.type == Type::u8 && bytes < 8;
    return {kTwinShare * (pairs ? 2 : term) * terms(dense->taps) + ending,
            (linear.reach.height() + 1) * std::max(bytes, 4.0) + 3 * bytes};
  }
  const auto& [row, column] = std::get<Separable>(linear.weights);
  // A sliding sum comes back to a row only once, which is worth no room in the cache.
  const double down = all_ones(column) ? 3 : terms(column);
  const double running = bytes < 8 ? 8 : 30;
  const double along =
      all_ones(row) ? std::min(ladder_terms(linear.reach.width()), running) : terms(row);
  // Bytes go down in 16 bits, and along in pairs: of two digits, if their sums need doubles.
  const bool pairs = input.type == Type::u8 && !linear.weigh_alpha && !all_ones(row) &&
                     (sum == Number::u32 || sum == Number::f64);
  return {(pairs ? (sum == Number::u32 ? 2.5 : 4) : term) * (down + along) + ending,
          down * sample_bytes(input.type) + 3 * bytes};
}

PassMemory memory_of(const Linear& linear, const Extent& extent) {
  const WindowParts parts(extent);
  if (fast_line(linear, extent.input.type)) {
    constexpr double kBytesPerTap = 64;
    return {0, parts.recent_rows(sizeof(u16)) + parts.padded_ends(parts.height(), sizeof(u16)) +
                   kBytesPerTap * parts.width() * parts.height()};
  }
  if (const auto tiles = fourier_plan(linear, extent.input)) {
    const double side = tiles->side;
    const double two_tiles = 2 * side * side * 2 * sizeof(f64);
    return {two_tiles / 2,
            two_tiles + parts.recent_rows(extent.sample()) + parts.padded_row(extent.sample()) +
                extent.rows(side, parts.covered(), extent.sample()) +
                extent.rows(parts.within_image(side) + 1, extent.columns, sizeof(f64))};
  }
  const double sum = bytes_of(sum_number(linear, extent.input.type));
  const auto* separable = std::get_if<Separable>(&linear.weights);
  if (separable == nullptr) {
    const bool in_pairs = extent.input.type == Type::u8 && !linear.weigh_alpha && sum < 8;
    return {0, parts.dense_sums(in_pairs ? 1 : sum, sum)};
  }
  const Index white_sample = white(extent.input.type);
  const Index greatest = linear.weigh_alpha ? white_sample * white_sample : white_sample;
  const bool columns_fit = total(separable->column) <= Index{UINT32_MAX} / greatest;
  const double row_bytes = columns_fit ? extent.sample() * (linear.weigh_alpha ? 2 : 1) : sum;
  return {0, small_window_bytes(extent,
                                parts.separable_sums(row_bytes, sum, all_ones(separable->row)))};
}

Cost cost_of(const RealLinear& linear, const Node& /*node*/, const Format& /*input*/) {
  const double width = linear.reach.width();
  const double height = linear.reach.height();
  return {4 * (3 + (linear.column.empty() ? width * height : width + height)), 4 * (height + 3)};
}

PassMemory memory_of(const RealLinear& linear, const Extent& extent) {
  const WindowParts parts(extent);
  if (!linear.column.empty())
    return {0, small_window_bytes(extent, parts.real_separable_sums(sizeof(f32)))};
  const bool pads_ends =
      extent.orientation == Orientation::sideways || linear.row.size() <= kMostTapsInPlace;
  return {0, small_window_bytes(extent, parts.dense_sums(sizeof(f32), sizeof(f32))) +
                 (pads_ends ? parts.padded_ends(parts.height(), sizeof(f32)) : 0)};
}

}  // namespace pixfuse::cpu
