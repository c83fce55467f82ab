// Samples, and the conversions between them.
//
// The files of this folder hold the arithmetic whose every step is fixed. The host and NVRTC both
// compile them, so they include nothing from outside it.
#pragma once

namespace pixfuse::scalar {

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using i64 = long long;
using u64 = unsigned long long;
using i128 = __int128;
using f32 = float;

/// Only ever stored, so they are just their bits.
enum class f16 : u16 {};   // NOLINT(readability-identifier-naming)
enum class bf16 : u16 {};  // NOLINT(readability-identifier-naming)

template <class A, class B>
inline constexpr bool kSame = false;
template <class A>
inline constexpr bool kSame<A, A> = true;

template <class T>
inline constexpr bool kIsReal = kSame<T, f32>;

/// White.
template <class T>
inline constexpr int kMax = kSame<T, u8> ? 255 : (kSame<T, u16> ? 65'535 : 1);

template <class T>
constexpr T least(T a, T b) {
  return a < b ? a : b;
}

template <class T>
constexpr T greatest(T a, T b) {
  return a < b ? b : a;
}

template <class T>
constexpr T clamped(T value, T low, T high) {
  return least(greatest(low, value), high);  // NaN gives `low`
}

template <class T>
constexpr T magnitude(T value) {
  return value < 0 ? -value : value + T{0};  // -0 gives 0
}

#ifdef __CUDACC_RTC__
inline u32 bits_of(float value) { return __float_as_uint(value); }
inline float float_of(u32 bits) { return __uint_as_float(bits); }
inline u64 bits_of(double value) { return __double_as_longlong(value); }
inline double double_of(u64 bits) { return __longlong_as_double(bits); }
inline float root(float value) { return sqrtf(value); }
inline double root(double value) { return sqrt(value); }
inline double round_down(double value) { return floor(value); }
inline float round_down(float value) { return floorf(value); }
inline float exact_remainder(float a, float b) { return fmodf(a, b); }
inline double exact_remainder(double a, double b) { return fmod(a, b); }
inline float fused_multiply_add(float a, float b, float c) { return __fmaf_rn(a, b, c); }
inline double fused_multiply_add(double a, double b, double c) { return __fma_rn(a, b, c); }
#else
inline u32 bits_of(float value) { return __builtin_bit_cast(u32, value); }
inline float float_of(u32 bits) { return __builtin_bit_cast(float, bits); }
inline u64 bits_of(double value) { return __builtin_bit_cast(u64, value); }
inline double double_of(u64 bits) { return __builtin_bit_cast(double, bits); }
inline float root(float value) { return __builtin_sqrtf(value); }
inline double root(double value) { return __builtin_sqrt(value); }
inline double round_down(double value) { return __builtin_floor(value); }
inline float round_down(float value) { return __builtin_floorf(value); }
inline float exact_remainder(float a, float b) { return __builtin_fmodf(a, b); }
inline double exact_remainder(double a, double b) { return __builtin_fmod(a, b); }
inline float fused_multiply_add(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
inline double fused_multiply_add(double a, double b, double c) { return __builtin_fma(a, b, c); }
#endif

inline constexpr u32 kSignBit = 0x8000'0000U;
inline constexpr u32 kInfinityBits = 0x7f80'0000U;

inline bool is_finite(float value) { return (bits_of(value) & ~kSignBit) < kInfinityBits; }
inline bool is_finite(double value) { return (bits_of(value) >> 52 & 0x7ff) != 0x7ff; }

/// Whether nothing of a pixel shows. Resampling can leave a float's alpha below 0.
template <class T>
constexpr bool hides(T alpha) {
  return alpha <= 0;
}

/// A colour of type `T`, premultiplied. Alpha 0 hides it even if it is NaN or infinite.
template <class T, class Number>
constexpr Number times_alpha(Number colour, Number alpha) {
  if (kIsReal<T> && alpha == 0) return 0;
  return static_cast<Number>(colour * alpha);
}

/// To the nearest, and ties to even.
inline u16 bf16_bits(float value) {
  const u32 bits = bits_of(value);
  if ((bits & ~kSignBit) > kInfinityBits) return 0x7fc0;
  return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

/// To the nearest, and ties to even.
inline u16 f16_bits(float value) {
  const u32 sign = bits_of(value) >> 16 & 0x8000;
  const u32 size = bits_of(value) & ~kSignBit;
  if (size > kInfinityBits) return 0x7e00;
  if (size >= bits_of(65'536.0F)) return sign | 0x7c00;
  // Floats from 0.5 up lie as far apart as the smallest halves do, so adding rounds to one.
  if (size < bits_of(0x1p-14F)) return sign | (bits_of(float_of(size) + 0.5F) - bits_of(0.5F));
  return sign | (size - ((127 - 15) << 23) + 0xfff + (size >> 13 & 1)) >> 13;
}

/// Integers take `floor(value + 0.5)`, saturated, and 0 for NaN.
template <class T>
T to_sample(float value) {
  if constexpr (kSame<T, f32>) {
    return value;
  } else if constexpr (kSame<T, f16>) {
    return static_cast<f16>(f16_bits(value));
  } else if constexpr (kSame<T, bf16>) {
    return static_cast<bf16>(bf16_bits(value));
  } else {
    return static_cast<T>(static_cast<int>(clamped<float>(value + 0.5F, 0, kMax<T>)));
  }
}

/// The least sample that counts as reaching a level. Those that are not real are whole.
inline float least_to_reach(double level, bool is_real) {
  return static_cast<float>(is_real ? level : -round_down(-level));
}

/// The test `(sample >= level) != invert` for `u8`, with a level from 0 to 255.
struct ByteTest {
  static ByteTest of(double level, bool invert) {
    if (!(level <= 255)) return {0, !invert};  // "never", as for NaN, is the inverse of "always"
    return {static_cast<u8>(least_to_reach(greatest(level, 0.0), false)), invert};
  }

  u8 level;
  bool invert;
};

/// A number that sorts as the sample ranks: -0 below 0, and every NaN last.
template <class T>
u32 rank_key(T sample) {
  if constexpr (kIsReal<T>) {
    const u32 bits = bits_of(sample);
    if ((bits & ~kSignBit) > kInfinityBits) return ~0U;
    return (bits & kSignBit) != 0 ? ~bits : bits | kSignBit;
  } else {
    return sample;
  }
}

template <class T>
T from_rank_key(u32 key) {
  if constexpr (kIsReal<T>) {
    return float_of((key & kSignBit) != 0 ? key & ~kSignBit : ~key);
  } else {
    return static_cast<T>(key);
  }
}

}  // namespace pixfuse::scalar
