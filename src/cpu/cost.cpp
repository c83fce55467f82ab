#include "cpu/cost.hpp"

#include <algorithm>
#include <cmath>

#include "core/overloaded.hpp"
#include "cpu/stages/geometry/turn.hpp"
#include "cpu/stages/windows/fourier.hpp"
#include "cpu/stages/windows/linear.hpp"
#include "cpu/stages/windows/rank.hpp"
#include "cpu/stages/windows/taps.hpp"

namespace pixfuse::cpu {
namespace {

constexpr double kSecondsPerStoredByte = 50e-12;
/// The unit of computing: one byte of one term, loaded from the cache and folded in.
constexpr double kSecondsPerTermByte = 8e-12;
/// What a stage spends on a row before it touches a sample.
constexpr double kSecondsPerStageRow = 20e-9;
/// One operation of a plain loop that has no vectors, in the same unit.
constexpr double kScalarStep = 40;

/// For each sample of a node's result.
struct Cost {
  double term_bytes;
  double working_bytes;  ///< Those that a strip keeps coming back to, down one column.
};

double ladder_terms(int width) {
  return std::min<double>({1.0 * width, 2 + 3 * std::log2(width), 30});
}

Cost cost_of(const Linear& linear, const Format& input) {
  // Tiles do their own blocking, and waste least in wide strips.
  if (const auto tiles = fourier_plan(linear, input))
    return {tiles->seconds_per_sample / kSecondsPerTermByte, 1};
  constexpr double kDividingTerms = 3;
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
  // Bytes go down in 16 bits, and along in pairs.
  const bool pairs = input.type == Type::u8 && sum == Number::u32 && !all_ones(row);
  return {(pairs ? 2.5 : term) * (down + along) + ending,
          down * sample_bytes(input.type) + 3 * bytes};
}

Cost cost_of(const Rank& rank, const Format& input) {
  const Window window(rank, input);
  const double bytes = sample_bytes(input.type);
  const double width = window.x.side();
  const double height = window.y.side();
  if (rank.keep != Rank::Keep::median) {
    const double terms =
        rank.disk ? 2 * (width + height) : std::min(height, 9.0) + ladder_terms(window.x.side());
    return {bytes * (2 + terms), bytes * (rank.disk || height < 32 ? height : 32)};
  }
  switch (median_method(window)) {
    case MedianMethod::direct:
      return {8 * bytes * width * height * (width * height > 25 ? bytes : 1), 2 * bytes * height};
    case MedianMethod::column_histograms: return {40 * kScalarStep, sizeof(ByteCounts)};
    default: return {(input.type == Type::f32 ? 300 : 15) * kScalarStep * height, 8 * height};
  }
}

Cost cost_of(const Resample& resample, const Format& input) {
  const auto stretch = [](const AxisFilter& axis) {
    return static_cast<double>(axis.source) / static_cast<double>(axis.size);
  };
  const auto taps = [&](const AxisFilter& axis) {
    using enum AxisFilter::Shape;
    const double lobes = axis.shape == lanczos ? 6 : (axis.shape == cubic ? 4 : 2);
    return axis.size == axis.source ? 0
                                    : lobes * (axis.antialias ? std::max(stretch(axis), 1.0) : 1);
  };
  const double bytes = sample_bytes(input.type);
  const double term = (input.type == Type::u8 ? 4 : 8) * (resample.weigh_alpha ? 4 : 1);
  const double rows = std::min(stretch(resample.y), std::max(taps(resample.y), 1.0));
  const double turning = 4 * bytes * (stretch(resample.x) + 1);
  return {rows * (turning + term * taps(resample.x)) + term * taps(resample.y),
          bytes * (kBundle * (stretch(resample.x) + 2) + taps(resample.y))};
}

Cost cost_of(const Node& node, const Format& input) {
  const double bytes = sample_bytes(input.type);
  const Reach sides = reach(node.primitive);
  const double width = sides.width();
  const double height = sides.height();
  return std::visit(
      Overloaded{
          [&](const Linear& linear) { return cost_of(linear, input); },
          [&](const Rank& rank) { return cost_of(rank, input); },
          [&](const Resample& resample) { return cost_of(resample, input); },
          [&](const RealLinear& linear) {
            return Cost{4 * (3 + (linear.column.empty() ? width * height : width + height)),
                        4 * (height + 3)};
          },
          [&](const LocalThreshold&) {
            const double terms =
                input.type == Type::f32 ? width + height : 3 + ladder_terms(sides.width());
            return Cost{8 * (2 * terms + 10), input.type == Type::f32 ? 16 * height : 60};
          },
          [&](const Warp& warp) {
            if (only_turns(warp, input))
              return Cost{(input.channels == 3 ? 0.5 : 0.2) * kScalarStep * bytes, 64 * bytes};
            // A narrow strip finds the source rows of one row still in the cache for the next.

            const double slant = std::min(std::abs(warp.projection.matrix[3]), 2.0);
            return Cost{kScalarStep * (2 + 10.0 / input.channels),
                        4 * bytes + 1536 * slant / input.channels};
          },
          [&](const Reduce& reduce) {
            const bool is_scalar =
                input.type == Type::f32 || reduce.term == Reduce::Term::histogram;
            return Cost{is_scalar ? 2 * kScalarStep : 4 * bytes * height, bytes * height};
          },
          [&](const Formula&) {
            return Cost{16, bytes};
          },
          [&](const auto&) {
            return Cost{3 * bytes, bytes};
          },
      },
      node.primitive);
}

}  // namespace

Halo halo_of(const Pass& pass) {
  Halo halo;
  for (const auto& [id, demand] : pass.demands()) {
    const auto in_result = [](double halo, double needed, Index size) {
      return std::llround(halo * std::min(static_cast<double>(size) / needed, 4.0));
    };
    halo.columns = std::max<Index>(
        halo.columns, in_result(demand.halo_columns, demand.width, pass.format().width));
    halo.rows = std::max<Index>(halo.rows,
                                in_result(demand.halo_rows, demand.height, pass.format().height));
  }
  return halo;
}

std::int64_t working_bytes_per_column(const Pass& pass) {
  double bytes = 0;
  for (const auto& [id, demand] : pass.demands()) {
    const Node& node = pass.graph()[id];
    if (pass.group().reads_node(id)) {
      // Each row of a sideways pass comes back to the same lines of memory.
      const double rows = pass.orientation() == Orientation::sideways ? demand.height : 1;
      bytes += rows * demand.width * node.format.pixel_bytes();
    } else {
      const Format& input = pass.graph()[node.inputs.front()].format;
      bytes += demand.width * input.channels * cost_of(node, input).working_bytes;
    }
  }
  return 1 + static_cast<Index>(bytes) / pass.format().width;
}

double estimate_seconds(const Pass& pass) {
  double seconds = 0;
  for (const auto& [id, demand] : pass.demands()) {
    const Node& node = pass.graph()[id];
    const double pixels = demand.width * demand.height;
    const bool is_read = pass.group().reads_node(id);
    const int moves = int{is_read} + int{pass.group().stores == id};
    seconds += moves * pixels * node.format.pixel_bytes() * kSecondsPerStoredByte +
               demand.height * kSecondsPerStageRow;
    if (is_read) continue;
    const Format& input = pass.graph()[node.inputs.front()].format;
    seconds += pixels * input.channels * cost_of(node, input).term_bytes * kSecondsPerTermByte;
  }
  return seconds;
}

}  // namespace pixfuse::cpu
