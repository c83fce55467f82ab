// Medians of small windows, by a kernel that looks at all their samples at once.
#include <utility>
#include <vector>

#include "cpu/stages/points/chunks.hpp"
#include "cpu/stages/rows/padded_rows.hpp"
#include "cpu/stages/windows/rank.hpp"

namespace pixfuse::cpu {
namespace {

template <class T>
FoldKernel<T> fold_for(const Window& window, const RankKernels<T>& folds) {
  return window.x.side() == 5 && window.y.side() == 5 ? folds.median_of_5x5 : folds.median;
}

template <class T>
class DirectStage final : public Stage {
 public:
  DirectStage(StagePtr input, const Window& window, const Kernels& kernels)
      : input_(std::move(input), window), fold_(fold_for(window, kernels.get<RankKernels<T>>())) {
    for (int dy = -window.y.before; dy <= window.y.after; ++dy) {
      for (int dx = -window.x.before; dx <= window.x.after; ++dx) {
        places_.push_back({window.y.before + dy, (window.x.before + dx) * window.channels});
      }
    }
    terms_.resize(places_.size());
  }

  void start(const Frame& frame, const Region& region) override {
    input_.start(frame, region);
    coming_ = frame.coming;
    pixels_ = region.columns.size();
  }

  const Byte* produce(Index y, Byte* out) override {
    const Index channels = input_.window().channels;
    input_.for_each_stretch(y, [&](Terms<T> rows, Span pixels) {
      const auto fold = [&](Index first, Index count) {
        const T** term = terms_.data();
        for (const auto [row, sample] : places_) *term++ = rows[row] + sample + first * channels;
        const Index x = pixels.begin + first;
        if (kFetches) coming_->fetch_share(1, x, x + count, pixels_);
        fold_(terms_, row_of<T>(out) + x * channels, count * channels);
      };
      for_each_chunk(pixels.size(), fold, kFetches ? kChunkPixels : pixels.size());
    });
    return out;
  }

 private:
  struct Place {
    int row;
    int sample;
  };

  PaddedRows<T> input_;
  FoldKernel<T> fold_;
  std::vector<Place> places_;
  std::vector<const T*> terms_;
  /// The keys of floats lie in buffers, so the kernel's own hints reach no image.
  static constexpr bool kFetches = sizeof(T) == 4;
  const ComingRows* coming_ = nullptr;
  Index pixels_ = 0;
};

}  // namespace

StagePtr direct_median_stage(StagePtr input, const Window& window, const Kernels& kernels) {
  return with_one_of<u8, u16, u32>(window.number, [&]<class T>(T) -> StagePtr {
    return std::make_unique<DirectStage<T>>(std::move(input), window, kernels);
  });
}

}  // namespace pixfuse::cpu
