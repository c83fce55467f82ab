// A warp takes each run of pixels in three moves. Locating and interpolating are vector loops; the
// gathering between them is a plain one, and the only part that knows of borders.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "cpu/stages/geometry/turn.hpp"
#include "cpu/stages/primitives.hpp"
#include "cpu/stages/rows/paint.hpp"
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
        sideways_(operation.is_sideways()),
        width_(sideways_ ? operation.input().height : operation.input().width),
        height_(sideways_ ? operation.input().width : operation.input().height) {
    for (int c = 0; c < kChannels; ++c) fill_[c] = static_cast<T>(warp_.border.fill[c]);
  }

  void start(const Frame& frame, const Region& region) override {
    source_ = frame.place(node_);
    columns_ = region.columns;
  }

  const Byte* produce(Index y, Byte* out) override {
    // A strip is too narrow for `look_ahead`. The next row should lie as far on as this one did.
    const auto address = reinterpret_cast<std::intptr_t>(out);
    const Index out_pitch = address - std::exchange(latest_out_, address);
    for (Index x = columns_.begin; x < columns_.end; x += WarpRun::kMost) {
      run_.count = static_cast<int>(std::min<Index>(WarpRun::kMost, columns_.end - x));
      if (sideways_) {
        kernels_.locate_down(warp_.projection, static_cast<int>(y), static_cast<int>(x), run_);
      } else {
        kernels_.locate(warp_.projection, static_cast<int>(x), static_cast<int>(y), run_);
      }
      Byte* part = out + (x - columns_.begin) * kPixel;
      for (Index i = 0; i < run_.count * kPixel; i += kCacheLine) fetch(part, out_pitch + i);
      if (is_all_fill()) {
        paint(warp_.border.fill, kChannels, kNumber<T>, part, run_.count);
        continue;
      }
      const Index ahead = sideways_ ? 0 : distance_ahead(static_cast<int>(x), static_cast<int>(y));
      if (warp_.projection.nearest) {
        gather_nearest(ahead, part);
      } else {
        gather_corners(ahead);
        kernels_.interpolate[warp_.weigh_alpha && kChannels > 1](run_, corners_, kChannels,
                                                                 row_of<T>(part));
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

  /// Whole numbers blend to themselves, which floats and colours weighted by alpha need not.
  [[nodiscard]] bool is_all_fill() const {
    const bool is_outside = run_.greatest[0] < -1 || run_.greatest[1] < -1 ||
                            run_.least[0] >= width_ || run_.least[1] >= height_;
    const bool stays_fill =
        !warp_.weigh_alpha && (!scalar::kIsReal<T> || std::ranges::all_of(fill_, [](f32 value) {
          return scalar::bits_of(value) == 0;
        }));
    return is_outside && stays_fill && warp_.border.rule == BorderRule::constant;
  }

  /// The processor cannot foresee a slanting path. This is how far on it will lie in a few rows.
  [[nodiscard]] Index distance_ahead(int x, int y) const {
    constexpr int kRowsAhead = 4;
    scalar::Between column{};
    scalar::Between row{};
    warp_.projection.locate(x, y + kRowsAhead, column, row);
    return static_cast<Index>(static_cast<u64>(Index{row.index} - run_.row[0]) * source_.pitch +
                              (Index{column.index} - run_.column[0]) * kPixel);
  }

  /// Calls `inside(i, place)` for each pixel whose place is within so many columns and rows, and
  /// `outside(i)` for the others.
  template <class Inside, class Outside>
  void for_each_pixel(Index columns, Index rows, Index ahead, Inside inside, Outside outside) {
    constexpr int kPixelsPerFetch = kPixel < 4 ? 8 : 4;
    const Place source = source_;
    const Index count = run_.count;
    const auto place_of = [&](Index i) {
      return source.data + run_.row[i] * source.pitch + run_.column[i] * kPixel;
    };
    Index i = 0;
    if (run_.least[0] >= 0 && run_.least[1] >= 0 && run_.greatest[0] < columns &&
        run_.greatest[1] < rows &&
        (run_.greatest[1] - run_.least[1] + 1) * std::abs(source.pitch) + width_ * kPixel <=
            INT32_MAX) {
      kernels_.find_offsets(static_cast<int>(source.pitch), kPixel, run_);
      for (const Byte* first = place_of(0); i + kPixelsPerFetch <= count; i += kPixelsPerFetch) {
        fetch(first + run_.offset[i], ahead);
#pragma GCC unroll 8
        for (int k = 0; k < kPixelsPerFetch; ++k) inside(i + k, first + run_.offset[i + k]);
      }
    }
    for (; i < count; ++i) {
      if (is_below(run_.column[i], columns) && is_below(run_.row[i], rows)) {
        if (i % kPixelsPerFetch == 0) fetch(place_of(i), ahead);
        inside(i, place_of(i));
      } else {
        outside(i);
      }
    }
  }

  void gather_nearest(Index ahead, Byte* out) {
    const auto take = [out](Index i, const void* from) {
      std::memcpy(out + i * kPixel, from, kPixel);
    };
    for_each_pixel(width_, height_, ahead, take,
                   [&](Index i) { take(i, pixel_at(run_.column[i], run_.row[i])); });
  }

  T* corner(int k, Index i) {
    return kChannels == 1 ? &corners_.samples[k / 2 * 2][2 * i + k % 2]
                          : &corners_.samples[k][i * kChannels];
  }

  void gather_corners(Index ahead) {
    const auto inside = [this, pitch = source_.pitch](Index i, const Byte* left) {
      const auto take = [&](int k, const Byte* from) {
        std::memcpy(corner(k, i), from, kChannels == 1 ? 2 * kPixel : kMove);
        if constexpr (kChannels > 1) std::memcpy(corner(k + 1, i), from + kPixel, kMove);
      };
      take(0, left);
      take(2, left + pitch);
    };
    const auto outside = [&](Index i) {
      for (int k = 0; k < 4; ++k)
        std::memcpy(corner(k, i), pixel_at(run_.column[i] + k % 2, run_.row[i] + k / 2), kPixel);
    };
    for_each_pixel(std::max<Index>(width_ - 1 - kSpill, 0), height_ - 1, ahead, inside, outside);
  }

  WarpKernels<T> kernels_;
  Warp warp_;
  NodeId node_;
  bool sideways_;  ///< Only the result is: the source is read as it lies.
  Index width_;
  Index height_;
  std::array<T, kChannels> fill_{};
  Place source_;
  Span columns_;
  std::intptr_t latest_out_ = 0;
  WarpRun run_{};
  Corners<T> corners_{};
};

template <class T, int kChannels>
StagePtr stage_for(const Operation& operation) {
  return std::make_unique<WarpStage<T, kChannels>>(operation);
}

}  // namespace

StagePtr make_stage(const Warp& warp, StageInputs /*inputs*/, const Operation& operation) {
  if (!operation.is_sideways() && only_turns(warp, operation.input())) return turn_stage(operation);
  return with_sample(operation.input().type, [&]<class T>(T) {
    constexpr std::array kMakers{stage_for<T, 1>, stage_for<T, 2>, stage_for<T, 3>,
                                 stage_for<T, 4>};
    return kMakers[operation.input().channels - 1](operation);
  });
}

Cost cost_of(const Warp& warp, const Node& /*node*/, const Format& input) {
  const double bytes = sample_bytes(input.type);
  if (only_turns(warp, input))
    return {(input.channels == 3 ? 0.5 : 0.2) * kScalarStep * bytes, 64 * bytes};
  // A narrow strip finds the source rows of one row still in the cache for the next.
  const double slant = std::min(std::abs(warp.projection.matrix[3]), 2.0);
  return {kScalarStep * (2 + 10.0 / input.channels), 4 * bytes + 1536 * slant / input.channels};
}

PassMemory memory_of(const Warp& warp, const Extent& extent) {
  constexpr double kChunksBytes = 12 << 10;
  const double band = warp.projection.nearest ? 64 : 0;  // of a quarter turn
  return {0, kChunksBytes + extent.rows(band, extent.columns, extent.sample())};
}

void transpose(Warp& warp) { std::swap(warp.width, warp.height); }

}  // namespace pixfuse::cpu
