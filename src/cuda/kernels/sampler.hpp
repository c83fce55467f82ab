// Takes a pixel from any place in a stored image, for a warp.
#pragma once

#include "cuda/kernels/edges.hpp"
#include "primitives/scalar/blends.hpp"

namespace pixfuse::cuda::device {

struct Place {
  Between column;
  Between row;
};

template <class Pixel, bool Nearest, bool Alpha>
class Sampler {
 public:
  using T = typename Pixel::Sample;

  PIXFUSE_INLINE Sampler(const Stored& image, const SamplerData& data)
      : image_{settled(image.data), image.pitch}, data_(data) {}

  /// With so many pixels to `spare` on each side.
  PIXFUSE_INLINE bool is_inside(const Place& place, int spare = 0) const {
    const int x = place.column.index;
    const int y = place.row.index;
    return x >= kMargin + spare && x <= data_.width - kSide - kMargin - spare && y >= spare &&
           y <= data_.height - kSide - spare;
  }

  /// A bit for each side of the image that all the taps lie beyond, if the fill is there.
  PIXFUSE_INLINE u32 sides_passed(const Place& place) const {
    const int x = place.column.index;
    const int y = place.row.index;
    const u32 sides = (x <= -kSide ? 1 : 0) | (x >= data_.width ? 2 : 0) | (y <= -kSide ? 4 : 0) |
                      (y >= data_.height ? 8 : 0);
    return data_.edge == Edge::constant ? sides : 0;
  }

  PIXFUSE_INLINE void take_inside(const Place& place, T* result) const {
    Taps taps;
    fetch_inside(place, taps);
    blend(taps, place, result);
  }

  PIXFUSE_INLINE void take_fill(const Place& place, T* result) const {
    Taps taps;
    fetch_fill(taps);
    blend(taps, place, result);
  }

  PIXFUSE_INLINE void take_anywhere(const Place& place, T* result) const {
    Taps taps;
    fetch_anywhere(place, taps);
    blend(taps, place, result);
  }

  /// Whether the offsets of a strip's places fit a word.
  PIXFUSE_INLINE bool has_short_pitch() const {
    return magnitude(image_.pitch) < 1 << (RoughCourse::kFractionBits - 1);
  }

  /// For the nearest pixel, or for bytes without alpha, whose blend may differ in its last bits.
  /// The place is (`x`, `y`) from the whole pixel of `origin`, in fixed point. Returns how far a
  /// sample was rounded.
  PIXFUSE_INLINE float take_roughly(const Place& origin, u32 x, u32 y, bool is_inside,
                                    T* result) const {
    const int columns = static_cast<int>(x) >> RoughCourse::kFractionBits;
    const int rows = static_cast<int>(y) >> RoughCourse::kFractionBits;
    Taps taps;
    if (is_inside) {
      const int offset = rows * static_cast<int>(image_.pitch) + columns * Pixel::kBytes;
      load_rows<!Nearest>(settled(address_of(origin)) + offset, taps);
    } else {
      fetch_anywhere({{origin.column.index + columns, 0}, {origin.row.index + rows, 0}}, taps);
    }
    if constexpr (Nearest) {
      blend(taps, {}, result);
      return 0;
    } else {
      return blend_roughly(taps, is_inside, x, y, result);
    }
  }

 private:
  static constexpr int kChannels = Pixel::kChannels;
  static constexpr int kSide = Nearest ? 1 : 2;
  static constexpr int kInRow = kSide * kChannels;
  using Taps = float[kSide][kInRow];

  /// Where whole words take fewer loads than samples do. They reach 3 bytes further each way.
  static constexpr bool kByWords = sizeof(T) == 1 && kInRow > 2;
  static constexpr int kMargin = kByWords ? divide_up(6, kChannels) : 0;

  /// A whole number in the low bits of this float makes it that much more.
  static constexpr float kWhole = 0x1p23F;

  PIXFUSE_INLINE void fetch_anywhere(const Place& place, Taps& taps) const {
    if (is_inside(place)) {
      fetch_inside(place, taps);
    } else if (sides_passed(place) != 0) {
      fetch_fill(taps);
    } else {
      fetch_by_border(place, taps);
    }
  }

  PIXFUSE_INLINE const u8* address_of(const Place& place) const {
    return settled(image_.row(place.row.index)) +
           static_cast<u32>(place.column.index * Pixel::kBytes);
  }

  PIXFUSE_INLINE void fetch_inside(const Place& place, Taps& taps) const {
    load_rows<false>(address_of(place), taps);
  }

  /// `AsBits` converts nothing: a byte then reads as a float that is 2^-149 times its value.
  template <bool AsBits>
  PIXFUSE_INLINE void load_rows(const u8* first, Taps& taps) const {
    PIXFUSE_UNROLL
    for (int j = 0; j < kSide; ++j)
      load_row<AsBits>(reinterpret_cast<const T*>(settled(first) + j * image_.pitch), taps[j]);
  }

  PIXFUSE_INLINE void fetch_fill(Taps& taps) const {
    PIXFUSE_UNROLL
    for (int i = 0; i < kSide * kInRow; ++i)
      taps[i / kInRow][i % kInRow] = data_.fill[i % kChannels];
  }

