// What a file format provides, and the checks that all of them share. To add a format, write its
// file, declare it here, and list it in io.cpp.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "io/stream.hpp"
#include "pixfuse/io.hpp"

namespace pixfuse::io {

struct Codec {
  struct Writer {
    std::string_view extension;
    /// The image is in host memory, and has passed `check_samples`.
    void (*encode)(const ConstView& image, Sink& sink);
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

/// Refuses, by name, samples that the codecs would misread or miswrite. A decoder describes its
/// file truthfully, and leaves the refusal to this.
void check_samples(const Format& format);

/// Throws unless the frames that a header claims are possible, supported and within the limits.
void check_header(const Format& format, const ReadOptions& options);

/// Throws unless the image is a single gray or RGB frame, which is all that `container` holds.
void check_picture(const ConstView& image, std::string_view container);

}  // namespace pixfuse::io
