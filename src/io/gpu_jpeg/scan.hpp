// A scan's coded data, as the kernels read it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "io/jpeg/baseline.hpp"
#include "io/window.hpp"

namespace pixfuse::io {

/// The room that the scan of a file of this size may need, without its padding.
std::int64_t most_scan_bytes(const BaselineJpeg& jpeg, std::int64_t file_bytes);

/// Copies the scan without its stuffed zeros and markers, and gives the byte where each restart
/// interval ends. It gives none unless the scan fits, has just the right markers, and ends the
/// picture.
std::vector<std::uint32_t> unstuff_scan(const BaselineJpeg& jpeg, Window& file,
                                        std::span<std::byte> into);

/// Cuts each interval into subsequences, as `File::cuts` lists them.
std::vector<std::uint32_t> cut_scan(const BaselineJpeg& jpeg,
                                    std::span<const std::uint32_t> interval_ends);

}  // namespace pixfuse::io
