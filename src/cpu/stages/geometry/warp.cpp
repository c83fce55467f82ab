// A warp takes each run of pixels in three moves. Locating and interpolating are vector loops; the
// gathering between them is a plain one, and the only part that knows of borders.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "cpu/stages/stage.hpp"
#include "primitives/types.hpp"

namespace pixfuse::cpu {
namespace {

template <class T, int kChannels>
class WarpStage final : public Stage {
 public:
  explicit WarpStage(const Operation& operation)
      : kernels_(operation.kernels.get<WarpKernels<T>>()),
        warp_(operation.as<Warp>()),
        node_(operation.input_id(0)),
        width_(operation.input().width),
        height_(operation.input().height) {
    for (int c = 0; c < kChannels; ++c) fill_[c] = static_cast<T>(warp_.border.fill[c]);
  }

  void start(const Frame& frame, const Region& region) override {
    source_ = frame.place(node_);
    columns_ = region.columns;
  }

  const Byte* produce(Index y, Byte* out) override {
    for (Index x = columns_.begin; x < columns_.end; x += WarpRun::kMost) {
      run_.count = static_cast<int>(std::min<Index>(WarpRun::kMost, columns_.end - x));
      kernels_.locate(warp_.projection, static_cast<int>(x), static_cast<int>(y), run_);
      Byte* part = out + (x - columns_.begin) * kPixel;
      if (warp_.projection.nearest) {
        gather_nearest(part);
      } else {
        gather_corners();
        kernels_.interpolate(run_, corners_, kChannels, warp_.weigh_alpha, row_of<T>(part));
      }
    }
    return out;
  }

 private:
  static constexpr Index kPixel = kChannels * sizeof(T);
  /// One move of this many bytes takes a pixel, and perhaps part of the next.
  static constexpr Index kMove = std::bit_ceil(std::size_t{kPixel});
  static constexpr Index kSpill = kMove > kPixel ? 1 : 0;

  /// Whether `0 <= index < end`.
  static bool is_below(Index index, Index end) {
    return static_cast<u64>(index) < static_cast<u64>(end);
  }

  [[nodiscard]] const void* pixel_at(Index x, Index y) const {
    if (!is_below(x, width_) || !is_below(y, height_)) {
      if (warp_.border.rule == BorderRule::constant) return fill_.data();
      x = *resolve(warp_.border.rule, x, width_);
      y = *resolve(warp_.border.rule, y, height_);
    }
    return source_.data + y * source_.pitch + x * kPixel;
  }

  void gather_nearest(Byte* __restrict out) const {
    for (int i = 0; i < run_.count; ++i)
      std::memcpy(out + i * kPixel, pixel_at(run_.column[i], run_.row[i]), kPixel);
  }

  void gather_corners() {
    const Place source = source_;
    const Index columns = std::max<Index>(width_ - 1 - kSpill, 0);
    const Index rows = height_ - 1;
    for (Index i = 0, count = run_.count; i < count; ++i) {
      const Index x = run_.column[i];
      const Index y = run_.row[i];
      const auto corner = [&](int k) { return &corners_.samples[k][i * kChannels]; };
      if (is_below(x, columns) && is_below(y, rows)) {
        const Byte* upper = source.data + y * source.pitch + x * kPixel;
        std::memcpy(corner(0), upper, kMove);
        std::memcpy(corner(1), upper + kPixel, kMove);
        std::memcpy(corner(2), upper + source.pitch, kMove);
        std::memcpy(corner(3), upper + source.pitch + kPixel, kMove);
      } else {
        for (int k = 0; k < 4; ++k) std::memcpy(corner(k), pixel_at(x + k % 2, y + k / 2), kPixel);
      }
    }
  }

  WarpKernels<T> kernels_;
  Warp warp_;
  NodeId node_;
  Index width_;
  Index height_;
  std::array<T, kChannels> fill_{};
  Place source_;
  Span columns_;
  WarpRun run_{};
  Corners<T> corners_{};
};

template <class T, int kChannels>
StagePtr stage_for(const Operation& operation) {
  return std::make_unique<WarpStage<T, kChannels>>(operation);
}

}  // namespace

StagePtr warp_stage(const Operation& operation) {
  return with_sample(operation.input().type, [&]<class T>(T) {
    constexpr std::array kMakers{stage_for<T, 1>, stage_for<T, 2>, stage_for<T, 3>,
                                 stage_for<T, 4>};
    return kMakers[operation.input().channels - 1](operation);
  });
}

}  // namespace pixfuse::cpu
