// See kernels/ahead.hpp.
#pragma once

#include "cuda/stages/stage.hpp"
#include "cuda/stages/stretch.hpp"

namespace pixfuse::cuda {

/// For a source that reads one stored pixel for each that it makes.
void write_fetch_ahead(const Site& site, NodeId input, const Format& format, const StoredAt& column,
                       const StoredAt& row);
void write_fetch_ahead(const Site& site, NodeId input, const Format& format,
                       const Resample& resample);

}  // namespace pixfuse::cuda
