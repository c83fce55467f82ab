#include "cuda/stages/read.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/numbers.hpp"

namespace pixfuse::cuda {
namespace {

using device::kChunkBytes;
using device::kSkip;
using device::kWordBytes;

/// For each byte of a chunk: the offset in a stored row of what it is made from, or a code.
using ChunkPlaces = std::array<int, kChunkBytes>;

/// Where the first tile's samples come from.
class Source {
 public:
  Source(const plan::Pass& pass, const Chain& chain)
      : addressing_(pass.addressing),
        channels_(chain.channels),
        stored_channels_(chain.stored_channels) {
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
      places[i] = column < 0 ? column : column * stored_channels_ + channel;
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
  int stored_channels_;
};

/// The tables of a `device::Columns`.
class ColumnTables {
 public:
  /// A run must keep `margin` bytes from both ends of a stored row.
  ColumnTables(int ratio, std::int64_t row_bytes, int margin)
      : ratio_(ratio), row_bytes_(row_bytes), margin_(margin) {}

  void start_block() { gathers_.push_back({static_cast<int>(xs_.size()), 0}); }

  void add(int x, const ChunkPlaces& places) {
    if (is_run(places) || is_one_code(places)) {
      chunks_.push_back(places[0]);
      return;
    }
    chunks_.push_back(kSkip);
    for (int i = 0; i < kChunkBytes; i += kWordBytes) {
      const int* word = &places[i];
      if (std::count(word, word + kWordBytes, kSkip) == kWordBytes) continue;
      xs_.push_back(x + i);
      from_.push_back({{word[0], word[1], word[2], word[3]}});
      ++gathers_.back().count;
    }
  }

  [[nodiscard]] bool runs_aligned() const {
    return std::all_of(chunks_.begin(), chunks_.end(),
                       [](int offset) { return offset < 0 || offset % kChunkBytes == 0; });
  }

  [[nodiscard]] device::Columns write(KernelWriter& kernel) const {
    return {kernel.table(chunks_), kernel.table(gathers_), kernel.table(xs_), kernel.table(from_)};
  }

 private:
  [[nodiscard]] bool is_run(const ChunkPlaces& places) const {
    for (int i = 1; i < kChunkBytes; ++i) {
      if (places[i] != places[0] + i * ratio_) return false;
    }
    return places[0] >= margin_ && places[0] + kChunkBytes * ratio_ + margin_ <= row_bytes_;
  }

  static bool is_one_code(const ChunkPlaces& places) {
    return places[0] < 0 && std::count(places.begin(), places.end(), places[0]) == kChunkBytes;
  }

  int ratio_;
  std::int64_t row_bytes_;
  int margin_;
  std::vector<int> chunks_;
  std::vector<device::Span> gathers_;
  std::vector<int> xs_;
  std::vector<device::Places> from_;
};

}  // namespace

std::string write_read(KernelWriter& kernel, const plan::Pass& pass, const Chain& chain,
                       const Layout& layout) {
  const Source source(pass, chain);
  const Region& tile = layout.tiles[0].written;

  std::vector<int> rows;
  const std::int64_t last_block = round_down(pass.output.height - 1, layout.height);
  for (std::int64_t y = tile.top; y < last_block + tile.bottom; ++y) rows.push_back(source.row(y));

  const int ratio = chain.stored_channels / chain.channels;
  ColumnTables aligned(ratio, pass.input.row_bytes(), 0);
  ColumnTables unaligned(ratio, pass.input.row_bytes(), kChunkBytes);
  for (std::int64_t left = 0; left < pass.output.width; left += layout.width) {
    aligned.start_block();
    unaligned.start_block();
    for (int x = tile.left; x < tile.right; x += kChunkBytes) {
      const ChunkPlaces places = source.chunk(left * chain.channels + x);
      aligned.add(x, places);
      unaligned.add(x, places);
    }
  }

  return kernel.argument(
      instance("Read", tile.left, tile.top, tile.width() / kChunkBytes, tile.height(),
               chain.channels),
      device::ReadData{kernel.table(rows), kernel.table(source.fills()), aligned.write(kernel),
                       unaligned.write(kernel), aligned.runs_aligned() ? 1 : 0});
}

}  // namespace pixfuse::cuda
