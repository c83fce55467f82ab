// See kernels/dense.hpp.
#include <algorithm>
#include <optional>
#include <utility>

#include "cuda/stages/band.hpp"
#include "cuda/stages/costs.hpp"
#include "cuda/stages/quotient.hpp"
#include "cuda/stages/stages.hpp"

namespace pixfuse::cuda {
namespace {

constexpr int kMostDenseRegisters = 240;

/// Each row of the kernel has its band, and the sums of one result.
std::int64_t registers_for(std::int64_t planes, int height, int slices) {
  const int odd = slices % 2;
  return 20 + planes * height * (slices + odd + 4) + 2 * std::int64_t{slices} * (1 + odd);
}

/// How a kernel's rows are cut up, and the most rows of results that a thread sums at once.
struct Pieces {
  int count = 1;
  int most_rows = StripShape().most_rows;
};

std::optional<Pieces> pieces_for(const Linear& linear, int planes, int slices) {
  constexpr int kLongestSide = 129;
  constexpr int kTallestPiece = 8;
  constexpr int kSpareRegisters = 40;
  const int height = linear.reach.height();
  if (registers_for(planes, height, slices) <= kMostDenseRegisters) return Pieces();
  if (!std::holds_alternative<Dense>(linear.weights) ||
      std::max(height, linear.reach.width()) > kLongestSide) {
    return std::nullopt;
  }
  const int rows = std::max(16 / planes, 4);
  const std::int64_t for_bands =
      kMostDenseRegisters - kSpareRegisters - registers_for(planes, 0, slices) - 4 * planes * rows;
  const auto tallest = static_cast<int>(
      std::min<std::int64_t>(for_bands / planes / (slices + slices % 2), kTallestPiece));
  if (tallest < 1) return std::nullopt;
  return Pieces{std::max(ceil_div(height, tallest), 2), rows};
}

Taps all_taps(const Linear& linear) {
  if (const auto* dense = std::get_if<Dense>(&linear.weights)) return dense->taps;
  const auto& separable = std::get<Separable>(linear.weights);
  Taps taps;
  for (const std::int64_t down : separable.column) {
    for (const std::int64_t across : separable.row) taps.push_back(down * across);
  }
  return taps;
}

/// Digits from -128 to 127, base 256, the lowest first.
std::vector<Taps> cut_into_planes(Taps taps) {
  std::vector<Taps> planes;
  do {
    Taps& digits = planes.emplace_back();
    for (std::int64_t& tap : taps) {
      digits.push_back(floor_mod(tap + 128, 256) - 128);
      tap = (tap - digits.back()) / 256;
    }
  } while (std::any_of(taps.begin(), taps.end(), [](std::int64_t tap) { return tap != 0; }));
  return planes;
}

struct Finish {
  std::string type;
  device::Divisor divisor;
  double cost;
};

class DenseStage final : public StripStage {
 public:
  DenseStage(const Reach& reach, int channels, std::vector<Taps> planes, Finish finish,
             Pieces pieces = {})
      : StripStage(
            {.pixel_bytes = channels, .bytes = 16, .per_warp = 8, .most_rows = pieces.most_rows}),
        reach_(reach),
        pieces_(pieces.count),
        band_(Band::across(reach.left, reach.right, channels, 8)),
        planes_(std::move(planes)),
        finish_(std::move(finish)) {
    for (Taps& plane : planes_)
      plane.resize(std::size_t{1} * pieces_ * piece_rows() * reach.width());
  }

  [[nodiscard]] bool takes_points() const override { return true; }

  [[nodiscard]] double cost(int rows) const override {
    const int planes = static_cast<int>(planes_.size());
    const int slices = pieces_ * piece_rows() * band_.slices();
    const int accesses = 2 * band_.slices() * pieces_ * (rows + piece_rows() - 1) + 2 * rows;
    return 10 + planes * slices + kCostOfSharedAccess * accesses +
           rows * (planes * cost_of_products(slices) + finish_.cost);
  }

  void complete(Work& work) const override {
    const Region& covered = work.covered;
    const int left = covered.left - band_.lead;
    work.reads[0] = {left, covered.top - reach_.top,
                     left + covered.width() - 8 + band_.slices() * kSliceTerms,
                     covered.bottom - reach_.top + pieces_ * piece_rows() - 1};
  }

