#include "video/colour.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "core/thread_pool.hpp"
#include "cpu/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "video/colour.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixfuse::video::HWY_NAMESPACE {
namespace {

using Index = std::int64_t;

/// The columns that are converted at a time. Their floats stay on the stack, and in cache.
constexpr Index kChunk = 512;
using Floats = std::array<float, kChunk>;

/// A picture's codes for luma from 0 to 1, and for chroma from -0.5 to 0.5.
struct Codes {
  explicit Codes(const PictureFormat& format)
      : top((1 << format.bits) - 1),
        neutral(1 << (format.bits - 1)),
        black(format.full_range ? 0 : 16 << (format.bits - 8)),
        luma_span(format.full_range ? top : 219 << (format.bits - 8)),
        chroma_span(format.full_range ? top : 224 << (format.bits - 8)) {}

  int top, neutral, black, luma_span, chroma_span;
};

template <class T>
constexpr int kTop = (1 << (8 * sizeof(T))) - 1;

/// The half that rounds it has been added already.
template <class T>
HWY_INLINE T sample_of(float value, int top) {
  return static_cast<T>(std::min(std::max(static_cast<int>(value), 0), top));
}

/// Samples may lie at odd addresses.
template <class T>
struct [[gnu::packed, gnu::may_alias]] Sample {
  T value;
};

template <class T>
HWY_INLINE Sample<T>* samples(const std::byte* row) {
  return reinterpret_cast<Sample<T>*>(const_cast<std::byte*>(row));
}

template <class In, class Out>
HWY_NOINLINE void scale_row(const Sample<In>* HWY_RESTRICT in, float gain, float offset, int top,
                            Sample<Out>* HWY_RESTRICT out, Index count) {
  for (Index x = 0; x < count; ++x) out[x].value = sample_of<Out>(in[x].value * gain + offset, top);
}

/// Repeats each of a row's chroma samples for the `count` columns that they cover.
template <class T>
HWY_NOINLINE void widen(const Sample<T>* HWY_RESTRICT in, int shift, int neutral,
                        float* HWY_RESTRICT out, Index count) {
  const auto centred = [&](Index x) PIXFUSE_INLINE_LAMBDA {
    return static_cast<float>(in[x].value - neutral);
  };
  if (shift == 0) {
    for (Index x = 0; x < count; ++x) out[x] = centred(x);
  } else if (shift == 1) {
    for (Index x = 0; x < (count + 1) / 2; ++x) out[2 * x] = out[2 * x + 1] = centred(x);
  } else {
    for (Index x = 0; x < count; ++x) out[x] = centred(x >> shift);
  }
}

template <class T>
HWY_NOINLINE void decode_rows(const Picture& picture, const View& image, Index begin, Index end) {
  const PictureFormat& format = picture.format;
  const Codes codes(format);
  const auto gain = static_cast<float>(1.0 * kTop<T> / codes.luma_span);
  const auto offset = static_cast<float>(0.5 - 1.0 * kTop<T> * codes.black / codes.luma_span);
  if (format.channels == 1) {
    for (Index y = begin; y < end; ++y) {
      scale_row(samples<T>(picture.row(0, y)), gain, offset, kTop<T>, samples<T>(image.row(y)),
                format.width);
    }
    return;
  }

  const auto [kr, kb] = format.matrix;
  const double span = 2.0 * kTop<T> / codes.chroma_span;
  const auto red_by_v = static_cast<float>(span * (1 - kr));
  const auto blue_by_u = static_cast<float>(span * (1 - kb));
  const auto green_by_v = static_cast<float>(-span * (1 - kr) * kr / (1 - kr - kb));
  const auto green_by_u = static_cast<float>(-span * (1 - kb) * kb / (1 - kr - kb));
  const Index step = format.has_chroma_by_field() ? 1 : Index{1} << format.shift_y;
  HWY_ALIGN Floats u, v;
  for (Index top = begin; top < end; top += step) {
    for (Index left = 0; left < format.width; left += kChunk) {
      const Index count = std::min(kChunk, format.width - left);
      const auto chroma = [&](int plane) PIXFUSE_INLINE_LAMBDA {
        return samples<T>(picture.row(plane, format.chroma_row(top))) + (left >> format.shift_x);
      };
      widen(chroma(1), format.shift_x, codes.neutral, u.data(), count);
      widen(chroma(2), format.shift_x, codes.neutral, v.data(), count);
      for (Index y = top; y < std::min(top + step, end); ++y) {
        const Sample<T>* HWY_RESTRICT in = samples<T>(picture.row(0, y)) + left;
        Sample<T>* HWY_RESTRICT out = samples<T>(image.row(y)) + 3 * left;
        for (Index x = 0; x < count; ++x) {
          const float luma = in[x].value * gain + offset;
          out[3 * x].value = sample_of<T>(luma + red_by_v * v[x], kTop<T>);
          out[3 * x + 1].value =
              sample_of<T>(luma + green_by_u * u[x] + green_by_v * v[x], kTop<T>);
          out[3 * x + 2].value = sample_of<T>(luma + blue_by_u * u[x], kTop<T>);
        }
      }
    }
  }
}

/// Stores one chroma sample for each `1 << shift` of the sums, whose last stands in for any that
/// lie beyond `count`.
template <class T>
HWY_NOINLINE void narrow(Floats& sums, Index count, int shift, float gain, const Codes& codes,
                         Sample<T>* HWY_RESTRICT out) {
  for (; count % (1 << shift) != 0; ++count) sums[count] = sums[count - 1];
  HWY_ALIGN Floats halved;
  float* from = sums.data();
  float* to = halved.data();
  for (; shift > 0; --shift, std::swap(from, to)) {
    count /= 2;
    for (Index x = 0; x < count; ++x) to[x] = (from[2 * x] + from[2 * x + 1]) * 0.5F;
  }
  const float offset = static_cast<float>(codes.neutral) + 0.5F;
  const int top = codes.top;
  for (Index x = 0; x < count; ++x) out[x].value = sample_of<T>(from[x] * gain + offset, top);
}

template <class In, class Out>
HWY_NOINLINE void encode_rows(const ConstView& image, const Picture& picture, Index begin,
                              Index end) {
  const PictureFormat& format = picture.format;
  const Codes codes(format);
  const auto gain = static_cast<float>(1.0 * codes.luma_span / kTop<In>);
  const float offset = static_cast<float>(codes.black) + 0.5F;
  const int top_code = codes.top;
  if (image.format().channels == 1) {
    for (Index y = begin; y < end; ++y) {
      scale_row(samples<In>(image.row(y)), gain, offset, top_code, samples<Out>(picture.row(0, y)),
                format.width);
    }
    for (int plane = 1; plane < format.planes(); ++plane) {
      for (Index y = begin >> format.shift_y; y <= (end - 1) >> format.shift_y; ++y) {
        std::fill_n(reinterpret_cast<Out*>(picture.row(plane, y)), format.columns(plane),
                    static_cast<Out>(codes.neutral));
      }
    }
    return;
  }

  const auto kr = static_cast<float>(format.matrix.red);
  const auto kb = static_cast<float>(format.matrix.blue);
  // The rows that share their chroma start at `top`, and are `gap` apart.
  const Index gap = format.has_chroma_by_field() ? 2 : 1;
  const Index band = gap << format.shift_y;
  HWY_ALIGN Floats u, v;
  for (Index top = begin; top < end; top += top % gap < gap - 1 ? 1 : band - gap + 1) {
    const Index bottom = std::min(top + band, end);
    const Index rows = (bottom - top + gap - 1) / gap;
    const Index chroma_row = top / band * gap + top % gap;
    for (Index left = 0; left < format.width; left += kChunk) {
      const Index count = std::min(kChunk, format.width - left);
      u.fill(0);
      v.fill(0);
      for (Index y = top; y < bottom; y += gap) {
        const Sample<In>* HWY_RESTRICT in = samples<In>(image.row(y)) + 3 * left;
        Sample<Out>* HWY_RESTRICT out = samples<Out>(picture.row(0, y)) + left;
        for (Index x = 0; x < count; ++x) {
          // Differences from green, so that a gray pixel has exactly its level and no chroma.
          const int green = in[3 * x + 1].value;
          const auto red = static_cast<float>(in[3 * x].value - green);
          const auto blue = static_cast<float>(in[3 * x + 2].value - green);
          const float luma = kr * red + kb * blue;
          out[x].value =
              sample_of<Out>((luma + static_cast<float>(green)) * gain + offset, top_code);
          u[x] += blue - luma;
          v[x] += red - luma;
        }
      }
      const auto store = [&](int plane, Floats& sums, double share) PIXFUSE_INLINE_LAMBDA {
        const double span = 2 * (1 - share) * kTop<In> * static_cast<double>(rows);
        narrow(sums, count, format.shift_x, static_cast<float>(codes.chroma_span / span), codes,
               samples<Out>(picture.row(plane, chroma_row)) + (left >> format.shift_x));
      };
      if (chroma_row == format.rows(1)) continue;
      store(1, u, format.matrix.blue);
      store(2, v, format.matrix.red);
    }
  }
}

void decode_band(const Picture& picture, const View& image, Index begin, Index end) {
  if (picture.format.bits == 8) return decode_rows<std::uint8_t>(picture, image, begin, end);
  decode_rows<std::uint16_t>(picture, image, begin, end);
}

void encode_band(const ConstView& image, const Picture& picture, Index begin, Index end) {
  const auto from = [&]<class In>(In) PIXFUSE_INLINE_LAMBDA {
    if (picture.format.bits == 8) return encode_rows<In, std::uint8_t>(image, picture, begin, end);
    encode_rows<In, std::uint16_t>(image, picture, begin, end);
  };
  image.format().type == Type::u8 ? from(std::uint8_t{}) : from(std::uint16_t{});
}

}  // namespace
}  // namespace pixfuse::video::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::video {
namespace {

HWY_EXPORT(decode_band);
HWY_EXPORT(encode_band);

/// Calls `convert(begin, end)` for bands of rows, which start at a whole row of chroma.
template <class Convert>
void in_bands(const PictureFormat& format, int threads, const Convert& convert) {
  constexpr std::int64_t kBandPixels = 1 << 17;
  const std::int64_t rows = (kBandPixels / format.width / 8 + 1) * 8;
  parallel_for((format.height + rows - 1) / rows, threads, [&](std::int64_t band) {
    convert(band * rows, std::min((band + 1) * rows, format.height));
  });
}

}  // namespace

void to_image(const Picture& picture, const View& image, int threads) {
  in_bands(picture.format, threads, [&](std::int64_t begin, std::int64_t end) {
    if (picture.format.yuv) return HWY_DYNAMIC_DISPATCH(decode_band)(picture, image, begin, end);
    for (std::int64_t y = begin; y < end; ++y) {
      std::memcpy(image.row(y), picture.row(0, y), picture.format.row_bytes(0));
    }
  });
}

void to_picture(const ConstView& image, const Picture& picture, int threads) {
  in_bands(picture.format, threads, [&](std::int64_t begin, std::int64_t end) {
    if (picture.format.yuv) return HWY_DYNAMIC_DISPATCH(encode_band)(image, picture, begin, end);
    for (std::int64_t y = begin; y < end; ++y) {
      std::memcpy(picture.row(0, y), image.row(y), picture.format.row_bytes(0));
    }
  });
}

}  // namespace pixfuse::video
#endif
