// Joining the walks of a scan's subsequences into the one path that a serial decoder would take.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "cuda/kernels/jpeg_huffman.hpp"
#include "io/gpu_jpeg/tables.hpp"

namespace pixfuse::io {

/// A walk is true if it starts where the true one before it ends. The host walks each other
/// subsequence itself, many times faster than one thread of a GPU would.
///
/// Fills `placed`, so that each of the picture's blocks is in just one. Returns how many walks it
/// replaced, or nothing if a restart interval has too few blocks.
std::optional<std::int64_t> join_walks(const BaselineJpeg& jpeg, const kernels::Walker& walker,
                                       std::span<const std::uint32_t> cuts,
                                       std::span<const kernels::Walk> walks,
                                       std::span<kernels::PlacedWalk> placed);

}  // namespace pixfuse::io
