#include "cuda/stages/ahead.hpp"

#include <algorithm>
#include <utility>

#include "core/numbers.hpp"

namespace pixfuse::cuda {
namespace {

/// Shorter rows are not worth a request each.
constexpr std::int64_t kFewestBytes = 128;
/// One request holds no more.
constexpr std::int64_t kMostBytes = (1 << 20) - device::kChunkBytes;

/// The places that blocks with these origins need, within an image of this size.
std::pair<std::int64_t, std::int64_t> needed_by(const std::vector<int>& origins, int begin, int end,
                                                std::int64_t size) {
  const auto [least, greatest] = std::ranges::minmax(origins);
  return {std::max(least + begin, 0), std::min(std::int64_t{greatest} + end, size)};
}

Stretch stretch_read(const std::vector<int>& origins, int begin, int end, std::int64_t size,
                     const StoredAt& stored_at) {
  const auto [from, to] = needed_by(origins, begin, end, size);
  return longest_stretch(from, to, stored_at);
}

/// Nothing if the filter passes over some of the samples.
Stretch stretch_under(const std::vector<int>& origins, int begin, int end, const AxisFilter& filter,
                      Type type) {
  if (!filter.antialias && filter.source > 2 * filter.size) return {};
  const auto [from, to] = needed_by(origins, begin, end, filter.size);
  const std::int64_t first = footprint(filter, from, type).first;
  const Footprint last = footprint(filter, to - 1, type);
  const std::int64_t count = last.first + std::ssize(last.weights) - first;
  return {count, 0, count, first};
}

Stretch reversed(const Stretch& stretch) {
  return {stretch.places, stretch.places - stretch.first_place - stretch.count, stretch.count,
          stretch.first + stretch.step * (stretch.count - 1), -stretch.step};
}

/// All zeros, which ask for nothing, where a row of blocks is too large to wait in the cache.
device::AheadData plan_ahead(const Site& site, int pixel_bytes, const Stretch& columns,
                             const Stretch& rows) {
  const std::int64_t bytes = columns.count * pixel_bytes;
  const std::int64_t across = std::ssize(site.domain.lefts);
  const std::int64_t down = std::ssize(site.domain.tops);
  const std::int64_t block_row_bytes = bytes * ceil_div(rows.places, down);
  if (bytes < kFewestBytes || bytes > kMostBytes || rows.count < 2 ||
      block_row_bytes > site.bytes_ahead || !std::in_range<int>(across * down)) {
    return {};
  }
  const std::int64_t blocks = across * down;
  const std::int64_t lead = across + site.bytes_ahead * across / block_row_bytes;
  const auto word = [](std::int64_t value) { return static_cast<device::u32>(value); };
  return {.places_per_block = static_cast<device::u64>(ceil_div(rows.places << 32, blocks)),
          .blocks = word(blocks),
          .lead_blocks = word(lead % blocks),
          .lead_frames = word(lead / blocks),
          .first_place = word(rows.first_place),
          .rows = word(rows.count),
          .first_row = word(rows.first),
          .row_step = word(rows.step),
          .first_byte = word(std::min(columns.first, reversed(columns).first) * pixel_bytes),
          .bytes = word(bytes)};
}

void write(const Site& site, NodeId input, const Format& format, const Stretch& columns,
           const Stretch& rows) {
  // A flip later in the pass sends the blocks up the image.
  const bool upwards = site.domain.tops.front() > site.domain.tops.back();
  KernelWriter& kernel = site.kernel;
  kernel.include("ahead.hpp");
  kernel.run(kernel.argument(
                 instance("FetchAhead", kernel.slot_of(input)),
                 plan_ahead(site, format.pixel_bytes(), columns, upwards ? reversed(rows) : rows)),
             site.block);
}

}  // namespace

void write_fetch_ahead(const Site& site, NodeId input, const Format& format, const StoredAt& column,
                       const StoredAt& row) {
  if (site.bytes_ahead == 0) return;
  const auto& [width, height, lefts, tops, idle_rows] = site.domain;
  write(site, input, format,
        stretch_read(lefts, site.needed.left, site.needed.right, width, column),
        stretch_read(tops, site.needed.top, site.needed.bottom, height, row));
}

void write_fetch_ahead(const Site& site, NodeId input, const Format& format,
                       const Resample& resample) {
  if (site.bytes_ahead == 0) return;
  const Region& needed = site.needed;
  const Stretch columns =
      stretch_under(site.domain.lefts, needed.left, needed.right, resample.x, format.type);
  Stretch rows =
      stretch_under(site.domain.tops, needed.top, needed.bottom, resample.y, format.type);
  if (!format.planar) return write(site, input, format, columns, rows);
  for (int plane = 0; plane < format.channels; ++plane, rows.first += format.height)
    write(site, input, {format.width, format.height, 1, format.type}, columns, rows);
}

}  // namespace pixfuse::cuda
