#include "cpu/cost.hpp"

#include <algorithm>
#include <cmath>

#include "cpu/region.hpp"
#include "cpu/stages/sums_row.hpp"
#include "cpu/stages/taps.hpp"

namespace pixfuse::cpu {
namespace {

/// Later windows may widen the work of a pass's first one by this many pixels.
constexpr std::int64_t kMostSharedHalo = 256;

constexpr double kSecondsPerStoredByte = 50e-12;
/// The unit of computing: one byte of one term, loaded from the cache and folded in.
constexpr double kSecondsPerTermByte = 8e-12;
/// What a stage spends on a row before it touches a sample.
constexpr double kSecondsPerStageRow = 20e-9;

double ladder_terms(int width) { return std::min<double>(width, 2 + 3 * std::log2(width)); }

int sum_bytes(const Linear& linear) {
  return fits<std::uint16_t>(linear) ? 2 : fits<std::uint32_t>(linear) ? 4 : 8;
}

double term_bytes_per_sample(const Linear& linear) {
  constexpr double kPlainLoopPenalty = 6;
  constexpr double kDividingTerms = 3;
  const int bytes = sum_bytes(linear);
  const double term = bytes == 8 ? bytes * kPlainLoopPenalty : bytes;
  const auto terms = [](TapSpan taps) {
    return static_cast<double>(std::ssize(taps) - std::count(taps.begin(), taps.end(), 0));
  };
  if (const auto* dense = std::get_if<Dense>(&linear.weights)) {
    return (bytes == 8 ? term : 2) * terms(dense->taps) + term * kDividingTerms;
  }
  const auto& [row, column] = std::get<Separable>(linear.weights);
  const double down = all_ones(column) ? 3 : terms(column);
  const double along = all_ones(row) ? ladder_terms(linear.reach.width()) : terms(row);
  return term * (down + along + kDividingTerms);
}

double term_bytes_per_sample(const plan::Operation& operation) {
  if (const auto* linear = std::get_if<Linear>(&operation.primitive)) {
    return term_bytes_per_sample(*linear);
  }
  const Footprint footprint(operation);
  return 2 + footprint.y.side() + ladder_terms(footprint.x.side());
}

}  // namespace

Halo halo_of(const plan::Pass& pass) {
  Halo halo;
  for (const plan::Operation& operation : pass.operations) {
    const Footprint footprint(operation);
    halo.columns += footprint.x.side() - 1;
    halo.rows += footprint.y.side() - 1;
  }
  return halo;
}

bool worth_fusing(const plan::Pass& pass) {
  if (pass.leading_points() == std::ssize(pass.operations)) return true;
  const Footprint first(pass.operations[pass.leading_points()]);
  const Halo halo = halo_of(pass);
  return halo.columns - first.x.side() < kMostSharedHalo &&
         halo.rows - first.y.side() < kMostSharedHalo;
}

std::int64_t working_bytes_per_column(const plan::Pass& pass) {
  std::int64_t bytes = pass.input.pixel_bytes();
  for (const plan::Operation& operation : pass.operations) {
    const int rows = Footprint(operation).y.side();
    std::int64_t per_sample = rows;
    if (const auto* linear = std::get_if<Linear>(&operation.primitive)) {
      const auto* separable = std::get_if<Separable>(&linear->weights);
      // A sliding sum comes back to a row only once, which is worth no room in the cache.
      if (separable != nullptr && all_ones(separable->column)) per_sample = 2;
      if (separable == nullptr) per_sample = rows * std::int64_t{sizeof(Pair)};
      per_sample += std::int64_t{3} * sum_bytes(*linear);
    }
    bytes += per_sample * operation.input.channels;
  }
  return bytes;
}

double estimate_seconds(const plan::Pass& pass) {
  const auto rows = static_cast<double>(pass.output.height);
  const double pixels = static_cast<double>(pass.output.width) * rows;
  // A row that shrinks is still read whole, until its pixels lie a cache line apart.
  const Index read =
      std::clamp(pass.input.row_bytes(), pass.output.width * pass.input.pixel_bytes(),
                 pass.output.width * kCacheLine);
  const auto moved = static_cast<double>(read + (pass.reduces() ? 0 : pass.output.row_bytes()));
  double seconds = rows * (moved * kSecondsPerStoredByte + kSecondsPerStageRow);
  for (const plan::Operation& operation : pass.operations) {
    const double samples = pixels * operation.input.channels;
    seconds += samples * term_bytes_per_sample(operation) * kSecondsPerTermByte +
               rows * kSecondsPerStageRow;
  }
  return seconds;
}

}  // namespace pixfuse::cpu
