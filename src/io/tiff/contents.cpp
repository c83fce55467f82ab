#include "io/tiff/contents.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "io/probe.hpp"
#include "io/tiff/page.hpp"

namespace pixfuse::io {
namespace {

bool is_auxiliary(const TiffFile& file) {
  return (file.tag<std::uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) !=
         0;
}

/// Most raw formats are TIFF files that start with a preview, which must not pass for the photo.
bool is_camera_raw(const TiffFile& file) {
  std::uint16_t count = 0;
  std::uint64_t* offsets = nullptr;
  return file.tag<std::uint8_t*>(TIFFTAG_DNGVERSION) != nullptr ||
         (is_auxiliary(file) && TIFFGetField(file.get(), TIFFTAG_SUBIFD, &count, &offsets) != 0);
}

/// MetaMorph's STK has one directory for all planes, and a tag with an entry for each. Else 0.
std::int64_t metamorph_planes(const DirectoryChain& chain) {
  constexpr int kPlanesTag = 33'629;
  return find_field(chain.fields(0), kPlanesTag).value_or(TagField()).count;
}

/// The bytes from `start` up to the directory or one of its values, if any of those comes later.
std::optional<std::int64_t> room_before_tags(const DirectoryChain& chain, std::int64_t directory,
                                             std::int64_t start) {
  std::optional<std::int64_t> room;
  for (const TagField& field : chain.fields(directory)) {
    for (const std::int64_t at : {field.entry_at, field.value_at}) {
      if (at > start && chain.reader().holds(field))
        room = std::min(room.value_or(at - start), at - start);
    }
  }
  return room;
}

}  // namespace

TiffContents::TiffContents(TiffFile& file, Source& source) : chain_(source) {
  if (is_camera_raw(file)) fail_foreign("camera raw");
  do {
    chain_.add(TIFFCurrentDirOffset(file.get()), is_auxiliary(file));
  } while (file.next_directory());
  description_ = read_description(chain_, source.name());
  Stack& first = description_.series.front().stack;
  if (first.pages() == 1) first.planes = std::max<std::int64_t>(metamorph_planes(chain_), 1);
  for (TiffSeries& series : description_.series) {
    if (series.is_one_run()) settle_run(file, source, series);
  }
  list_series();
}

/// Either the other pages follow the first one's pixels, or the file was cut short, or it is a page
/// that a tool such as tiffsplit has taken out of its stack, along with the description.
void TiffContents::settle_run(TiffFile& file, Source& source, TiffSeries& series) {
  constexpr std::int64_t kLongestPadding = 16;
  const std::int64_t directory = series.directories.front();
  file.go_to_directory(chain_.offset(directory));
  const TiffLayout layout(file);
  check_tiff_length(file, layout, source.size());
  const bool can_run = layout.compression == COMPRESSION_NONE && !layout.tiled &&
                       layout.code.bits % 8 == 0 &&
                       layout.colours != TiffLayout::Colours::by_libtiff;
  const auto start = static_cast<std::int64_t>(TIFFGetStrileOffset(file.get(), 0));
  const std::optional<std::int64_t> before_tags = room_before_tags(chain_, directory, start);
  const std::int64_t room = before_tags.value_or(source.size() - start);
  const std::int64_t page_bytes = can_run ? layout.page_bytes() : room;
  Stack& stack = series.stack;
  const bool has_room = can_run && room / page_bytes >= stack.pages();
  if (has_room && !layout.in_planes) {
    end_of_runs_ = std::max(end_of_runs_, start + stack.pages() * page_bytes);
    return;
  }
  if (!has_room && room >= page_bytes + std::min(page_bytes, kLongestPadding) && !before_tags)
    fail_truncated();
  if (has_room || metamorph_planes(chain_) > 1)
    fail(Category::file, "cannot decode the TIFF: it announces ", stack.pages(),
         " pages, but has one");
  description_.notes.push_back(
      concat("it is one page of a stack of ", stack.pages(), ", and only that page is read"));
  stack.planes = stack.channels = stack.times = 1;
  stack.channel_list.clear();
  stack.axes.clear();
}

void TiffContents::list_series() {
  std::vector<std::int64_t> starts{chain_.size()};
  for (const TiffSeries& series : description_.series) starts.push_back(series.directory_for(0));
  std::ranges::sort(starts);
  std::int64_t pages = 0;
  for (const TiffSeries& series : description_.series) {
    const std::int64_t end = *std::next(std::ranges::lower_bound(starts, series.directory_for(0)));
    series_.push_back({series.stack, pages, pyramids_.emplace_back(chain_, series, end).sizes()});
    pages += series.stack.pages();
  }
}

std::size_t TiffContents::series_of(std::int64_t page) const {
  return std::ranges::upper_bound(series_, page, {}, &Series::first_page) - series_.begin() - 1;
}

bool is_surely_one_page(Source& source) {
  DirectoryChain chain(source);
  const TagReader& reader = chain.reader();
  const std::int64_t first = reader.first_directory();
  chain.add(first, false);
  const std::vector<TagField> fields = chain.fields(0);
  const bool has_next =
      reader.number_at(reader.link_at(first, fields.size()), reader.style().offset_bytes()) != 0;
  // OME-XML can announce planes that the file lacks.
  if (has_next || author_of(chain.stack_description(0)) == Description::Author::ome) return false;
  // Pages without a directory of their own are never compressed, and need room.
  if (chain.number(fields, TIFFTAG_COMPRESSION, COMPRESSION_NONE) != COMPRESSION_NONE) return true;
  const auto [size, samples, in_planes] = chain.shape(fields);
  double page_bytes = 1.0 / 8;
  for (const std::int64_t factor :
       {size.width, size.height, samples, chain.number(fields, TIFFTAG_BITSPERSAMPLE, 1)})
    page_bytes *= static_cast<double>(factor);
  return static_cast<double>(source.size()) < 2 * page_bytes;
}

}  // namespace pixfuse::io
