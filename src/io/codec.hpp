// What a file format provides, and the checks that all of them share. To add a format, write its
// file, declare it here, and list it in io.cpp.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "io/stream.hpp"
#include "pixfuse/io.hpp"

namespace pixfuse::io {

static_assert(std::endian::native == std::endian::little, "the codecs swap bytes on this basis");

struct Codec {
  struct Writer {
    std::string_view extension;
    /// The image is in host memory, and is not BGR.
    void (*encode)(const ConstView& image, const WriteOptions& options, Sink& sink);
  };

  std::string_view name;
  std::vector<std::string_view> signatures;  ///< A file starts with one of these.
  Image (*decode)(Source& source, const ReadOptions& options);
  std::vector<Writer> writers;
};

Codec jpeg_codec();
Codec png_codec();
Codec pnm_codec();
Codec npy_codec();

/// Throws unless the frames that a header claims are possible, and within the limits.
void check_header(const Format& format, const ReadOptions& options);

/// A format that holds one interleaved frame, gray or RGB.
struct Picture {
  std::string_view name;
  bool holds_u16 = false;
  bool holds_alpha = false;
};

/// Throws unless the format holds the image, naming the step that would make it fit.
void check_picture(const ConstView& image, const Picture& container);

/// Takes samples between big-endian and the machine's byte order.
void swap_bytes(std::span<std::byte> bytes, int sample_size);

}  // namespace pixfuse::io
