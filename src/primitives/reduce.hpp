// The primitive that turns a frame into numbers.
#pragma once

namespace pixfuse {

/// One value per frame: the exact sum of a term over a one-channel image.
struct Reduce {
  enum class Term {
    /// `|I(x + 1, y) - I(x, y)| + |I(x, y + 1) - I(x, y)|`, for the pairs inside the image.
    neighbour_differences,
  };

  Term term = Term::neighbour_differences;
};

}  // namespace pixfuse
