#pragma once

#include <memory>

#include "io/codec.hpp"

namespace pixfuse::io {

/// Reads a PNG's ordinary image, whether or not the file has an animation too.
std::unique_ptr<Decoder> still_png_decoder(Source& source, Palette palette);

/// Reads the frames of an animated PNG, each laid over the ones before as a viewer shows it.
std::unique_ptr<Decoder> animated_png_decoder(Source& source, Palette palette);

template <class... Parts>
[[noreturn]] void fail_png(const Parts&... cause) {
  fail(Category::file, "cannot decode the PNG: ", cause...);
}

}  // namespace pixfuse::io
