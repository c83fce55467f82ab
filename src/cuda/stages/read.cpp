#include "cuda/stages/read.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

#include "core/numbers.hpp"
#include "cuda/stages/ahead.hpp"
#include "cuda/stages/stretch.hpp"

namespace pixfuse::cuda {
namespace {

using device::kChunkBytes;
using device::kSkip;

constexpr double kCostOfChunk = 12;
constexpr double kCostOfByteInCache = 0.1 / device::kWarps;

}  // namespace

ReadStage::ReadStage(NodeId id, const Format& stored, int words_in_flight)
    : id_(id),
      stored_(stored),
      format_(stored),
      words_in_flight_(words_in_flight),
      addressing_(stored) {}

bool ReadStage::take_point(const Node& point) {
  const auto* compare = point.as<Compare>();
  if (compare != nullptr && !compare->knows_level() && addressing_.map_count() > 0) return false;
  addressing_.carry_fills(point.primitive);
  format_ = point.format;
  return true;
}

void ReadStage::pad(const Border& border, const Reach& reach) {
  addressing_ = addressing_.padded(border);
  reach_ = reach;
}

Work ReadStage::plan(const Region& needed, double points_cost) const {
  const Region bytes = needed.in_bytes(format_.pixel_bytes(), kChunkBytes, kChunkBytes);
  if (bytes.width() > device::kThreads * kChunkBytes) {
    return {.covered = bytes, .cost = std::numeric_limits<double>::infinity()};
  }
  const int turns = turns_over(bytes);
  // Only unaligned rows of a plain copy pass through registers.
  const bool only_copies = points_cost == 0 && !shuffles() && !bypass_;
  const double waits = std::max(4.0 * ratio() * turns / words_in_flight_ - 1, 0.0);
  return {.covered = bytes,
          .cost = turns * (kCostOfChunk + 2 * ratio() + 4 * points_cost) +
                  kCostOfByteInCache * ratio() * bytes.width() * bytes.height(),
          .waits = only_copies ? waits / 4 : waits,
          .only_copies = only_copies};
}

void ReadStage::write(const Site& site) const {
  KernelWriter& kernel = site.kernel;
  const Region& tile = site.work.covered;
  const int pixel_bytes = format_.pixel_bytes();

  std::vector<int> rows;
  const std::int64_t end = std::ranges::max(site.domain.tops) + tile.bottom;
  for (std::int64_t y = tile.top; y < end; ++y) rows.push_back(row(y));

  ColumnTables aligned({ratio(), stored_.row_bytes(), 0, shuffles()});
  ColumnTables unaligned({ratio(), stored_.row_bytes(), kChunkBytes, shuffles()});
  for (const std::int64_t left : site.domain.lefts) {
    aligned.start_block();
    unaligned.start_block();
    for (int x = tile.left; x < tile.right; x += kChunkBytes) {
      const ChunkPlaces places = chunk(left * pixel_bytes + x);
      aligned.add(x, places);
      unaligned.add(x, places);
    }
  }

  // A pass with no tile keeps memory busy as it is.
  if (!bypass_) {
    write_fetch_ahead(
        site, id_, stored_, [&](std::int64_t x) { return addressing_.column(x); },
        [&](std::int64_t y) { return addressing_.row(y); });
  }
  kernel.include("read.hpp");
  const std::string first = instance("FirstTile", kernel.slot_of(id_), tile.left, tile.top,
                                     tile.width() / kChunkBytes, tile.height(), pixel_bytes);
  const std::string stage =
      kernel.argument(instance("Read", first, literal(shuffles()), words_in_flight_),
                      device::ReadData{interior(tile), kernel.table(rows), kernel.table(fills()),
                                       aligned.write(kernel), unaligned.write(kernel),
                                       aligned.runs_aligned() ? 1 : 0});
  if (bypass_) {
    const std::string where =
        concat('(', site.block, ", ", kernel.slot(kernel.buffers().to_store(*bypass_)), ", ",
               pixel_bytes, ')');
    kernel.run(concat("if (Output::has_whole_chunks", where, ")\n    return ", stage), site.block,
               site.points, "Output::of" + where);
  }
  kernel.run(stage, site.block, site.points, site.output);
}

/// Whether neighbouring pixels may come from other than neighbours, away from any border.
bool ReadStage::shuffles() const {
  for (int i = 0; i < addressing_.map_count(); ++i) {
    if (addressing_.map(i).x.step != addressing_.map(i).x.divisor) return true;
  }
  return false;
}

device::Interior ReadStage::interior(const Region& tile) const {
  const int pixel_bytes = stored_.pixel_bytes();
  const Stretch columns =
      longest_stretch(0, addressing_.width(), [&](auto x) { return addressing_.column(x); });
  const Stretch rows =
      longest_stretch(0, addressing_.height(), [&](auto y) { return addressing_.row(y); });
  if (columns.step != 1) return {};  // most of the width is a mirrored border
  const auto origins = [](const Stretch& stretch, std::int64_t before, std::int64_t after) {
    return device::Span{
        static_cast<device::u32>(stretch.first_place + before),
        static_cast<device::u32>(std::max<std::int64_t>(stretch.count - before - after + 1, 0))};
  };
  const std::int64_t before = ceil_div(-tile.left, pixel_bytes);
  return {origins(columns, before, ceil_div(tile.right, pixel_bytes)),
          origins(rows, -tile.top, tile.bottom),
          static_cast<int>((columns.first + before) * pixel_bytes + tile.left),
          static_cast<int>(rows.first), static_cast<int>(rows.step)};
}

int ReadStage::row(std::int64_t y) const {
  const bool needed = y >= -reach_.top && y < addressing_.height() + reach_.bottom;
  return needed ? addressing_.row(y) : kSkip;
}

ChunkPlaces ReadStage::chunk(std::int64_t first_byte) const {
  const int pixel_bytes = format_.pixel_bytes();
  ChunkPlaces places{};
  for (int i = 0; i < kChunkBytes; ++i) {
    const std::int64_t x = floor_div(first_byte + i, pixel_bytes);
    const bool needed = x >= -reach_.left && x < addressing_.width() + reach_.right;
    const int column = needed ? addressing_.column(x) : kSkip;
    const auto byte = static_cast<int>(first_byte + i - x * pixel_bytes);
    places[i] = column < 0 ? column : column * pixel_bytes + byte;
  }
  return places;
}

std::vector<device::Fill> ReadStage::fills() const {
  std::vector<device::Fill> fills(addressing_.map_count());
  for (int map = 0; map < addressing_.map_count(); ++map) {
    const std::vector<device::u8> pixel = bytes_of(addressing_.fill(-1 - map), format_);
    for (std::size_t at = 0; at < sizeof(device::Fill); at += pixel.size()) {
      std::memcpy(reinterpret_cast<std::byte*>(&fills[map]) + at, pixel.data(), pixel.size());
    }
  }
  return fills;
}

}  // namespace pixfuse::cuda
