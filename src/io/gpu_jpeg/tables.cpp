#include "io/gpu_jpeg/tables.hpp"

#include <algorithm>
#include <array>

#include "core/fail.hpp"
#include "core/numbers.hpp"
#include "cuda/kernels/jpeg_huffman.hpp"

namespace pixfuse::io {
namespace {

using kernels::kRootBits;
using kernels::Symbol;

constexpr unsigned kLongestCode = 16;
constexpr unsigned kTailBits = kLongestCode - kRootBits;

struct Code {
  unsigned bits;  ///< At the top of 16.
  unsigned length;
  std::uint16_t entry;
};

std::uint16_t entry_for(unsigned length, unsigned symbol, bool is_dc) {
  constexpr unsigned kSixteenZeros = 0xF0;
  const unsigned size = symbol % 16;
  const bool ends = !is_dc && size == 0 && symbol != kSixteenZeros;
  return Symbol::make(length, size, ends ? Symbol::kEndOfBlock : symbol / 16 + 1);
}

/// Fills the entries of a table of `width` bits that start with a code's `bits`, of `length`.
void spread(std::span<std::uint16_t> table, unsigned width, unsigned bits, unsigned length,
            std::uint16_t entry) {
  std::ranges::fill(table.subspan(bits, 1U << (width - length)), entry);
}

/// libjpeg-turbo interpolates only where a sample covers two pixels, or two by two. It repeats the
/// samples of a row that has fewer than three.
void choose_smoothing(kernels::Component& component) {
  if (component.zoom_x > 2 || component.zoom_y > 2) return;
  if (component.zoom_x == 2 && component.width < 3) return;
  component.smooths_x = component.zoom_x - 1;
  component.smooths_y = component.zoom_y - 1;
}

}  // namespace

void fill_table(const HuffmanCodes& codes, std::span<std::uint16_t, kernels::kTableEntries> table) {
  std::array<Code, 256> listed;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  std::size_t count = 0;
  for (unsigned length = 1, bits = 0; length <= kLongestCode; ++length) {
    for (int i = 0; i < codes.counts[length - 1]; ++i, ++count) {
      listed[count] = {bits, length, entry_for(length, codes.symbols[count], codes.is_dc)};
      bits += 1U << (kLongestCode - length);
    }
  }

  std::ranges::fill(table, Symbol::make(kLongestCode, 0, Symbol::kInvalid));
  std::span<std::uint16_t> unused = table.subspan(1 << kRootBits);
  std::span<std::uint16_t> subtable;
  unsigned width = 0;
  unsigned last_root = ~0U;
  // From the longest down, so that the first code under each root sets its subtable's width.
  while (count-- > 0) {
    const auto [bits, length, entry] = listed[count];
    const unsigned root = bits >> kTailBits;
    if (length <= kRootBits) {
      spread(table, kRootBits, root, length, entry);
      continue;
    }
    if (root != last_root) {
      last_root = root;
      width = length - kRootBits;
      expect(unused.size() >= 1U << width, "room for the subtables of any Huffman code");
      table[root] = Symbol::link(unused.data() - &table[1 << kRootBits], width);
      subtable = unused.first(1U << width);
      unused = unused.subspan(subtable.size());
    }
    spread(subtable, width, bits % (1U << kTailBits) >> (kTailBits - width), length - kRootBits,
           entry);
  }
}

int period_of(const kernels::File& file) {
  const std::span phases(file.phases, file.mcu_blocks);
  const auto are_alike = [](kernels::Phase a, kernels::Phase b) {
    return a.next_dc_table == b.next_dc_table && a.ac_table == b.ac_table;
  };
  int period = 1;
  while (file.mcu_blocks % period != 0 ||
         !std::equal(phases.begin() + period, phases.end(), phases.begin(), are_alike)) {
    ++period;
  }
  return period;
}

void set_period(kernels::File& file, int period) {
  file.period = period;
  for (int phase = 0; phase < file.mcu_blocks; ++phase)
    file.phases[phase].next = (phase + 1) % period;
}

kernels::File record_of(const BaselineJpeg& jpeg) {
  kernels::File file{};
  file.table_count = static_cast<int>(jpeg.codes.size());
  file.width = jpeg.width;
  file.height = jpeg.height;
  file.is_ycbcr = jpeg.is_ycbcr ? 1 : 0;
  file.mcus_across = jpeg.mcus_across;
  file.mcu_blocks = static_cast<int>(jpeg.mcu.size());
  file.component_count = static_cast<int>(jpeg.components.size());
  for (int phase = 0; phase < file.mcu_blocks; ++phase) {
    const int component = jpeg.mcu[phase];
    const int next = jpeg.mcu[(phase + 1) % file.mcu_blocks];
    file.phases[phase].ac_table = jpeg.components[component].ac_codes * kernels::kTableEntries;
    file.phases[phase].dc_shift = component * kernels::kDcBits;
    file.phases[phase].next_dc_table = jpeg.components[next].dc_codes * kernels::kTableEntries;
  }
  set_period(file, file.mcu_blocks);
  for (int i = 0; i < file.component_count; ++i) {
    const BaselineJpeg::Component& from = jpeg.components[i];
    kernels::Component& to = file.components[i];
    to.width = from.width;
    to.height = from.height;
    to.blocks_across = ceil_div(from.width, kernels::kBlockSide);
    to.blocks_down = ceil_div(from.height, kernels::kBlockSide);
    to.mcu_across = from.mcu_across;
    to.mcu_down = from.mcu_down;
    to.first_phase = static_cast<int>(std::ranges::find(jpeg.mcu, i) - jpeg.mcu.begin());
    to.zoom_x = from.zoom_x;
    to.zoom_y = from.zoom_y;
    choose_smoothing(to);
    std::ranges::copy(from.quantisation, to.quantisation);
  }
  return file;
}

}  // namespace pixfuse::io
