#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include "reference/frame.hpp"

namespace pixfuse::reference {
namespace {

using scalar::Total;
using Term = Reduce::Term;

void add(Total& total, Index term) {
  const scalar::i128 sum = total.whole() + term;
  total = {static_cast<scalar::u32>(sum), static_cast<scalar::i64>(sum >> 32)};
}

void add(Total& total, double term) {
  total.low = scalar::bits_of(scalar::double_of(total.low) + term);
}

void add_extremes(scalar::u32 key, Total* totals) {
  totals[0].low = std::max<scalar::u64>(totals[0].low, ~key);
  totals[1].low = std::max<scalar::u64>(totals[1].low, key);
}

template <class Number>
void add_channel(Term term, float sample, bool real, Total* totals) {
  const auto number = static_cast<Number>(sample);
  if (term == Term::histogram) {
    add(totals[static_cast<Index>(sample)], Index{1});
  } else if (term == Term::finite_extremes) {
    if (std::isfinite(sample)) add_extremes(scalar::rank_key(sample), totals);
  } else if (term == Term::exact_sum) {
    const scalar::ExactTerm exact = scalar::exact_term(sample);
    add(totals[exact.group], Index{exact.whole});
  } else {
    add(totals[0], number);
    add(totals[1], number * number);
    add_extremes(real ? scalar::rank_key(sample) : static_cast<scalar::u32>(sample), totals + 2);
  }
}

template <class Number>
void add_neighbourhood(Term term, const Frame& in, Index x, Index y, Total* totals) {
  const auto at = [&](int dx, int dy) {
    return static_cast<Number>(*in.at(x + dx, y + dy, 0, BorderRule::mirror));
  };
  const auto square = [](Number value) { return value * value; };
  const Number here = at(0, 0);
  // For `f32`, a term is only the same everywhere if it is worked out in the order of `add_terms`.
  const auto slope = [&](int dy) { return at(1, dy) - at(-1, dy); };
  const auto weight = [&](int dy) { return at(-1, dy) + 2 * at(0, dy) + at(1, dy); };
  const Number xx = at(-1, 0) + at(1, 0) - 2 * here;
  const Number yy = at(0, -1) + at(0, 1) - 2 * here;
  const Number laplacian = at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1) - 4 * here;
  const Number drop = at(1, 0) - at(2, 0) + at(0, 1) - at(0, 2);
  switch (term) {
    case Term::neighbour_differences:
      if (x + 1 < in.format().width) add(totals[0], std::abs(at(1, 0) - here));
      if (y + 1 < in.format().height) add(totals[0], std::abs(at(0, 1) - here));
      break;
    case Term::sobel_energy:
      add(totals[0], square(slope(-1) + 2 * slope(0) + slope(1)) + square(weight(1) - weight(-1)));
      break;
    case Term::laplacian:
      add(totals[0], laplacian);
      add(totals[1], square(laplacian));
      break;
    case Term::modified_laplacian: add(totals[0], std::abs(xx) + std::abs(yy)); break;
    case Term::brenner: add(totals[0], square(at(2, 0) - here) + square(at(0, 2) - here)); break;
    case Term::vollath:
      add(totals[0], here * drop);
      add(totals[1], drop);
      add(totals[2], here);
      break;
    default: add(totals[0], here);
  }
}

template <class Number>
void add_pixel(const Reduce& reduce, const Frame& in, const Total* extremes, Index x, Index y,
               Total* totals) {
  const Format& format = in.format();
  if (reduce.skips_hidden && in.at(x, y, in.last_channel()) <= 0) return;
  if (reduce.term == Term::nonzero) {
    bool any = false;
    for (int c = 0; c < format.channels; ++c) any = any || in.at(x, y, c) != 0;
    add(totals[0], Index{any ? 1 : 0});
  } else if (reduce.term < Term::nonzero) {
    const Index per_channel = totals_per_cell(reduce, format) / format.channels;
    for (int c = 0; c < format.channels; ++c) {
      float sample = reduce.skips_hidden && c == in.last_channel() ? 1 : in.at(x, y, c);
      if (reduce.term == Term::histogram && format.type == Type::f32) {
        const scalar::Binning binning = binning_of(reduce, extremes, c);
        if (!binning.holds(sample)) continue;
        sample = static_cast<float>(binning.bin_of(sample));
      }
      add_channel<Number>(reduce.term, sample, format.type == Type::f32, totals + c * per_channel);
    }
  } else {
    add_neighbourhood<Number>(reduce.term, in, x, y, totals);
  }
}

}  // namespace

std::vector<Total> totals_of(const Reduce& reduce, const Frame& in, const Total* extremes) {
  const Format& format = in.format();
  std::vector<Total> totals(total_count(reduce, format));
  Total* cell = totals.data();
  for (int row = 0; row < reduce.rows; ++row) {
    for (int column = 0; column < reduce.columns; ++column) {
      const auto top = [&](int i) { return scalar::cell_start(i, reduce.rows, format.height); };
      const auto left = [&](int i) { return scalar::cell_start(i, reduce.columns, format.width); };
      for (Index y = top(row); y < top(row + 1); ++y) {
        for (Index x = left(column); x < left(column + 1); ++x) {
          (format.type == Type::f32 ? add_pixel<double> : add_pixel<Index>)(reduce, in, extremes, x,
                                                                            y, cell);
        }
      }
      cell += totals_per_cell(reduce, format);
    }
  }
  return totals;
}

}  // namespace pixfuse::reference
