// From a frame's totals to its values.
#pragma once

#include "primitives/scalar/totals.hpp"

namespace pixfuse::scalar {

/// The same on every device, which a cast need not be.
inline double to_double(i128 value) {
  const i128 size = magnitude(value);
  const double result = static_cast<double>(static_cast<u64>(size >> 64)) * 0x1p64 +
                        static_cast<double>(static_cast<u64>(size));
  return value < 0 ? -result : result;
}

struct alignas(8) Summary {
  /// Each names the terms of its inputs.
  enum class Kind {
    otsu,                 ///< `histogram`: a level per channel. See otsu.hpp.
    real_otsu,            ///< `histogram`, and the `finite_extremes` that its bins span: the same.
    exact_mean,           ///< `exact_sum`: a mean per channel.
    stats,                ///< `moments`: minimum, maximum, mean and deviation of each channel.
    totals,               ///< Any: each total as it is. The rest give a value per cell.
    mean,                 ///< Any with one total.
    variance,             ///< `laplacian`
    normalized_variance,  ///< `moments`: the variance over the mean.
    vollath,              ///< `vollath`: the mean of `(I - m) D`.
    energy_per_level,     ///< `sobel_energy`, `level`: one mean over `(the other - dark)²`.
    ratio,                ///< `sobel_energy` twice.
  };

  Kind kind;
  double dark = 0;

  // `Graph` fills these in, from the first input.
  bool real = false;  ///< Whether the totals are doubles.
  int width = 0;
  int height = 0;
  int columns = 1;
  int rows = 1;
  int totals_per_cell = 0;
  int value_count = 0;
  bool skips_hidden = false;

  [[nodiscard]] bool finds_levels() const { return kind == Kind::otsu || kind == Kind::real_otsu; }

  /// Unless it finds levels.
  [[nodiscard]] double value(int index, const Total* first, const Total* second) const {
    if (kind == Kind::totals) return sum(first[index]);
    if (kind == Kind::exact_mean) return exact_sum(first + index * kExponentGroups) / count(0);
    if (kind == Kind::stats) return statistic(first, index / 4, index % 4);

    const Total* cell = first + static_cast<i64>(index) * totals_per_cell;
    const double n = count(index);
    const double mean = sum(cell[0]) / n;
    switch (kind) {
      case Kind::variance: return covariance(cell[1], cell[0], cell[0], pixels(index), true);
      case Kind::normalized_variance:
        return quotient(covariance(cell[1], cell[0], cell[0], pixels(index), true), mean);
      case Kind::vollath: return covariance(cell[0], cell[1], cell[2], pixels(index), false);
      case Kind::energy_per_level: {
        const double level = sum(second[index]) / n - dark;
        return quotient(mean, level * level);
      }
      case Kind::ratio: return quotient(sum(cell[0]), sum(second[index]));
      default: return mean;
    }
  }

 private:
  static double quotient(double value, double divisor) {
    return divisor == 0 ? 0 : value / divisor;
  }

  [[nodiscard]] i64 pixels(int cell) const {
    const auto extent = [](i64 index, i64 cells, i64 size) {
      return cell_start(index + 1, cells, size) - cell_start(index, cells, size);
    };
    return extent(cell % columns, columns, width) * extent(cell / columns, rows, height);
  }

  [[nodiscard]] double count(int cell) const { return static_cast<double>(pixels(cell)); }

  [[nodiscard]] double sum(const Total& total) const {
    return real ? double_of(total.low) : to_double(total.whole());
  }

  /// The mean of the products, less the product of the means. Integers cancel exactly.
  [[nodiscard]] double covariance(const Total& products, const Total& a, const Total& b, i64 terms,
                                  bool of_itself) const {
    const auto n = static_cast<double>(terms);
    const double spread = real ? n * sum(products) - sum(a) * sum(b)
                               : to_double(terms * products.whole() - a.whole() * b.whole());
    return of_itself && spread < 0 ? 0 : spread / (n * n);
  }

  /// All four are NaN if no pixel is visible.
  [[nodiscard]] double statistic(const Total* totals, int channel, int which) const {
    const Total* moments = totals + channel * kMomentCount;
    const i64 terms =
        skips_hidden ? static_cast<i64>(sum(totals[totals_per_cell - kMomentCount])) : pixels(0);
    if (terms == 0) return double_of(0x7ff8ULL << 48);
    if (which == 2) return sum(moments[0]) / static_cast<double>(terms);
    if (which == 3) return root(covariance(moments[1], moments[0], moments[0], terms, true));
    const u32 key = which == 0 ? ~static_cast<u32>(moments[2].low) : moments[3].low;
    return real ? from_rank_key<f32>(key) : static_cast<double>(key);
  }

  static double exact_sum(const Total* groups) {
    double result = 0;
    double unit = 0x1p-150;
    for (int i = 0; i < kExponentGroups; ++i, unit *= 256) {
      result += to_double(groups[i].whole()) * unit;
    }
    return result;
  }
};

}  // namespace pixfuse::scalar
