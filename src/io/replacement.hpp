// Writing a file again, with all that it holds besides its pixels.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "pixfuse/io.hpp"
#include "pixfuse/pipeline.hpp"

namespace pixfuse::io {

/// What the reader's file holds that its replacement would not, as in "a video after the picture".
/// The reader was opened with `keep_all`, and is left at its first page. No step is run.
std::vector<std::string> losses_in_place(Reader& reader, const Pipeline& pipeline,
                                         const Options& options, const WriteOptions& saving);

/// The same JPEG, not compressed again, with only the metadata that reading with these options
/// gives. It keeps its orientation.
std::vector<std::byte> copy_jpeg(std::span<const std::byte> file, const ReadOptions& options);

}  // namespace pixfuse::io
