// The terms of a dense window, arranged for two rows of results at once.
#pragma once

#include <array>
#include <vector>

#include "cpu/stages/windows/taps.hpp"

namespace pixfuse::cpu {

/// A window and the one below it cover mostly the same samples. Their terms are those of only the
/// upper, then those of both, then those of only the lower. So `upper` weighs the first terms, and
/// `lower` the last. Where no term is left out, each keeps the order of the window.
template <class Weight>
struct TwinWeights {
  struct Place {
    int row;  ///< From the top of the upper window.
    int column;
  };

  explicit TwinWeights(const std::vector<Weights<Weight>>& rows) {
    struct Term {
      Place place;
      const Weight* upper;
      const Weight* lower;
    };
    std::array<std::vector<Term>, 3> kinds;
    const Weights<Weight> none;
    for (int row = 0; row <= std::ssize(rows); ++row) {
      const Weights<Weight>& a = row < std::ssize(rows) ? rows[row] : none;
      const Weights<Weight>& b = row > 0 ? rows[row - 1] : none;
      for (std::size_t i = 0, j = 0; i < a.places.size() || j < b.places.size();) {
        const int in_a = i < a.places.size() ? a.places[i] : INT32_MAX;
        const int in_b = j < b.places.size() ? b.places[j] : INT32_MAX;
        kinds[in_a < in_b ? 0 : (in_a == in_b ? 1 : 2)].push_back(
            {{row, std::min(in_a, in_b)},
             in_a <= in_b ? &a.values[i++] : nullptr,
             in_b <= in_a ? &b.values[j++] : nullptr});
      }
    }
    for (const std::vector<Term>& terms : kinds) {
      for (const Term& term : terms) {
        places.push_back(term.place);
        if (term.upper != nullptr) upper.push_back(*term.upper);
        if (term.lower != nullptr) lower.push_back(*term.lower);
      }
    }
  }

  std::vector<Place> places;
  std::vector<Weight> upper;
  std::vector<Weight> lower;
};

}  // namespace pixfuse::cpu
