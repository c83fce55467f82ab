// A few frames from each of many clips, as a model takes them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <variant>
#include <vector>

#include "pixfuse/image.hpp"
#include "pixfuse/memory.hpp"
#include "pixfuse/pipeline.hpp"

namespace pixfuse {

/// A clip's path, or its bytes.
using ClipFile = std::variant<std::filesystem::path, std::span<const std::byte>>;

/// Give one of `count` and `fps`.
struct ClipOptions {
  /// Of n frames, the ith that is taken is `floor((i + 0.5) * n / count)`. A short clip repeats
  /// some.
  std::int64_t count = 0;
  /// Takes the frames that are on show at 0, `1 / fps`, `2 / fps` and so on, until the clip ends.
  double fps = 0;
  Pipeline pipeline = {};  ///< Runs on each frame, on the CPU, as soon as it is decoded.
  bool orient = true;
  int threads = 0;  ///< The most to use; 0 means all.
  std::int64_t max_pixels = kDefaultMaxPixels;
  /// For all results, and the decoders that work at once.
  std::int64_t max_memory = kUnlimitedMemory;
};

/// Reads the files in parallel, by seeking. If all give as many frames of one format, those are the
/// frames of a single image, clip after clip; otherwise there is an image for each file. Throws the
/// error of the first file that fails.
std::vector<Image> read_clips(const std::vector<ClipFile>& files, const ClipOptions& options);

}  // namespace pixfuse
