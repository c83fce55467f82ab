// Lowering that does not depend on the size of the input.
#pragma once

#include <optional>

#include "steps/chain.hpp"

namespace pixfuse::steps {

/// A graph for all frames that differ from `example` only in size. Its node 1 is a `Fit`, which
/// stands for the chain's first steps. Nothing unless those bring any frame to one size, with at
/// most one resampling and one fill. The chain has been bound.
///
/// It refuses what `Chain::lower` would for the example.
std::optional<Graph> lower_for_any_size(const Chain& chain, const Format& example,
                                        std::int64_t max_pixels = kDefaultMaxPixels,
                                        std::int64_t max_memory = kUnlimitedMemory);

inline const Fit& fit_of(const Graph& for_any_size) { return *for_any_size[1].as<Fit>(); }

}  // namespace pixfuse::steps
