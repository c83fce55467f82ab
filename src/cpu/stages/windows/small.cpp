#include "cpu/stages/windows/small.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "cpu/stages/rows/padded_row.hpp"
#include "cpu/stages/rows/window_rows.hpp"
#include "cpu/stages/windows/taps.hpp"
#include "cpu/stages/windows/window_parts.hpp"
#include "primitives/types.hpp"

namespace pixfuse::cpu {
namespace {

/// 0 unless the window is a small square about its pixel.
int small_reach(const Window& window) {
  const int reach = window.x.before;
  const bool is_square =
      window.x.after == reach && window.y.before == reach && window.y.after == reach;
  return is_square && reach <= kMostSmallReach ? reach : 0;
}

/// `Kernel` takes an `EnteringRow`. The row is read where it lies, but for its ends if they meet a
/// border.
template <class T, class Kernel>
class SmallWindowStage final : public Stage {
 public:
  SmallWindowStage(StagePtr input, const Window& window, int kept_vectors, const Kernel& kernel)
      : input_(std::move(input), window),
        kernel_(kernel),
        reach_(window.x.before),
        kept_vectors_(kept_vectors),
        ends_{End{PaddedRow<T>(window)}, End{PaddedRow<T>(window)}} {
    row_.pixel_bytes = window.channels * Index{sizeof(T)};
  }

  void start(const Frame& frame, const Region& region) override {
    input_.start(frame, region);
    next_ = region.rows.begin - reach_;
    cut_stretches(region.columns);
    const Index bytes =
        region.columns.size() * row_.pixel_bytes + std::ssize(stretches_) * kLeastRun;
    kept_.reserve(2 * reach_, kept_vectors_ * bytes);
    for (Index k = 0; k < 2 * reach_; ++k) row_.kept[k] = kept_.at(k);
  }

  const Byte* produce(Index y, Byte* out) override {
    row_.out = out;
    for (; next_ <= y + reach_; ++next_) {
      const T* row = input_.row(next_);
      for (End& end : std::span(ends_).first(end_count_)) {
        std::memcpy(end.padded.inside(), row + end.first_sample, end.samples * sizeof(T));
        end.padded.pad();
      }
      if (middle_offset_) stretches_[0].samples = bytes_at(row) + *middle_offset_;
      kernel_(row_);
      Byte* newest = row_.kept[0];
      for (Index k = 2 * reach_ - 1; k >= 0; --k) std::swap(row_.kept[k], newest);
    }
    return out;
  }

 private:
  struct End {
    PaddedRow<T> padded;
    Index first_sample = 0;  ///< Of those that it takes from an input row.
    Index samples = 0;
  };

  /// The middle comes first: a load must wait for the narrow stores that padded it.
  void cut_stretches(Span columns) {
    const Index pixel = row_.pixel_bytes;
    const Index bytes = columns.size() * pixel;
    const Span covered = input_.window().x.covered(columns);
    const Index end_bytes = std::max(reach_ * pixel, kLeastRun);
    const Index left = covered.begin < input_.columns().begin ? end_bytes : 0;
    const Index right = covered.end > input_.columns().end ? end_bytes : 0;
    std::size_t count = 0;
    end_count_ = 0;
    const auto add_end = [&](Index first_byte, Index end_byte) {
      const Span part{columns.begin + first_byte / pixel,
                      columns.begin + ceil_div(end_byte, pixel)};
      const Span source = input_.window().x.needed(part);
      End& end = ends_[end_count_++];
      end.padded.start(part);
      end.first_sample = (source.begin - input_.columns().begin) * input_.window().channels;
      end.samples = source.size() * input_.window().channels;
      stretches_[count++] = {bytes_at(end.padded.covered()) + first_byte % pixel, first_byte,
                             end_byte - first_byte};
    };
    middle_offset_.reset();
    if (bytes < left + kLeastRun + right) {
      add_end(0, bytes);
    } else {
      middle_offset_ = (covered.begin - input_.columns().begin) * pixel + left;
      stretches_[count++] = {nullptr, left, bytes - left - right};
      if (left > 0) add_end(0, left);
      if (right > 0) add_end(bytes - right, bytes);
    }
    row_.stretches = std::span(stretches_).first(count);
  }

