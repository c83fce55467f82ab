#include "io/tiff/pyramid.hpp"

#include <tiff.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/fail.hpp"

namespace pixfuse::io {
namespace {

/// Its size, if it shows the same picture smaller. A slide's label has another shape.
std::optional<Size> size_as_level(const DirectoryChain& chain, std::span<const TagField> fields,
                                  const PageShape& full) {
  const PageShape shape = chain.shape(fields);
  const auto [width, height] = shape.size;
  if ((chain.number(fields, TIFFTAG_SUBFILETYPE) & FILETYPE_MASK) != 0 ||
      shape.samples != full.samples || width < 1 || height < 1 || width > full.size.width ||
      height > full.size.height || shape.size == full.size) {
    return std::nullopt;
  }
  // Each side may have been rounded by a pixel or two, on the way down.
  const auto across = static_cast<double>(full.size.width);
  const auto down = static_cast<double>(full.size.height);
  const double skew = static_cast<double>(width) / across - static_cast<double>(height) / down;
  return std::abs(skew) <= 2 / across + 2 / down ? std::optional(shape.size) : std::nullopt;
}

}  // namespace

Pyramid::Pyramid(const DirectoryChain& chain, const TiffSeries& series, std::int64_t end) {
  constexpr std::int64_t kMostLevels = 64;
  constexpr std::int64_t kFirstTags = 32;  // tags are sorted, and those of the shape come early
  if (series.is_one_run()) return;
  const std::int64_t first = series.directory_for(0);
  const std::vector<TagField> fields = chain.fields(first);
  const PageShape full = chain.shape(fields);
  const TagField below = find_field(fields, TIFFTAG_SUBIFD).value_or(TagField());
  for (std::int64_t i = 0; i < std::min(below.count, kMostLevels); ++i) {
    const auto size = size_as_level(
        chain, chain.reader().fields(chain.reader().number(below, i), kFirstTags), full);
    if (size) levels_.push_back({*size, i, {}});
  }
  // Each page may be followed by its levels, or each level by the next. Their order is the pages'.
  std::map<std::pair<std::int64_t, std::int64_t>, std::vector<std::int64_t>> by_size;
  for (std::int64_t i = first + 1; i < end && below.count == 0; ++i) {
    const auto size =
        chain.is_auxiliary(i) ? size_as_level(chain, chain.fields(i), full) : std::nullopt;
    if (size) by_size[{size->width, size->height}].push_back(i);
  }
  for (auto& [size, directories] : by_size) {
    if (std::ssize(directories) == series.stack.pages())
      levels_.push_back({{size.first, size.second}, 0, std::move(directories)});
  }
  std::ranges::stable_sort(levels_, std::greater(), [](const Level& level) {
    return std::pair(level.size.width, level.size.height);
  });
}

std::vector<Size> Pyramid::sizes() const {
  std::vector<Size> sizes(levels_.size());
  std::ranges::transform(levels_, sizes.begin(), &Level::size);
  return sizes;
}

std::uint64_t Pyramid::offset_of(const DirectoryChain& chain, const TiffSeries& series,
                                 std::int64_t page, std::int64_t level) const {
  const Level& found = levels_[level - 1];
  if (!found.directories.empty()) return chain.offset(found.directories[page]);
  const auto below = find_field(chain.fields(series.directory_for(page)), TIFFTAG_SUBIFD);
  const std::int64_t offset = below ? chain.reader().number(*below, found.place_below) : 0;
  if (offset == 0) fail(Category::file, "page ", page, " lacks level ", level, " of the pyramid");
  return offset;
}

}  // namespace pixfuse::io
