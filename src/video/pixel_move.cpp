#include "video/pixel_move.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <tuple>
#include <utility>

namespace pixfuse::video {

std::optional<PixelMove> PixelMove::of(const Transform& transform, const PictureFormat& source,
                                       const PictureFormat& target) {
  std::array<std::int64_t, 9> m{};
  for (std::size_t i = 0; i < m.size(); ++i) {
    const double whole = std::round(transform[i]);
    if (!(std::abs(transform[i] - whole) < 1e-6 && std::abs(whole) < 1e9)) return std::nullopt;
    m[i] = static_cast<std::int64_t>(whole);
  }
  PixelMove move;
  move.source_ = source;
  move.transposes_ = m[0] == 0;
  // From here on, m[0] and m[4] are the steps along the target's own axes.
  if (move.transposes_) {
    std::swap(m[0], m[1]);
    std::swap(m[3], m[4]);
  }
  if (std::abs(m[0] * m[4]) != 1 || m[1] != 0 || m[3] != 0 || m[6] != 0 || m[7] != 0 || m[8] != 1)
    return std::nullopt;

  // The target's line `step * i + offset` is the source's line `i`. Gives the first line that is
  // covered, and how many are.
  const auto fill = [](Lines& lines, std::int64_t count, std::int64_t step, std::int64_t offset,
                       std::int64_t source_count) {
    for (std::int64_t line = 0; line < count; ++line) {
      const std::int64_t i = (line - offset) * step;
      lines.push_back(i >= 0 && i < source_count ? i : kOutside);
    }
    const auto is_inside = [](std::int64_t i) { return i != kOutside; };
    return std::pair(std::ranges::find_if(lines, is_inside) - lines.begin(),
                     std::ranges::count_if(lines, is_inside));
  };
  Region& covered = move.covered_;
  std::tie(covered.x, covered.width) = fill(move.luma_.columns, target.width, m[0], m[2],
                                            move.transposes_ ? source.height : source.width);
  std::tie(covered.y, covered.height) = fill(move.luma_.rows, target.height, m[4], m[5],
                                             move.transposes_ ? source.width : source.height);
  if (covered.width == 0 || covered.height == 0) return std::nullopt;
  return move;
}

std::optional<PixelMove::Table> PixelMove::chroma_table(const PictureFormat& target) const {
  const auto chroma_line = [](const PictureFormat& format, bool is_row, std::int64_t line) {
    if (line == kOutside) return kOutside;
    return is_row ? format.chroma_row(line) : line >> format.shift_x;
  };
  const auto subsample = [&](const Lines& luma, bool are_rows, Lines& chroma) {
    constexpr std::int64_t kNotYet = -2;
    chroma.assign(are_rows ? target.rows(1) : target.columns(1), kNotYet);
    for (std::int64_t line = 0; line < std::ssize(luma); ++line) {
      const std::int64_t from = chroma_line(source_, are_rows != transposes_, luma[line]);
      const std::int64_t before = std::exchange(chroma[chroma_line(target, are_rows, line)], from);
      if (before != kNotYet && before != from) return false;
    }
    return true;
  };
  Table table;
  if (!subsample(luma_.columns, false, table.columns) || !subsample(luma_.rows, true, table.rows))
    return std::nullopt;
  return table;
}

bool PixelMove::keeps_chroma(const PictureFormat& target) const {
  return target.planes() == 1 || chroma_table(target).has_value();
}

void PixelMove::apply(const Picture& source, const Picture& target) const {
  const auto gather = [&]<class Sample>(Sample, int plane, const Table& table) {
    constexpr std::int64_t kSize = sizeof(Sample);
    const std::int64_t across = transposes_ ? source.pitches[plane] : kSize;
    const std::int64_t down = transposes_ ? kSize : source.pitches[plane];
    const std::int64_t* columns = table.columns.data();
    const std::int64_t width = std::ssize(table.columns);
    for (std::int64_t y = 0; y < std::ssize(table.rows); ++y) {
      if (table.rows[y] == kOutside) continue;
      const std::byte* from = source.planes[plane] + table.rows[y] * down;
      std::byte* to = target.row(plane, y);
      for (std::int64_t x = 0; x < width; ++x) {
        if (columns[x] != kOutside) std::memcpy(to + x * kSize, from + columns[x] * across, kSize);
      }
    }
  };
  const std::optional<Table> chroma = chroma_table(target.format);
  for (int plane = 0; plane < target.format.planes(); ++plane) {
    const Table& table = plane == 0 ? luma_ : chroma.value();
    source_.bits > 8 ? gather(std::uint16_t{}, plane, table) : gather(std::uint8_t{}, plane, table);
  }
}

}  // namespace pixfuse::video
