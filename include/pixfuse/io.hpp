#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pixfuse/format.hpp"
#include "pixfuse/image.hpp"
#include "pixfuse/view.hpp"

namespace pixfuse {

/// The axes of an array: frames (N), channels, height and width.
enum class ArrayLayout {
  automatic,  ///< (H, W), (H, W, C) or (N, H, W, C), by the number of axes.
  nhw,
  chw,
  nchw,
};

struct ReadOptions {
  std::int64_t max_pixels = kDefaultMaxPixels;  ///< In a frame; checked before allocating.
  ArrayLayout layout = ArrayLayout::automatic;  ///< Of an NPY file; other formats state their own.
};

struct WriteOptions {
  /// Of an NPY file. By default it has the fewest axes that hold the image, which for a planar one
  /// are (C, H, W) or (N, C, H, W).
  ArrayLayout layout = ArrayLayout::automatic;
};

/// Reads a JPEG, PNG, PNM or NPY file, known by its content, into host memory.
Image read(const std::filesystem::path& path, const ReadOptions& options = {});

/// As `read`, from the bytes of a file.
Image decode(std::span<const std::byte> bytes, const ReadOptions& options = {});

/// Writes the format that the extension names. The file appears whole, or not at all. A full disk
/// is an error of category `limit`.
void write(const std::filesystem::path& path, const ConstView& image,
           const WriteOptions& options = {});

/// The bytes that `write` would put in a file with this extension, such as `png`.
std::vector<std::byte> encode(const ConstView& image, std::string_view extension,
                              const WriteOptions& options = {});

/// The extensions that `write` and `encode` take, in lower case and with no dot.
std::vector<std::string> writable_extensions();

}  // namespace pixfuse
