// A pass, as the stages that carry it out.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "cuda/stages/stage.hpp"

namespace pixfuse::cuda {

/// A stage, with the points that it applies to its results.
struct Link {
  std::unique_ptr<Stage> stage;
  Points points;
  Reach reach;
  std::optional<Border> padding;
  int input_channels = 0;
  int output_channels = 0;
};

/// Refers to the operations that it was made from.
struct Chain {
  int stored_channels = 0;
  Points leading;    ///< The points that the read applies.
  int channels = 0;  ///< After them.
  std::vector<Link> links;
  bool stores = true;  ///< Otherwise the last link reduces.

  [[nodiscard]] int output_channels() const {
    return links.empty() ? channels : links.back().output_channels;
  }
};

/// Nothing if there is a window that no stage can do.
std::optional<Chain> make_chain(std::span<const plan::Operation> operations, int stored_channels);

}  // namespace pixfuse::cuda
