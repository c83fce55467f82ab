#include "primitives/reduce.hpp"

#include "primitives/scalar/otsu.hpp"

namespace pixfuse {

using Term = Reduce::Term;

int totals_per_cell(const Reduce& reduce, const Format& format) {
  switch (reduce.term) {
    case Term::moments: return format.channels * scalar::kMomentCount;
    case Term::histogram: return format.channels << 8 * sample_bytes(format.type);
    case Term::exact_sum: return format.channels * scalar::kExponentGroups;
    default: return scalar::total_count(reduce.term);
  }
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
  summary.real = format.type == Type::f32 && reduce.term != Term::nonzero;
  summary.width = static_cast<int>(format.width);
  summary.height = static_cast<int>(format.height);
  summary.columns = reduce.columns;
  summary.rows = reduce.rows;
  summary.totals_per_cell = totals_per_cell(reduce, format);
  switch (summary.kind) {
    case Summary::Kind::otsu:
    case Summary::Kind::exact_mean: summary.value_count = format.channels; break;
    case Summary::Kind::stats:
    case Summary::Kind::totals:
      summary.value_count = static_cast<int>(total_count(reduce, format));
      break;
    default: summary.value_count = reduce.columns * reduce.rows;
  }
  return summary;
}

void summarise(const Summary& summary, const scalar::Total* first, const scalar::Total* second,
               double* values) {
  const int bins = summary.totals_per_cell / summary.value_count;
  for (int i = 0; i < summary.value_count; ++i) {
    values[i] = summary.kind == Summary::Kind::otsu
                    ? scalar::otsu_level(first + std::ptrdiff_t{i} * bins, bins)
                    : summary.value(i, first, second);
  }
}

}  // namespace pixfuse