  PIXFUSE_INLINE void fetch_by_border(const Place& place, Taps& taps) const {
    int columns[kSide];
    int rows[kSide];
    const auto locate = [&](auto rule) {
      int all = 0;
      PIXFUSE_UNROLL
      for (int i = 0; i < kSide; ++i) {
        columns[i] = rule(data_.edge, place.column.index + i, data_.width);
        rows[i] = rule(data_.edge, place.row.index + i, data_.height);
        all |= columns[i] | rows[i];
      }
      return all >= 0;
    };
    const bool reflects = data_.edge == Edge::mirror || data_.edge == Edge::symmetric;
    if (!reflects || !locate([](auto... where) { return reflected(where...); })) {
      locate([](auto... where) { return fold(where...); });
    }
    PIXFUSE_UNROLL
    for (int tap = 0; tap < kSide * kSide; ++tap) {
      const int row = rows[tap / kSide];
      const int column = columns[tap % kSide];
      float* values = taps[tap / kSide] + tap % kSide * kChannels;
      PIXFUSE_UNROLL
      for (int c = 0; c < kChannels; ++c) {
        values[c] = (row | column) < 0
                        ? data_.fill[c]
                        : value_at(image_.row<const T>(row) + column * kChannels + c);
      }
    }
  }

  static PIXFUSE_INLINE float value_at(const T* place) {
    const T sample = load(place);
    // Through a whole word, since a narrower conversion takes the slow unit.
    return kIsReal<T> ? sample : static_cast<float>(opaque(static_cast<u32>(sample)));
  }

  template <bool AsBits>
  static PIXFUSE_INLINE void load_row(const T* samples, float (&values)[kInRow]) {
    if constexpr (kByWords) {
      constexpr int kWords = divide_up(kInRow, kWordBytes);
      const u32 skew = skew_of(samples) % kWordBytes;
      u32 words[kWords + 1];
      PIXFUSE_UNROLL
      for (int i = 0; i <= kWords; ++i) {
        words[i] = load(reinterpret_cast<const u32*>(samples - skew) + i);
      }
      PIXFUSE_UNROLL
      for (int i = 0; i < kInRow; ++i) {
        const u32 word = funnel_right(words[i / 4], words[i / 4 + 1], 8 * skew);
        const float bits = float_of(permute(word, AsBits ? 0 : bits_of(kWhole), 0x7650 + i % 4));
        values[i] = AsBits ? bits : bits - kWhole;
      }
    } else {
      PIXFUSE_UNROLL
      for (int i = 0; i < kInRow; ++i)
        values[i] = AsBits ? float_of(load(samples + i)) : value_at(samples + i);
    }
  }

  static PIXFUSE_INLINE void blend(const Taps& taps, const Place& place, T* result) {
    const auto between = [&](int c) {
      const auto term = [&](int j, int i) {
        const float* pixel = taps[j] + i * kChannels;
        return Alpha && c != kChannels - 1 ? times_alpha<T>(pixel[c], pixel[kChannels - 1])
                                           : pixel[c];
      };
      const auto along = [&](int j) {
        return interpolate<T>(term(j, 0), term(j, kSide - 1), place.column.fraction);
      };
      return Nearest ? term(0, 0) : interpolate<T>(along(0), along(kSide - 1), place.row.fraction);
    };
    PIXFUSE_UNROLL
    for (int c = 0; c < kChannels; ++c) {
      if (Alpha && c != kChannels - 1) {
        result[c] = to_sample<T>(real_weighted_colour(between(c), between(kChannels - 1)));
      } else if constexpr (kIsReal<T>) {
        result[c] = to_sample<T>(between(c));
      } else {
        result[c] = static_cast<int>(between(c) + 0.5F);  // between samples, so never out of range
      }
    }
  }

  /// It works at 2^-126 times the samples, where converting takes the fewest instructions: a
  /// fraction in fixed point reads as a float of that scale.
  static PIXFUSE_INLINE float blend_roughly(const Taps& taps, bool are_bits, u32 x, u32 y,
                                            T* result) {
    static_assert(RoughCourse::kFractionBits == 23, "as many as a float has");
    constexpr float kBack = 0x1p126F;
    constexpr u32 kFraction = (1 << 23) - 1;
    const float right = are_bits ? static_cast<float>(x & kFraction) : float_of(x & kFraction);
    const float left = (are_bits ? kWhole : 1 / kBack) - right;
    const float down = float_of(y & kFraction) * kBack;
    float farthest = 0;
    PIXFUSE_UNROLL
    for (int c = 0; c < kChannels; ++c) {
      const auto along = [&](int j) {
        return fused_multiply_add(taps[j][kChannels + c], right, taps[j][c] * left);
      };
      const float value = fused_multiply_add(down, along(1) - along(0), along(0));
      // The last bit of the factor takes a half up.
      const float whole = fused_multiply_add(value, kBack * (1 + 0x1p-23F), kWhole);
      result[c] = static_cast<T>(bits_of(whole));
      const float rounding = unsigned_part(fused_multiply_add(value, kBack, kWhole - whole));
      farthest = c == 0 ? rounding : greatest(farthest, rounding);
    }
    return farthest;
  }

  Stored image_;
  const SamplerData& data_;
};

}  // namespace pixfuse::cuda::device
