#include "io/tiff/survey.hpp"

#include <tiff.h>

#include "core/fail.hpp"
#include "io/text.hpp"
#include "io/tiff/tag_reader.hpp"

namespace pixfuse::io {
namespace {

/// tifffile follows each directory with a few numbers, though it refers to the first one's.
constexpr std::int64_t kLongestLeftover = 64;

/// Finds the end of all that some directories refer to.
class TiffExtent {
 public:
  /// The TIFF begins at `base`. Its tags may overlap, so measuring stops once they add up to
  /// `budget` bytes more than it has.
  TiffExtent(Window& file, std::int64_t base, std::int64_t budget)
      : reader_(file, base), base_(base), end_(base), budget_(budget) {}

  [[nodiscard]] std::int64_t end() const { return end_; }
  [[nodiscard]] bool is_exhausted() const {
    return spent_ > budget_ + std::min(end_, reader_.file().size()) - base_;
  }

  /// Returns the directory's fields.
  std::vector<TagField> measure(std::int64_t directory, int depth = 0) {
    constexpr int kMostDepth = 3;
    std::vector<TagField> fields = reader_.fields(directory);
    const std::int64_t table_end =
        reader_.link_at(directory, fields.size()) + reader_.style().offset_bytes();
    end_ = std::max(end_, table_end);
    spent_ += table_end - directory;
    for (const TagField& field : fields) {
      if (is_exhausted()) return fields;
      if (!reader_.holds(field)) continue;
      end_ = std::max(end_, field.end());
      if (field.tag != TIFFTAG_ICCPROFILE) spent_ += field.bytes();  // pages often share a profile
      if (field.is_directory() && depth < kMostDepth && reader_.number(field) != 0)
        measure(base_ + reader_.number(field), depth + 1);
    }
    measure_blocks(fields, TIFFTAG_STRIPOFFSETS, TIFFTAG_STRIPBYTECOUNTS);
    measure_blocks(fields, TIFFTAG_TILEOFFSETS, TIFFTAG_TILEBYTECOUNTS);
    measure_blocks(fields, TIFFTAG_JPEGIFOFFSET, TIFFTAG_JPEGIFBYTECOUNT);
    return fields;
  }

 private:
  void measure_blocks(std::span<const TagField> fields, int offsets_tag, int sizes_tag) {
    const std::optional<TagField> offsets = find_field(fields, offsets_tag);
    const std::optional<TagField> sizes = find_field(fields, sizes_tag);
    if (!offsets || !reader_.holds(*offsets) || offsets->bytes() == 0) return;
    std::pair<std::int64_t, std::int64_t> last{0, 0};  // its offset and its index
    for (std::int64_t i = 0; i < offsets->count; ++i)
      last = std::max(last, {reader_.number(*offsets, i), i});
    const std::int64_t size = sizes ? reader_.number(*sizes, last.second) : 0;
    end_ = std::max(end_, size == 0 ? reader_.file().size() : base_ + last.first + size);
  }

  TagReader reader_;
  std::int64_t base_;
  std::int64_t end_;
  std::int64_t budget_;
  std::int64_t spent_ = 0;
};

class TiffSurvey {
 public:
  TiffSurvey(Window& file, Native& native)
      : extent(file, 0, 16 * file.size() + (std::int64_t{64} << 20)),
        reader_(file),
        native_(native) {}

  void add_page(std::int64_t directory) {
    ++pages_;
    const std::vector<TagField> fields = measure(directory);
    page_width_ = number(fields, TIFFTAG_IMAGEWIDTH);
    const std::optional<TagField> below = find_field(fields, TIFFTAG_SUBIFD);
    for (std::int64_t i = 0; below && reader_.holds(*below) && i < below->count; ++i)
      add_auxiliary(reader_.number(*below, i));
  }

