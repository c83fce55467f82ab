// See kernels/ahead.hpp.
#pragma once

#include <functional>

#include "cuda/stages/stage.hpp"

namespace pixfuse::cuda {

/// Gives the stored row or column at a place in a source's result; negative for none.
using StoredAt = std::function<std::int64_t(std::int64_t place)>;

/// For a source that reads one stored pixel for each that it makes.
void write_fetch_ahead(const Site& site, NodeId input, const Format& format, const StoredAt& column,
                       const StoredAt& row);
void write_fetch_ahead(const Site& site, NodeId input, const Format& format,
                       const Resample& resample);

}  // namespace pixfuse::cuda
