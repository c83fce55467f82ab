// Moving rows in bands. A frame may be 1 pixel wide and millions high, so a codec cannot afford a
// call for each row.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "io/samples.hpp"
#include "pixfuse/view.hpp"

namespace pixfuse::io {

/// How many rows of that size make a band: as many as stay in the cache, and at least one.
constexpr std::int64_t rows_in_band(std::int64_t row_bytes, std::int64_t height) {
  return std::min(std::max<std::int64_t>((64 << 10) / row_bytes, 1), height);
}

/// Calls `visit(top, rows)` for each band. The last one may have fewer than `band` rows.
template <class Visit>
void for_each_band(std::int64_t height, std::int64_t band, Visit visit) {
  for (std::int64_t top = 0; top < height; top += band) visit(top, std::min(band, height - top));
}

/// Calls `visit(bytes)` for the page's rows in turn, with a band at a time if they have no gaps.
template <class Visit>
void for_each_span(const ConstView& page, Visit visit) {
  const std::int64_t bytes = page.format().row_bytes();
  const std::int64_t height = page.format().rows();
  for_each_band(
      height, page.pitch() == bytes ? rows_in_band(bytes, height) : 1,
      [&](std::int64_t top, std::int64_t rows) { visit(std::span(page.row(top), rows * bytes)); });
}

/// Below so many columns, starting a loop along a row costs more than the row's own work.
inline constexpr std::int64_t kFewColumns = 16;

/// Calls `visit(x, y)` for each place of a band, column by column if it is narrow.
template <class Visit>
void for_each_place(std::int64_t columns, std::int64_t rows, Visit visit) {
  if (columns < kFewColumns) {
    for (std::int64_t x = 0; x < columns; ++x) {
      for (std::int64_t y = 0; y < rows; ++y) visit(x, y);
    }
    return;
  }
  for (std::int64_t y = 0; y < rows; ++y) {
    for (std::int64_t x = 0; x < columns; ++x) visit(x, y);
  }
}

/// Rows that start `pitch` bytes apart.
template <class Byte>
struct Rows {
  Byte* first;
  std::int64_t pitch;

  Byte* operator[](std::int64_t y) const { return first + y * pitch; }
};
using RowsIn = Rows<const std::byte>;
using RowsOut = Rows<std::byte>;

/// `unpack_samples` for so many rows of `count` samples.
void unpack_rows(RowsIn from, SampleCode code, std::int64_t count, std::int64_t rows, RowsOut to);
/// The reverse, as `pack_samples`.
void pack_rows(RowsIn from, SampleCode code, std::int64_t count, std::int64_t rows, RowsOut to);
/// Packs rows of 0 and 255 at a bit a pixel, the first pixel highest. Bits of `ink` are set.
void pack_bits(RowsIn from, std::byte ink, std::int64_t count, std::int64_t rows, RowsOut to);

}  // namespace pixfuse::io