  WindowRows<T> input_;
  Kernel kernel_;
  Index reach_;
  Index kept_vectors_;
  std::array<End, 2> ends_;
  std::size_t end_count_ = 0;
  std::optional<Index> middle_offset_;  ///< In the bytes of an input row.
  std::array<EnteringRow::Stretch, 3> stretches_{};
  EnteringRow row_{};
  Ring<Byte> kept_;
  Index next_ = 0;  ///< The first row that has not entered.
};

template <class T, class... Weights>
StagePtr small_stage_for(const SmallWindowKernels::ByReach<Weights...>& kernels, int kept_vectors,
                         StagePtr& input, const Window& window, const Weights&... weights) {
  const auto kernel = kernels[small_reach(window)];
  if (kernel == nullptr) return nullptr;
  const auto bound = [=](const EnteringRow& row) { kernel(row, weights...); };
  return std::make_unique<SmallWindowStage<T, decltype(bound)>>(std::move(input), window,
                                                                kept_vectors, bound);
}

bool is_own_mirror_image(TapSpan taps) {
  return std::equal(taps.begin(), taps.end(), taps.rbegin());
}

}  // namespace

StagePtr small_window_stage(const Linear& linear, StagePtr& input, const Operation& operation) {
  const Window window = operation.window();
  const auto* taps = std::get_if<Separable>(&linear.weights);
  const Index divisor = linear.divisor;
  if (small_reach(window) == 0 || taps == nullptr || linear.weigh_alpha ||
      linear.border.rule == BorderRule::shrink || !is_own_mirror_image(taps->row) ||
      !is_own_mirror_image(taps->column) ||
      std::max(total(taps->row), total(taps->column)) > 1 << 16 || linear.bias < 0 ||
      linear.bias >= divisor || total(taps->row) * total(taps->column) != divisor) {
    return nullptr;
  }
  const auto stage = [&]<class T, class Sum>(T, const auto& kernels, Division<Sum> division) {
    SmallWeights<int, Sum> weights{{}, {}, division};
    std::ranges::copy(taps->row, weights.row.begin());
    std::ranges::copy(taps->column, weights.column.begin());
    return small_stage_for<T>(kernels, 2, input, window, weights);
  };
  const Kernels& kernels = operation.kernels;
  const bool has_bytes = window.number == Number::u8;
  if (all_ones(taps->row) && all_ones(taps->column)) {
    // With the reciprocal, a mean errs by under 3 / 256, which is less than one part of 81.
    static_assert(kMostSmallReach <= 4);
    return has_bytes ? stage(u8{}, kernels.box_of_bytes, Division<u16>::by(divisor, linear.bias))
                     : stage(u16{}, kernels.box_of_words, Division<u32>::by(divisor, linear.bias));
  }
  if (!std::has_single_bit(static_cast<u64>(divisor))) return nullptr;
  const auto shifting = Division<u32>::by(divisor, linear.bias);
  if (!has_bytes)
    return stage(u16{}, divisor <= 1 << 16 ? kernels.mean_of_words : kernels.wide_mean_of_words,
                 shifting);
  if (divisor <= 1 << 8) {
    return stage(u8{}, kernels.mean_of_bytes,
                 Division<u16>{.bias = static_cast<u16>(shifting.bias), .shift = shifting.shift});
  }
  const bool fits = total(taps->row) <= 1 << 8;
  return fits ? stage(u8{}, kernels.wide_mean_of_bytes, shifting) : nullptr;
}

StagePtr small_window_stage(const RealLinear& linear, StagePtr& input, const Operation& operation) {
  const Window window = operation.window();
  SmallWeights<f32, f32> weights{{}, {}, {linear.offset, linear.divisor}};
  if (small_reach(window) == 0 || linear.row.size() > weights.row.size() || linear.weigh_alpha ||
      linear.border.rule == BorderRule::shrink || operation.is_sideways()) {
    return nullptr;
  }
  std::ranges::copy(linear.row, weights.row.begin());
  std::ranges::copy(linear.column, weights.column.begin());
  const Kernels& kernels = operation.kernels;
  return small_stage_for<f32>(linear.column.empty() ? kernels.dense_reals : kernels.separable_reals,
                              1, input, window, weights);
}

StagePtr small_window_stage(const Rank& rank, StagePtr& input, const Operation& operation) {
  const Window window = operation.window();
  // On a tiny image the window is cut to a square, which a disk is not.
  if (rank.reach.left != small_reach(window)) return nullptr;
  return with_sample(operation.input().type, [&]<class T>(T) {
    const auto& kernels = operation.kernels.get<SmallRankKernels<T>>();
    if (rank.keep == Rank::Keep::median)
      return small_stage_for<T>(kernels.median_of_square, 3, input, window);
    const auto& extremes = rank.disk ? kernels.extreme_of_disk : kernels.extreme_of_square;
    return small_stage_for<T>(extremes[rank.keep == Rank::Keep::greatest], 1, input, window);
  });
}

double small_window_bytes(const Extent& extent, double otherwise) {
  const WindowParts parts(extent);
  const int reach = small_reach(parts.window());
  const double sample = extent.sample();
  const double kept = 2 * reach * EnteringRow::kMostKept;
  const double end = 3 * kLeastRun + 2 * parts.width();
  const double bytes = parts.recent_rows(sample) + extent.rows(2, end, sample) +
                       extent.rows(kept, extent.columns + 3 * kLeastRun, sample);
  return reach == 0 ? otherwise : std::max(otherwise, bytes);
}

}  // namespace pixfuse::cpu
