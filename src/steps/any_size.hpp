// Lowering that does not depend on the size of the input.
#pragma once

#include <optional>

#include "steps/chain.hpp"

namespace pixfuse::steps {

/// A graph for all frames that differ from `example` only in size. Its node 1 is a `Fit`, which
/// stands for the chain's first steps: those have at most one resampling and one fill. Nothing
/// unless they bring any frame to one size, or else resample it and are followed only by points.
/// The chain has been bound.
///
/// It refuses what `Chain::lower` would for the example.
std::optional<Graph> lower_for_any_size(const Chain& chain, const Format& example,
                                        std::int64_t max_pixels = kDefaultMaxPixels,
                                        std::int64_t max_memory = kUnlimitedMemory);

}  // namespace pixfuse::steps
