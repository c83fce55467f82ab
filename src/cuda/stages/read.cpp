#include "cuda/stages/read.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/numbers.hpp"
#include "cuda/stages/columns.hpp"

namespace pixfuse::cuda {
namespace {

using device::kChunkBytes;
using device::kSkip;

/// Where the first tile's samples come from.
class Source {
 public:
  Source(const plan::Pass& pass, const Chain& chain)
      : addressing_(pass.addressing), channels_(chain.channels) {
    if (!chain.links.empty() && chain.links[0].padding) {
      addressing_ = addressing_.padded(*chain.links[0].padding);
      reach_ = chain.links[0].reach;
    }
  }

  [[nodiscard]] int row(std::int64_t y) const {
    const bool needed = y >= -reach_.top && y < addressing_.height() + reach_.bottom;
    return needed ? addressing_.row(y) : kSkip;
  }

  [[nodiscard]] ChunkPlaces chunk(std::int64_t first_byte) const {
    ChunkPlaces places{};
    for (int i = 0; i < kChunkBytes; ++i) {
      const std::int64_t x = floor_div(first_byte + i, channels_);
      const bool needed = x >= -reach_.left && x < addressing_.width() + reach_.right;
      const int column = needed ? addressing_.column(x) : kSkip;
      const auto channel = static_cast<int>(first_byte + i - x * channels_);
      places[i] = column < 0 ? column : column * channels_ + channel;
    }
    return places;
  }

  [[nodiscard]] std::vector<device::Fill> fills() const {
    std::vector<device::Fill> fills(addressing_.map_count());
    for (int map = 0; map < addressing_.map_count(); ++map) {
      std::array<device::u8, sizeof(device::Fill)> bytes{};
      for (std::size_t i = 0; i < bytes.size(); ++i) {
        bytes[i] = static_cast<device::u8>(addressing_.fill(-1 - map)[i % channels_]);
      }
      std::memcpy(&fills[map], bytes.data(), bytes.size());
    }
    return fills;
  }

 private:
  plan::Addressing addressing_;
  Reach reach_;
  int channels_;
};

/// Whether neighbouring pixels may come from other than neighbours, away from any border.
bool reorders_columns(const plan::Addressing& addressing) {
  for (int i = 0; i < addressing.map_count(); ++i) {
    if (addressing.map(i).x.step != addressing.map(i).x.divisor) return true;
  }
  return false;
}

}  // namespace

std::string write_read(KernelWriter& kernel, const plan::Pass& pass, const Chain& chain,
                       const Layout& layout) {
  const Source source(pass, chain);
  const Region& tile = layout.tiles[0].written;

  std::vector<int> rows;
  const std::int64_t last_block = round_down(pass.output.height - 1, layout.height);
  for (std::int64_t y = tile.top; y < last_block + tile.bottom; ++y) rows.push_back(source.row(y));

  const int ratio = chain.stored_channels / chain.channels;
  const bool shuffles = reorders_columns(pass.addressing);
  ColumnTables aligned({ratio, pass.input.row_bytes(), 0, shuffles});
  ColumnTables unaligned({ratio, pass.input.row_bytes(), kChunkBytes, shuffles});
  for (std::int64_t left = 0; left < pass.output.width; left += layout.width) {
    aligned.start_block();
    unaligned.start_block();
    for (int x = tile.left; x < tile.right; x += kChunkBytes) {
      const ChunkPlaces places = source.chunk(left * chain.channels + x);
      aligned.add(x, places);
      unaligned.add(x, places);
    }
  }

  const std::string first = instance("FirstTile", tile.left, tile.top, tile.width() / kChunkBytes,
                                     tile.height(), chain.channels);
  return kernel.argument(
      instance("Read", first, shuffles ? "true" : "false", layout.words_in_flight),
      device::ReadData{kernel.table(rows), kernel.table(source.fills()), aligned.write(kernel),
                       unaligned.write(kernel), aligned.runs_aligned() ? 1 : 0});
}

}  // namespace pixfuse::cuda
