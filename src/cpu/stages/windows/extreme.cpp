// The least or greatest of a rectangle or a disk: down each column first, then along the row.
#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "cpu/stages/rows/padded_row.hpp"
#include "cpu/stages/rows/window_rows.hpp"
#include "cpu/stages/windows/ladder.hpp"
#include "cpu/stages/windows/rank.hpp"

namespace pixfuse::cpu {
namespace {

template <class T>
class RectangleStage final : public Stage {
 public:
  RectangleStage(StagePtr input, const Window& window, FoldKernel<T> fold)
      : fold_(fold),
        input_(std::move(input), window),
        height_(window.y.side()),
        columns_(window),
        along_(fold, window.x.side(), window.channels) {}

  void start(const Frame& frame, const Region& region) override {
    input_.start(frame, region);
    columns_.start(region.columns);
    along_.start(columns_.covered(), region.columns.size());
    rows_ = region.rows;
    if (height_ < kLeastForBlocks) return;
    tails_.reserve(std::min(height_, rows_.size()), input_.samples());
    head_.reserve(input_.samples());
  }

  const Byte* produce(Index y, Byte* out) override {
    if (height_ < kLeastForBlocks) {
      fold_rows(input_.window().y.covered({y, y + 1}), columns_.inside());
    } else {
      fold_in_blocks(y);
    }
    columns_.pad();
    along_.run(row_of<T>(out));
    return out;
  }

 private:
  static constexpr Index kLeastForBlocks = 10;

  void fold_rows(Span rows, T* out) {
    terms_.clear();
    for (Index y = rows.begin; y < rows.end; ++y) terms_.push_back(input_.row(y));
    fold_(terms_, out, input_.samples());
  }

  void fold_two(const T* a, const T* b, T* out) { fold_(std::array{a, b}, out, input_.samples()); }

  /// Van Herk's method. Cut the rows into blocks as tall as the window: any window is then the tail
  /// of one block and the head of the next, and each of those takes one comparison for each row.
  void fold_in_blocks(Index y) {
    const Span window = input_.window().y.covered({y, y + 1});
    const Index place = (y - rows_.begin) % height_;
    if (place == 0) {
      const Index last = std::min(height_, rows_.end - y) - 1;
      fold_rows({window.begin + last, window.end}, tails_.at(last));
      for (Index i = last - 1; i >= 0; --i)
        fold_two(tails_.at(i + 1), input_.row(window.begin + i), tails_.at(i));
      return fold_two(tails_.at(0), tails_.at(0), columns_.inside());
    }
    const T* entering = input_.row(window.end - 1);
    fold_two(place == 1 ? entering : head_.data(), entering, head_.data());
    fold_two(tails_.at(place), head_.data(), columns_.inside());
  }

  FoldKernel<T> fold_;
  WindowRows<T> input_;
  Index height_;
  Span rows_;
  std::vector<const T*> terms_;
  Ring<T> tails_;
  Buffer<T> head_;
  PaddedRow<T> columns_;
  Ladder<T> along_;
};

/// Goes from the disk's sides to its middle. The columns grow taller on the way, so each takes in
/// only the rows that the one before lacked, and the cost grows with the radius alone.
template <class T>
class DiskStage final : public Stage {
 public:
  DiskStage(StagePtr input, const Window& window, int radius, FoldKernel<T> fold)
      : fold_(fold), input_(std::move(input), window), columns_(window) {
    for (int dx = window.x.before; dx >= 0; --dx) {
      const int reach = std::min(disk_reach(radius, dx), window.y.before);
      if (tiers_.empty() || tiers_.back().reach != reach) tiers_.push_back({reach, {}});
      tiers_.back().columns.push_back(window.x.before - dx);
      if (dx > 0) tiers_.back().columns.push_back(window.x.before + dx);
    }
  }

  void start(const Frame& frame, const Region& region) override {
    input_.start(frame, region);
    columns_.start(region.columns);
    samples_ = region.columns.size() * input_.window().channels;
  }

  const Byte* produce(Index y, Byte* out) override {
    int reached = -1;
    for (const Tier& tier : tiers_) {
      const bool is_first = reached < 0;
      terms_.assign(is_first ? 0 : 1, columns_.inside());
      for (int dy = reached + 1; dy <= tier.reach; ++dy) {
        terms_.push_back(input_.row(y - dy));
        if (dy > 0) terms_.push_back(input_.row(y + dy));
      }
      reached = tier.reach;
      fold_(terms_, columns_.inside(), input_.samples());
      columns_.pad();

      terms_.assign(is_first ? 0 : 1, row_of<T>(out));
      for (const Index column : tier.columns)
        terms_.push_back(columns_.covered() + column * input_.window().channels);
      fold_(terms_, row_of<T>(out), samples_);
    }
    return out;
  }

 private:
  /// The window's columns that reach equally far up and down.
  struct Tier {
    int reach;
    std::vector<int> columns;
  };

  FoldKernel<T> fold_;
  WindowRows<T> input_;
  PaddedRow<T> columns_;
  std::vector<Tier> tiers_;
  std::vector<const T*> terms_;
  Index samples_ = 0;
};

}  // namespace

StagePtr extreme_stage(StagePtr input, const Window& window, const Rank& rank,
                       const Kernels& kernels) {
  return with_one_of<u8, u16, u32>(window.number, [&]<class T>(T) -> StagePtr {
    const auto& folds = kernels.get<RankKernels<T>>();
    const FoldKernel<T> fold = rank.keep == Rank::Keep::least ? folds.least : folds.greatest;
    if (rank.disk)
      return std::make_unique<DiskStage<T>>(std::move(input), window, rank.reach.left, fold);
    return std::make_unique<RectangleStage<T>>(std::move(input), window, fold);
  });
}

}  // namespace pixfuse::cpu
