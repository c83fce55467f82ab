#include "primitives/reduce.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "core/fail.hpp"
#include "primitives/scalar/otsu.hpp"
#include "primitives/types.hpp"
#include "primitives/wording.hpp"

namespace pixfuse {

using Term = Reduce::Term;

int totals_per_cell(const Reduce& reduce, const Format& format) {
  switch (reduce.term) {
    case Term::moments: return format.channels * scalar::kMomentCount;
    case Term::histogram:
      return format.channels * (format.type == Type::f32 ? reduce.bins : white(format.type) + 1);
    case Term::finite_extremes: return format.channels * scalar::kExtremeCount;
    case Term::exact_sum: return format.channels * scalar::kExponentGroups;
    default: return scalar::total_count(reduce.term);
  }
}

bool has_real_sums(const Reduce& reduce, Type type) {
  return type == Type::f32 && reduce.term != Term::histogram && reduce.term != Term::exact_sum &&
         reduce.term != Term::nonzero;
}

scalar::Binning binning_of(const Reduce& reduce, const scalar::Total* extremes, int channel) {
  if (reduce.range)
    return scalar::Binning::over((*reduce.range)[0], (*reduce.range)[1], reduce.bins);
  return scalar::Binning::over(extremes + channel * scalar::kExtremeCount, reduce.bins);
}

Reach reach(const Reduce& reduce) {
  switch (reduce.term) {
    case Term::neighbour_differences: return {0, 0, 1, 1};
    case Term::sobel_energy:
    case Term::laplacian:
    case Term::modified_laplacian: return {1, 1, 1, 1};
    case Term::brenner:
    case Term::vollath: return {0, 0, 2, 2};
    default: return {};
  }
}

Summary fitted(Summary summary, const Reduce& reduce, const Format& format) {
  summary.real = has_real_sums(reduce, format.type);
  summary.skips_hidden = reduce.skips_hidden;
  summary.width = static_cast<int>(format.width);
  summary.height = static_cast<int>(format.height);
  summary.columns = reduce.columns;
  summary.rows = reduce.rows;
  summary.totals_per_cell = totals_per_cell(reduce, format);
  switch (summary.kind) {
    case Summary::Kind::otsu:
    case Summary::Kind::real_otsu:
    case Summary::Kind::exact_mean: summary.value_count = format.channels; break;
    case Summary::Kind::stats:
    case Summary::Kind::totals:
      summary.value_count = static_cast<int>(total_count(reduce, format));
      if (reduce.skips_hidden) summary.value_count -= summary.value_count / format.channels;
      break;
    default: summary.value_count = reduce.columns * reduce.rows;
  }
  return summary;
}

int otsu_level(const scalar::Total* bins, int count) {
  using scalar::Mass;
  using scalar::Split;
  // The best split between shares of the bins rules out most of those within them.
  constexpr int kShare = 128;
  const auto end_of = [&](int first) { return std::min(first + kShare, count); };
  std::vector<Mass> masses;
  for (int first = 0; first < count; first += kShare)
    masses.push_back(scalar::mass_of(bins, first, end_of(first)));
  const Mass all = std::accumulate(masses.begin(), masses.end(), Mass{});

  Split best(1, {}, all);
  const auto for_each_share = [&](auto contender) {
    Mass below{};
    for (int first = 0; first < count; below = below + masses[first / kShare], first += kShare) {
      if (const Split next = contender(first, below, masses[first / kShare]); next.beats(best))
        best = next;
    }
  };
  for_each_share(
      [&](int first, Mass below, Mass share) { return Split(end_of(first), below + share, all); });
  for_each_share([&](int first, Mass below, Mass share) {
    const bool may_win = Split::bound(first, below, share, all).beats(best);
    return may_win ? scalar::best_split(bins, first, end_of(first), below, all) : best;
  });
  return best.level();
}

void summarise(const Summary& summary, const scalar::Total* first, const scalar::Total* second,
               double* values) {
  if (!summary.finds_levels()) {
    for (int i = 0; i < summary.value_count; ++i) values[i] = summary.value(i, first, second);
    return;
  }
  const int bins = summary.totals_per_cell / summary.value_count;
  for (std::ptrdiff_t c = 0; c < summary.value_count; ++c) {
    const int level = otsu_level(first + c * bins, bins);
    values[c] = level;
    if (summary.kind == Summary::Kind::real_otsu) {
      values[c] = scalar::real_level(
          level, scalar::Binning::over(second + c * scalar::kExtremeCount, bins));
    }
  }
}

Traits traits_of(const Reduce& reduce, const Format& input) {
  // The pairs of `neighbour_differences` are all inside the image.
  const bool pads = reach(reduce).width() > 1 && reduce.term != Term::neighbour_differences;
  return Traits::whole_frame(input, reach(reduce),
                             pads ? std::optional(Border{BorderRule::mirror}) : std::nullopt);
}

std::string description_of(const Reduce& reduce) {
  return concat("reduce: ",
                name_of(reduce.term, "sums and extremes", "histogram", "finite extremes",
                        "exact sums", "count of pixels that are not 0", "sum",
                        "sum of differences between neighbours", "sum of squared slopes",
                        "sums of the Laplacian", "sum of absolute second differences",
                        "sum of squared differences two apart", "sums of correlations"),
                reduce.skips_hidden ? " of the visible pixels" : "");
}

Traits traits_of(const Summary& /*summary*/, const Format& input) {
  return Traits::whole_frame(input, /*reach=*/{}, /*padding=*/std::nullopt);
}

std::string description_of(const Summary& summary) {
  return concat("summary: ", summary.value_count, summary.value_count == 1 ? " value" : " values",
                " from the totals");
}

}  // namespace pixfuse
