// How a page is stored in a TIFF: its samples, its strips or tiles, and their compression.
#pragma once

#include <optional>
#include <vector>

#include "io/jpeg/coding.hpp"
#include "io/palette.hpp"
#include "io/samples.hpp"
#include "io/tiff/directory.hpp"
#include "io/tiff/page.hpp"

namespace pixfuse::io {

/// Notes in `native` how the file's current directory is stored, for `TiffForm` to follow.
void record_tiff_form(const TiffFile& file, const TiffLayout& layout, Window& bytes,
                      Native& native);

struct TiffForm {
  /// It follows the source's, if `native` has that, as far as the page and the options allow.
  TiffForm(const ConstView& page, const WriteOptions& options, const Native& native,
           bool wants_planes, Remarks& remarks);

  /// Adds the tags that describe it, apart from the places and sizes of the blocks.
  void add_tags(TiffDirectory& tags) const;

  [[nodiscard]] int planes() const { return in_planes ? samples : 1; }
  [[nodiscard]] int samples_in_block() const { return in_planes ? 1 : samples; }

  Format format;
  int samples;  ///< In a stored pixel.
  SampleCode code;
  bool states_kind = false;  ///< Even if that is the default.
  int photometric = PHOTOMETRIC_MINISBLACK;
  /// What the tag says in its place, where that is only for display: the samples do not follow it.
  std::optional<int> shown_as;
  std::vector<int> extras;
  std::optional<Indexed> indexed;
  std::string colour_map;  ///< The tag's value.

  bool in_planes = false;
  bool tiled = false;
  std::int64_t block_width;
  std::int64_t block_height;  ///< A strip's may be more than the page's.

  int compression;
  int predictor = 0;  ///< Here and in the next, 0 leaves the tag out.
  int fill_order = 0;
  std::optional<std::uint32_t> fax_options;
  std::optional<JpegCoding> jpeg;

  /// Whether the samples and the compression are the source's, so that tags about them still hold.
  bool is_as_before = false;
  /// Whether the source's value for no data would now mark samples that are not missing.
  bool drops_no_data = false;

 private:
  void suit_imagej();
  void follow_samples(const ConstView& page, const Native& native, Remarks& remarks);
  void follow_palette(const ConstView& page, const Native& native, Remarks& remarks);
  void follow_compression(const Native& native, Remarks& remarks);
  void follow_blocks(const Native& native);
};

}  // namespace pixfuse::io
