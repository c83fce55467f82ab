// The pixels of a PNG that is very narrow and high. libpng calls zlib for each row, which costs
// many times what a few pixels do, so these are inflated and deflated in bands. All other chunks
// stay with libpng.
#pragma once

#include "io/png/chunks.hpp"
#include "io/png/form.hpp"
#include "io/png/session.hpp"

namespace pixfuse::io {

constexpr bool is_narrow_png(const Format& format) {
  return format.width < 8 && format.height >= 256;
}

/// Fills `image` as `png_set_expand` would, or with a palette's indices if it has one channel, from
/// the chunks IDAT that start with `first`. `header` has read the chunks before them. The source is
/// left after them.
void read_narrow_png(const PngSession& header, Source& source, const Chunk& first,
                     const View& image);

/// Writes the chunks IDAT. `level` is zlib's.
void write_narrow_png(const ConstView& image, const PngForm& form, int level, Sink sink);

}  // namespace pixfuse::io
