// The pixels of one TIFF directory.
#pragma once

#include <cstdint>
#include <optional>

#include "io/samples.hpp"
#include "io/tiff/file.hpp"
#include "pixfuse/view.hpp"

namespace pixfuse::io {

/// How the current directory stores its image.
struct TiffLayout {
  /// What turns the samples into gray or RGB.
  enum class Colours { as_stored, inverted, palette, indices, inks, lab, by_libtiff };

  /// Throws for a kind that is not supported.
  explicit TiffLayout(TiffFile& file);

  /// Has a page with a palette read as its indices.
  void keep_indices();

  /// Has a gray page read as its values, whatever table it is shown through.
  void keep_values();

  [[nodiscard]] std::int64_t sample_count() const { return format.width * format.height * samples; }
  /// Without compression, for samples of whole bytes.
  [[nodiscard]] std::int64_t page_bytes() const { return sample_count() * (code.bits / 8); }
  /// Of one row of a block.
  [[nodiscard]] std::int64_t block_row_bytes() const {
    return (block_width * (in_planes ? 1 : samples) * code.bits + 7) / 8;
  }

  Format format;    ///< Of the result.
  int samples = 1;  ///< In a stored pixel.
  SampleCode code;
  Colours colours = Colours::as_stored;
  bool has_display_table = false;  ///< Whether its colour map or inversion is not applied.
  bool premultiplied = false;
  bool in_planes = false;
  bool tiled = false;
  std::int64_t block_width = 0;  ///< Of a strip or tile.
  std::int64_t block_height = 0;
  int compression = COMPRESSION_NONE;
  /// Only in a sparse page, which leaves out some blocks: the value of their samples.
  std::optional<float> sparse_value;
};

/// The layout's `sparse_value`: GDAL's value for no data, or else 0.
std::optional<float> find_sparse_value(const TiffFile& file, const TiffLayout& layout,
                                       Source& source);

/// Throws unless a file of this size can hold the page.
void check_tiff_length(const TiffFile& file, const TiffLayout& layout, std::int64_t file_bytes);

/// Fills `samples` with the stored samples: interleaved, packed, and of the type `layout.code`
/// gives.
void read_tiff_samples(TiffFile& file, const TiffLayout& layout, std::byte* samples);

/// Makes gray or RGB with plain alpha. Where their sizes are equal, `samples` are the image's own.
void convert_tiff_colours(const TiffFile& file, const TiffLayout& layout, const std::byte* samples,
                          const View& image);

/// For `Colours::by_libtiff`.
void read_tiff_as_rgb(TiffFile& file, const View& image);

}  // namespace pixfuse::io
