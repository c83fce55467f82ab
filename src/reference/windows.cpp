#include <algorithm>
#include <span>

#include "primitives/types.hpp"
#include "reference/frame.hpp"

namespace pixfuse::reference {
namespace {

using scalar::i128;

/// The sum of `weight * term(i)`, in order from the first product.
template <class Number, class Weights, class Term>
Number weighted_sum(const Weights& weights, Term term) {
  Number sum = static_cast<Number>(weights[0]) * term(0);
  for (Index i = 1; i < std::ssize(weights); ++i) sum += static_cast<Number>(weights[i]) * term(i);
  return sum;
}

/// `term(x, y, c)` is defined outside the image too.
template <class Number, class Weights, class Term>
Grid<Number> dense_sums(const Format& format, const Reach& reach, const Weights& taps, Term term) {
  return {format, [&](Index x, Index y, int c) {
            return weighted_sum<Number>(taps, [&](Index i) {
              return term(x - reach.left + i % reach.width(), y - reach.top + i / reach.width(), c);
            });
          }};
}

template <class Number, class Weights, class Term>
Grid<Number> separable_sums(const Format& format, const Reach& reach, BorderRule rule,
                            const Weights& row, const Weights& column, Term term) {
  const auto row_sum = [&](Index x, Index y, int c) {
    return weighted_sum<Number>(row, [&](Index i) { return term(x - reach.left + i, y, c); });
  };
  const Grid<Number> row_sums(format, row_sum);
  const Grid<Number> outside({1, 1, format.channels},
                             [&](Index /*x*/, Index /*y*/, int c) { return row_sum(0, -1, c); });
  return {format, [&](Index x, Index y, int c) {
            return weighted_sum<Number>(column, [&](Index j) {
              return row_sums.at(x, y - reach.top + j, c, rule).value_or(outside.at(0, 0, c));
            });
          }};
}

Index count_inside(const Format& format, const Reach& reach, Index x, Index y) {
  const auto count = [](Index index, int before, int after, Index size) {
    return std::min(index + after, size - 1) - std::max<Index>(index - before, 0) + 1;
  };
  return count(x, reach.left, reach.right, format.width) *
         count(y, reach.top, reach.bottom, format.height);
}

/// Only sums weighted by alpha need more than 63 bits.
template <class Number>
Frame filter(const Linear& linear, const Frame& in) {
  const Format& format = in.format();
  const auto term = [&](Index x, Index y, int c) {
    return term_at<Number>(in, x, y, c, linear.border, linear.weigh_alpha);
  };
  const auto* separable = std::get_if<Separable>(&linear.weights);
  const Grid<Number> sums =
      separable != nullptr
          ? separable_sums<Number>(format, linear.reach, linear.border.rule, separable->row,
                                   separable->column, term)
          : dense_sums<Number>(format, linear.reach, std::get<Dense>(linear.weights).taps, term);

  return {format, [&](Index x, Index y, int c) -> Number {
            const Number sum =
                linear.absolute ? scalar::magnitude(sums.at(x, y, c)) : sums.at(x, y, c);
            if (linear.weigh_alpha && c != in.last_channel()) {
              const Number alpha = sums.at(x, y, in.last_channel());
              return alpha == 0 ? 0 : (sum + alpha / 2) / alpha;
            }
            if (linear.border.rule == BorderRule::shrink) {
              const Index count = count_inside(format, linear.reach, x, y);
              return (sum + count / 2) / count;
            }
            return std::clamp<Number>((sum + linear.bias) / linear.divisor, 0, white(format.type));
          }};
}

}  // namespace

Frame compute(const Linear& linear, const Inputs& in) {
  return linear.weigh_alpha ? filter<i128>(linear, in.first) : filter<Index>(linear, in.first);
}

Frame compute(const RealLinear& linear, const Inputs& in) {
  const auto term = [&](Index x, Index y, int c) {
    return term_at<float>(in.first, x, y, c, linear.border, linear.weigh_alpha);
  };
  const Frame sums = linear.column.empty()
                         ? dense_sums<float>(in.output, linear.reach, linear.row, term)
                         : separable_sums<float>(in.output, linear.reach, linear.border.rule,
                                                 linear.row, linear.column, term);
  return {
      in.output, [&](Index x, Index y, int c) {
        if (linear.weigh_alpha && c != sums.last_channel()) {
          return scalar::real_weighted_colour(sums.at(x, y, c), sums.at(x, y, sums.last_channel()));
        }
        const float divisor = linear.border.rule == BorderRule::shrink
                                  ? static_cast<float>(count_inside(in.output, linear.reach, x, y))
                                  : linear.divisor;
        return sums.at(x, y, c) / divisor + linear.offset;
      }};
}

Frame compute(const LocalThreshold& threshold, const Inputs& in) {
  const Reach& reach = threshold.reach;
  const auto test = [&]<class Number>(Number) -> Frame {
    const auto sums_of = [&](bool squares) {
      const std::vector<int> row(reach.width(), 1);
      const std::vector<int> column(reach.height(), 1);
      return separable_sums<Number>(
          in.output, reach, threshold.border.rule, row, column, [&](Index x, Index y, int c) {
            const auto sample = static_cast<Number>(in.first.at(x, y, c, threshold.border));
            return squares ? sample * sample : sample;
          });
    };
    const Grid<Number> sums = sums_of(false);
    const Grid<Number> squares = sums_of(true);
    return {in.output, [&](Index x, Index y, int c) {
              return threshold.test.passes(in.first.at(x, y, c),
                                           static_cast<double>(sums.at(x, y, c)),
                                           static_cast<double>(squares.at(x, y, c)))
                         ? 255
                         : 0;
            }};
  };
  return in.first.format().type == Type::f32 ? test(double{}) : test(scalar::u64{});
}

Frame compute(const Rank& rank, const Inputs& in) {
  const Reach& reach = rank.reach;
  std::vector<scalar::u32> keys;
  return {in.output, [&](Index x, Index y, int c) {
            keys.clear();
            for (int dy = -reach.top; dy <= reach.bottom; ++dy) {
              for (int dx = -reach.left; dx <= reach.right; ++dx) {
                if (rank.disk && dx * dx + dy * dy > reach.left * reach.left) continue;
                const auto found = in.first.at(x + dx, y + dy, c, rank.border.rule);
                if (!found && rank.border.rule == BorderRule::shrink) continue;
                keys.push_back(scalar::rank_key(found.value_or(rank.border.fill[c])));
              }
            }
            auto kept = keys.begin() + std::ssize(keys) / 2;
            if (rank.keep == Rank::Keep::least) kept = std::ranges::min_element(keys);
            if (rank.keep == Rank::Keep::greatest) kept = std::ranges::max_element(keys);
            if (rank.keep == Rank::Keep::median) std::ranges::nth_element(keys, kept);
            return scalar::from_rank_key<float>(*kept);
          }};
}

}  // namespace pixfuse::reference