  /// A thumbnail is small, is the only one of its page, and is neither tiled nor half of the page.
  void add_auxiliary(std::int64_t directory) {
    constexpr std::int64_t kLargestThumbnail = 512;
    const std::vector<TagField> fields = measure(directory);
    const std::int64_t kind = number(fields, TIFFTAG_SUBFILETYPE);
    const std::int64_t width = number(fields, TIFFTAG_IMAGEWIDTH);
    if ((kind & FILETYPE_MASK) != 0) return native_.lose("a mask");
    if ((kind & FILETYPE_REDUCEDIMAGE) == 0) return native_.lose("pictures below a page (SubIFDs)");
    const bool is_level =
        find_field(fields, TIFFTAG_TILEWIDTH) || std::abs(2 * width - page_width_) <= 1;
    const bool has_next = reader_.number_at(reader_.link_at(directory, fields.size()),
                                            reader_.style().offset_bytes()) != 0;
    if (is_level || ++thumbnails_ > pages_ || (has_next && !in_chain) ||
        std::max(width, number(fields, TIFFTAG_IMAGELENGTH)) > kLargestThumbnail) {
      native_.lose("the smaller levels of a pyramid");
    }
  }

  TiffExtent extent;
  bool in_chain = false;  ///< Whether the auxiliary directories that come next are the file's own.

 private:
  [[nodiscard]] std::int64_t number(std::span<const TagField> fields, int tag) const {
    const std::optional<TagField> field = find_field(fields, tag);
    return field ? reader_.number(*field) : 0;
  }

  std::vector<TagField> measure(std::int64_t directory) {
    std::vector<TagField> fields = extent.measure(directory);
    if (extent.is_exhausted())
      fail(Category::limit, "the TIFF's tags overlap, and are far larger than the file");
    return fields;
  }

  TagReader reader_;
  Native& native_;
  std::int64_t pages_ = 0;
  std::int64_t page_width_ = 0;
  std::int64_t thumbnails_ = 0;
};

}  // namespace

std::optional<std::int64_t> end_of_tiff(Window& file, std::int64_t start,
                                        std::span<const std::uint64_t> others) {
  constexpr int kMostFollowed = 4;  // a page, with its thumbnails and masks
  const TagReader reader(file, start);
  // Only the first file may take a budget that grows with all, or a row of them would be quadratic.
  TiffExtent extent(file, start, start == 0 ? 8 * file.size() : 64 << 10);
  std::int64_t directory = reader.first_directory();
  for (int i = 0; i < kMostFollowed && directory != start; ++i) {
    const std::int64_t link = reader.link_at(directory, extent.measure(directory).size());
    directory = start + reader.number_at(link, reader.style().offset_bytes());
  }
  for (const std::uint64_t other : others) extent.measure(static_cast<std::int64_t>(other));
  if (extent.is_exhausted()) return std::nullopt;
  const std::string signature(file.at(start, 4));
  const std::size_t leftover = file.at(extent.end(), kLongestLeftover + 4).find(signature);
  const bool has_leftover = !others.empty() && leftover != std::string_view::npos;
  return extent.end() + (has_leftover ? static_cast<std::int64_t>(leftover) : 0);
}

std::vector<std::string> survey_tiff(Window& file, const TiffContents& contents) {
  const DirectoryChain& chain = contents.chain();
  Native native;
  std::vector<bool> is_page(chain.size());
  for (const TiffSeries& series : contents.description().series) {
    for (const std::int64_t index : series.directories) {
      if (index == kMissingPage) continue;
      if (is_page[index]) native.lose("the sharing of a page between planes");
      is_page[index] = true;
    }
  }
  // OME-XML counts directories, and those that are not written again would shift the count.
  if (contents.description().author == Description::Author::ome &&
      !std::is_sorted(is_page.rbegin(), is_page.rend()))
    native.lose("the thumbnails among its pages");
  TiffSurvey survey(file, native);
  for (const bool in_chain : {false, true}) {
    survey.in_chain = in_chain;
    for (std::int64_t i = 0; i < chain.size(); ++i) {
      const auto offset = static_cast<std::int64_t>(chain.offset(i));
      if (is_page[i] && !in_chain) survey.add_page(offset);
      if (!is_page[i] && in_chain) survey.add_auxiliary(offset);
    }
  }
  const std::int64_t end =
      std::min(std::max(survey.extent.end(), contents.end_of_runs()), file.size());
  const bool is_leftover =
      std::count(is_page.begin(), is_page.end(), true) > 1 &&
      file.size() - end <= kLongestLeftover &&
      std::ranges::any_of(file.at(end, kLongestLeftover), [](unsigned char c) { return c < '\t'; });
  if (!is_leftover) native.lose_trailer(file, end);
  return std::move(native.losses);
}

}  // namespace pixfuse::io
