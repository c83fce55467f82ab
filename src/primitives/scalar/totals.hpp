// What a reduction adds up.
#pragma once

#include "primitives/scalar/samples.hpp"

namespace pixfuse::scalar {

/// A sum that many threads may add to, in any order. It starts as zero bytes.
///
/// For an integer image it is `high * 2^32 + low`: a partial sum adds its low 32 bits to one and
/// the rest to the other, so that neither overflows. For `f32`, `low` holds the bits of a double.
/// An extreme is no sum: `low` is the greatest `rank_key`, or for a minimum the greatest
/// `~rank_key`.
struct Total {
  u64 low;
  i64 high;

  [[nodiscard]] i128 whole() const { return i128{high} * (i64{1} << 32) + low; }
};

/// `I` is the sample, and the letters are the totals in order. Neighbours mirror at the edges.
enum class Term {
  moments,          ///< Per channel: `I`, `I²`, the minimum and the maximum.
  histogram,        ///< Per channel, a count of each value, or for `f32` of each bin.
  finite_extremes,  ///< Per channel, the least and the greatest finite sample. Only for `f32`.
  exact_sum,        ///< Per channel, `kExponentGroups` totals. Only for `f32`.
  nonzero,          ///< The pixels with a channel that is not 0.
  level,            ///< `I`. This and the rest are for one channel.
  neighbour_differences,  ///< `|I(1, 0) - I| + |I(0, 1) - I|`, for the pairs inside the image.
  sobel_energy,           ///< `Sx² + Sy²`
  laplacian,              ///< `L` and `L²`, with four neighbours.
  modified_laplacian,     ///< `|Ixx| + |Iyy|`
  brenner,                ///< `(I(2, 0) - I)² + (I(0, 2) - I)²`
  vollath,                ///< `I D`, `D` and `I`, with `D = I(1, 0) - I(2, 0) + I(0, 1) - I(0, 2)`.
};

inline constexpr int kMomentCount = 4;
inline constexpr int kExtremeCount = 2;

/// Of the terms for one channel.
constexpr int total_count(Term term) {
  return term == Term::vollath ? 3 : (term == Term::laplacian ? 2 : 1);
}

/// Adds one pixel's terms. For `f32` the order within a term is fixed, since large samples may
/// cancel. `at(dx, dy)` gives an `int`, or a `double` for `f32`; `Sum` is `i64` or `double`.
template <Term Kind, class Sum, class At>
void add_terms(const At& at, Sum* sums) {
  const auto square = [](auto value) { return static_cast<Sum>(value) * value; };
  const auto here = at(0, 0);
  if constexpr (Kind == Term::level) {
    sums[0] += here;
  } else if constexpr (Kind == Term::neighbour_differences) {
    sums[0] += magnitude(at(1, 0) - here) + magnitude(at(0, 1) - here);
  } else if constexpr (Kind == Term::sobel_energy) {
    const auto slope = [&](int dy) { return at(1, dy) - at(-1, dy); };
    const auto weight = [&](int dy) { return at(-1, dy) + 2 * at(0, dy) + at(1, dy); };
    sums[0] += square(slope(-1) + 2 * slope(0) + slope(1)) + square(weight(1) - weight(-1));
  } else if constexpr (Kind == Term::laplacian) {
    const auto laplacian = at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1) - 4 * here;
    sums[0] += laplacian;
    sums[1] += square(laplacian);
  } else if constexpr (Kind == Term::modified_laplacian) {
    sums[0] +=
        magnitude(at(-1, 0) + at(1, 0) - 2 * here) + magnitude(at(0, -1) + at(0, 1) - 2 * here);
  } else if constexpr (Kind == Term::brenner) {
    sums[0] += square(at(2, 0) - here) + square(at(0, 2) - here);
  } else {
    static_assert(Kind == Term::vollath);
    const auto drop = at(1, 0) - at(2, 0) + at(0, 1) - at(0, 2);
    sums[0] += static_cast<Sum>(here) * drop;
    sums[1] += drop;
    sums[2] += here;
  }
}

/// `Term::exact_sum` adds floats as whole numbers, in groups of 8 exponents, so that pixels which
/// depend on the sum do not depend on its order.
inline constexpr int kExponentGroups = 32;

struct ExactTerm {
  int group;
  i64 whole;  ///< In units of `2^(8 group - 150)`; 0 for an infinity or NaN.
};

inline ExactTerm exact_term(float value) {
  const u32 bits = bits_of(value);
  const int exponent = static_cast<int>(bits >> 23 & 0xff);
  if (exponent == 0xff) return {0, 0};
  const i64 digits = (bits & 0x7f'ffff) | (exponent > 0 ? 0x80'0000 : 0);
  const i64 whole = digits << greatest(exponent, 1) % 8;
  return {exponent / 8, (bits & kSignBit) != 0 ? -whole : whole};
}

/// Where cell `index` of `count` starts on an axis.
constexpr i64 cell_start(i64 index, i64 count, i64 size) { return index * size / count; }

/// The cell that a position lies in.
constexpr i64 cell_of(i64 position, i64 count, i64 size) {
  return ((position + 1) * count - 1) / size;
}

}  // namespace pixfuse::scalar