  void write(const Site& site) const override {
    KernelWriter& kernel = site.kernel;
    kernel.include("dense.hpp");
    std::vector<device::Words<2>> bands;
    for (int piece = 0; piece < pieces_; ++piece) {
      for (const Taps& plane : planes_) append_pairs(plane, piece * piece_rows(), bands);
    }
    const std::string stage = kernel.argument(
        instance("Dense", site.strips(), band_.stride, reach_type(reach_), finish_.type, pieces_),
        device::DenseData{kernel.table(bands), finish_.divisor});
    kernel.run(stage, site.block, site.inputs[0], site.points, site.output);
  }

 private:
  [[nodiscard]] int piece_rows() const { return ceil_div(reach_.height(), pieces_); }

  /// Operand B of one slice, for one row of the kernel.
  [[nodiscard]] device::u32 operand(const Taps& plane, int row, int slice, int lane) const {
    const auto taps = std::span(plane).subspan(std::size_t{1} * row * reach_.width());
    device::u32 word = 0;
    for (int i = 0; i < 4; ++i) {
      word |= band_.weight(taps, lane / 4, slice * kSliceTerms + lane % 4 * 4 + i) << 8 * i;
    }
    return word;
  }

  /// In the order of `Dense::kPairs`.
  void append_pairs(const Taps& plane, int top, std::vector<device::Words<2>>& pairs) const {
    const auto append = [&](int row, int slice, int other_row, int other_slice) {
      for (int lane = 0; lane < device::kLanes; ++lane) {
        pairs.push_back({operand(plane, top + row, slice, lane),
                         operand(plane, top + other_row, other_slice, lane)});
      }
    };
    const int last_row = piece_rows() - 1;
    const int last_slice = band_.slices() - 1;
    for (int row = 0; row <= last_row; ++row) {
      for (int slice = 0; slice < last_slice; slice += 2) append(row, slice, row, slice + 1);
    }
    if (last_slice % 2 != 0) return;
    for (int row = 0; row < std::max(last_row, 1); ++row) {
      append(row, last_slice, std::min(row + 1, last_row), last_slice);
    }
  }

  Reach reach_;
  int pieces_;
  Band band_;
  std::vector<Taps> planes_;
  Finish finish_;
};

}  // namespace

std::unique_ptr<Stage> dense_stage(const Linear& linear, int channels) {
  const Reach& reach = linear.reach;
  const int slices = Band::across(reach.left, reach.right, channels, 8).slices();
  const auto quotient = plan_quotient(linear);
  if (!quotient || linear.border.rule == BorderRule::shrink || !pieces_for(linear, 1, slices))
    return nullptr;

  std::vector<Taps> planes = cut_into_planes(all_taps(linear));
  const auto pieces = pieces_for(linear, static_cast<int>(planes.size()), slices);
  if (!pieces) return nullptr;
  const Finish finish{
      instance("Digits", planes.size(), literal(linear.absolute), quotient->type),
      quotient->divisor,
      4.0 * (static_cast<double>(planes.size()) - (linear.absolute ? 0 : 1)) + quotient->cost};
  return std::make_unique<DenseStage>(reach, channels, std::move(planes), finish, *pieces);
}

std::unique_ptr<Stage> magnitude_stage(const Linear& a, const Linear& b, int channels) {
  constexpr std::int64_t kLargestSum = 2047;
  constexpr int kTallest = 5;
  std::vector<Taps> planes;
  for (const Linear* each : {&a, &b}) {
    const SumRange sums = sum_range(*each, 255);
    if (!each->absolute || each->divisor != 1 || each->bias != 0 ||
        each->reach.height() > kTallest || each->reach.width() > kTallest ||
        std::max(sums.greatest, -sums.least) > kLargestSum) {
      return nullptr;
    }
    planes.push_back(all_taps(*each));
  }
  return std::make_unique<DenseStage>(a.reach, channels, std::move(planes),
                                      Finish{"Magnitude", {}, 18});
}

}  // namespace pixfuse::cuda
