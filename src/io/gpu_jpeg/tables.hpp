#pragma once

#include <cstdint>
#include <span>

#include "cuda/kernels/jpeg_arguments.hpp"
#include "io/jpeg/baseline.hpp"

namespace pixfuse::io {

/// What the JPEG decoder's kernels and the host share.
namespace kernels = cuda::device::jpeg;

/// Fills the kernels' lookup table for codes that libjpeg has accepted.
void fill_table(const HuffmanCodes& codes, std::span<std::uint16_t, kernels::kTableEntries> table);

/// All of a file's record but its addresses, its orientation and its subsequences.
kernels::File record_of(const BaselineJpeg& jpeg);

/// The fewest blocks after which an MCU's tables repeat. If that is less than all, as when the
/// components share their tables, no walk can tell which block it is at.
int period_of(const kernels::File& file);

/// Has walks go round through so many phases.
void set_period(kernels::File& file, int period);

}  // namespace pixfuse::io
