// Files of one format that follow each other, as in Motion JPEG or from `ffmpeg -f image2pipe`.
#pragma once

#include <memory>

#include "io/probe.hpp"

namespace pixfuse::io {

/// The format's decoder, or one that gives each file as a page if there are several.
std::unique_ptr<Decoder> open_decoder(Source& source, const Readable& format,
                                      const ReadOptions& options);

}  // namespace pixfuse::io
