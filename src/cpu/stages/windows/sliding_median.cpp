// The median of a window of any size, by Huang's method: a histogram slides along the row, one
// column in and one out. What a border repeats is counted once, with a weight, so a window far
// larger than the image costs no more than the image does.
#include <algorithm>
#include <array>
#include <numeric>
#include <utility>
#include <vector>

#include "cpu/stages/rows/window_rows.hpp"
#include "cpu/stages/windows/rank.hpp"

namespace pixfuse::cpu {
namespace {

/// Follows one rank as counts come and go. It seldom moves far, and crosses whole blocks at once.
class RankedHistogram {
 public:
  explicit RankedHistogram(Index rank) : rank_(rank) {}

  /// It must be empty.
  void make_room(std::size_t bins) {
    blocks_.resize(std::max(blocks_.size(), bins / kBlock + 1));
    bins_.resize(blocks_.size() * kBlock);
  }

  /// Adds each bin `times` its weight.
  void add(const u32* bins, std::span<const u32> weights, Index times) {
    const u32 level = level_;
    Index below = 0;
    for (const u32 weight : weights) {
      const u32 bin = *bins++;
      bins_[bin] += static_cast<u32>(weight * times);
      blocks_[bin / kBlock] += static_cast<u32>(weight * times);
      below += weight * u32{bin < level};
    }
    below_ += below * times;
  }

  u32 ranked_bin() {
    while (below_ > rank_) {
      const bool leaps = level_ % kBlock == 0 && below_ - blocks_[level_ / kBlock - 1] > rank_;
      level_ -= leaps ? kBlock : 1;
      below_ -= leaps ? blocks_[level_ / kBlock] : bins_[level_];
    }
    while (below_ + bins_[level_] <= rank_) {
      const bool leaps = level_ % kBlock == 0 && below_ + blocks_[level_ / kBlock] <= rank_;
      below_ += leaps ? blocks_[level_ / kBlock] : bins_[level_];
      level_ += leaps ? kBlock : 1;
    }
    return level_;
  }

 private:
  static constexpr u32 kBlock = 32;

  Index rank_;
  std::vector<u32> bins_;
  std::vector<u32> blocks_;
  u32 level_ = 0;
  Index below_ = 0;  ///< The count of the bins below the level.
};

template <class T>
class SlidingMedianStage final : public Stage {
 public:
  SlidingMedianStage(StagePtr input, const Window& window)
      : input_(std::move(input), window),
        histogram_(Index{window.x.side()} * window.y.side() / 2) {}

  void start(const Frame& frame, const Region& region) override {
    input_.start(frame, region);
    columns_ = covered_columns(input_.window().x, region.columns);
    pixels_ = region.columns.size();
  }

  const Byte* produce(Index y, Byte* out) override {
    const Window& window = input_.window();
    find_rows(y);
    for (int c = 0; c < window.channels; ++c) {
      lay_out(c);
      add_window(0, 1);
      for (Index x = 0; x < pixels_; ++x) {
        if (x > 0) {
          add_column(columns_[x - 1], -1);
          add_column(columns_[x - 1 + window.x.side()], 1);
        }
        const u32 bin = histogram_.ranked_bin();
        row_of<T>(out)[x * window.channels + c] = static_cast<T>(kHasKeys ? keys_[bin] : bin);
      }
      add_window(pixels_ - 1, -1);
    }
    return out;
  }

 private:
  /// The keys of floats are too many for a bin each, so those at hand are numbered in order.
  static constexpr bool kHasKeys = sizeof(T) == 4;

  void find_rows(Index y) {
    const Span covered = input_.window().y.covered({y, y + 1});
    rows_.clear();
    for (Index row = covered.begin; row < covered.end; ++row) rows_.push_back(input_.row(row));
    std::ranges::sort(rows_);
    weights_.clear();
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      if (i == 0 || rows_[i] != rows_[i - 1]) weights_.push_back(0);
      ++weights_.back();
    }
    rows_.erase(std::unique(rows_.begin(), rows_.end()), rows_.end());
  }

  void lay_out(int channel) {
    const Window& window = input_.window();
    bins_.resize((input_.columns().size() + 1) * rows_.size());
    u32* bin = bins_.data();
    for (Index i = channel, end = input_.samples(); i < end; i += window.channels) {
      for (const T* row : rows_) *bin++ = row[i];
    }
    std::fill_n(bin, rows_.size(), static_cast<T>(window.fill[channel]));
    if constexpr (kHasKeys) number_keys();
    histogram_.make_room(kHasKeys ? keys_.size() : std::size_t{1} << 8 * sizeof(T));
  }

  /// Moves the keys from `bins_` to `keys_`, in order, and leaves each one's new place. It is a
  /// radix sort of their indices.
  void number_keys() {
    constexpr int kBits = 11;
    constexpr int kDigits = 3;
    const auto digit = [](u32 key, int place) {
      return key >> place * kBits & ((1U << kBits) - 1);
    };
    std::array<std::array<u32, 1 << kBits>, kDigits> starts{};
    for (const u32 key : bins_) {
      for (int place = 0; place < kDigits; ++place) ++starts[place][digit(key, place)];
    }
    keys_.resize(bins_.size());
    order_.resize(bins_.size());
    std::iota(order_.begin(), order_.end(), 0U);
    for (int place = 0; place < kDigits; ++place) {
      auto& next = starts[place];
      std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
      for (const u32 index : order_) keys_[next[digit(bins_[index], place)]++] = index;
      order_.swap(keys_);
    }
    for (u32 rank = 0; rank < order_.size(); ++rank)
      keys_[rank] = std::exchange(bins_[order_[rank]], rank);
  }

  void add_column(Index column, Index times) {
    histogram_.add(&bins_[column * rows_.size()], weights_, times);
  }

  void add_window(Index x, Index sign) {
    repeats_.assign(input_.columns().size() + 1, 0);
    for (Index i = x; i < x + input_.window().x.side(); ++i) ++repeats_[columns_[i]];
    for (Index column = 0; column < std::ssize(repeats_); ++column) {
      if (repeats_[column] > 0) add_column(column, sign * repeats_[column]);
    }
  }

  WindowRows<T> input_;
  RankedHistogram histogram_;
  std::vector<Index> columns_;
  Index pixels_ = 0;
  std::vector<const T*> rows_;  ///< Those of the window, once each.
  std::vector<u32> weights_;    ///< How often the window holds each.
  std::vector<u32> bins_;       ///< One channel of them, column by column, and last the fill.
  std::vector<u32> keys_;
  std::vector<u32> order_;
  std::vector<int> repeats_;
};

}  // namespace

StagePtr sliding_median_stage(StagePtr input, const Window& window) {
  return with_one_of<u8, u16, u32>(window.number, [&]<class T>(T) -> StagePtr {
    return std::make_unique<SlidingMedianStage<T>>(std::move(input), window);
  });
}

}  // namespace pixfuse::cpu
