// Reading a page from each of many files into a GPU's memory.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "io/gpu_jpeg/decoder.hpp"
#include "pixfuse/io.hpp"

namespace pixfuse::io {

struct PageRead {
  Reader* reader = nullptr;
  /// Of the format that `peek` gives. Once it is filled, it has the page's meaning.
  View into;
  Metadata metadata = {};
  bool is_read = false;
  std::optional<Error> error = {};
};

/// Decodes on the CPU, and copies the page to its place after the work on the stream.
void read_on_host(PageRead& read, Stream stream);

/// Who decodes the files that a GPU does not.
enum class Others : std::uint8_t { host, caller };

/// Baseline JPEGs are decoded on the GPU, and other files on the host meanwhile. A JPEG that the
/// GPU declines goes to libjpeg, which also names what is wrong with it. All is complete on return.
/// Throws only if the GPU fails.
void read_onto_gpu(std::span<PageRead> reads, const GpuDecoding& decoding,
                   Others left_to = Others::host);

}  // namespace pixfuse::io
