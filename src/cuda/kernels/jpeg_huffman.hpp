// Reading Huffman codes. The host compiles this too, to walk where no thread fell into step.
#pragma once

#include "cuda/kernels/jpeg_arguments.hpp"

namespace pixfuse::cuda::device::jpeg {

/// An entry of a Huffman table.
///
///   bit     15 .. 9   8 .. 5     4 .. 0
///   symbol  advance   size       length, of the code and its value together
///   link    start / 2     width  0         (15 .. 8, 7 .. 5)
///
/// `advance` is how far a symbol moves on in the zigzag order. The end of a block, and a code that
/// the table lacks, move so far that the place which they reach tells them apart.
struct Symbol {
  static constexpr u32 kEndOfBlock = 63;
  static constexpr u32 kInvalid = 127;

  static constexpr u16 make(u32 code_length, u32 size, u32 advance) {
    return static_cast<u16>(advance << 9 | size << 5 | (code_length + size));
  }
  /// To the subtable from entry `start` after the root on, for the next `width` bits.
  static constexpr u16 link(u32 start, u32 width) {
    return static_cast<u16>(start / 2 << 8 | width << 5);
  }

  /// The one at the top of these 32 bits.
  static Symbol at(u32 bits, const u16* table) {
    const Symbol root{table[bits >> (32 - kRootBits)]};
    if (root.length() != 0) return root;
    const u32 start = (1 << kRootBits) + 2 * (root.entry >> 8);
    return {table[start + (bits << kRootBits >> (32 - (root.entry >> 5 & 7)))]};
  }

  [[nodiscard]] u32 length() const { return entry & 31; }
  [[nodiscard]] u32 size() const { return entry >> 5 & 15; }
  [[nodiscard]] u32 advance() const { return entry >> 9; }

  /// The number that follows its code in `bits`: the standard's EXTEND.
  [[nodiscard]] int value(u32 bits) const {
    const u32 mask = (1U << size()) - 1;
    const u32 stored = bits >> (32 - length()) & mask;
    return static_cast<int>(stored > mask / 2 ? stored : stored - mask);
  }

  u32 entry;
};

class BitReader {
 public:
  BitReader(const u32* scan, u32 bit)
      : scan_(scan),
        bit_(bit),
        high_(big_endian(scan[bit / 32])),
        low_(big_endian(scan[bit / 32 + 1])),
        ahead_(scan[bit / 32 + 2]) {}

  [[nodiscard]] u32 bit() const { return bit_; }
  /// The next 32 bits.
  [[nodiscard]] u32 peek() const {
    return static_cast<u32>((u64{high_} << 32 | low_) << bit_ % 32 >> 32);
  }

  /// Fewer than 32.
  void skip(u32 count) {
    const u32 before = bit_;
    bit_ += count;
    if (((before ^ bit_) & 32) == 0) return;
    high_ = low_;
    low_ = big_endian(ahead_);
    ahead_ = scan_[bit_ / 32 + 2];
  }

 private:
  static u32 big_endian(u32 word) {
#ifdef __CUDACC_RTC__
    return __byte_perm(word, 0, 0x0123);
#else
    return __builtin_bswap32(word);
#endif
  }

  const u32* scan_;
  u32 bit_;
  u32 high_;
  u32 low_;
  u32 ahead_;  ///< Loaded a word early, so that the wait for it overlaps with decoding.
};

/// Goes through a scan without keeping its coefficients.
struct Walker {
  /// Takes `state` from its entry through whole blocks, for as long as `goes_on(bit)` holds at the
  /// end of one. `on_dc(bit, phase)` follows the first symbol of each. Returns whether all codes
  /// were valid: a walk that is out of step must go on through those that are not.
  ///
  /// The lanes of a warp end their blocks at different times. So this is one loop over symbols, and
  /// takes no branch at the end of a block: the compiler would make that a second loop, for which
  /// all lanes would wait.
  template <class OnDc, class GoesOn>
  bool walk(Walk& state, OnDc on_dc, GoesOn goes_on) const {
    BitReader reader(scan, state.entry.bit);
    u32 number = state.entry.phase;
    u32 table = phases[(number == 0 ? period : number) - 1].next_dc_table;
    u32 place = 0;
    u32 furthest = 0;
    do {
      const Phase phase = phases[number];
      const u32 bits = reader.peek();
      const Symbol symbol = Symbol::at(bits, tables + table);
      reader.skip(symbol.length());
      if (place == 0) {
        state.dc += static_cast<DcSums>(symbol.value(bits)) << phase.dc_shift;
        on_dc(reader.bit(), phase);
        ++state.blocks;
      }
      place += symbol.advance();
      furthest = greatest(furthest, place);
      const bool ends_block = place >= kBlockSamples;
      number = ends_block ? phase.next : number;
      table = ends_block ? phase.next_dc_table : phase.ac_table;
      place = ends_block ? 0 : place;
    } while ((place | (goes_on(reader.bit()) ? 1 : 0)) != 0);
    state.exit = {reader.bit(), number};
    return furthest < Symbol::kInvalid;
  }

  /// Through the blocks that start from `entry` on, and before the bit `end`.
  [[nodiscard]] Walk walk_to(Boundary entry, u32 end) const {
    Walk state{entry, entry, 0, 0};
    if (entry.bit >= end) return state;
    walk(
        state, [](u32, Phase) {}, [end](u32 bit) { return bit < end; });
    return state;
  }

  const u32* scan;
  const u16* tables;
  const Phase* phases;
  u32 period;
};

}  // namespace pixfuse::cuda::device::jpeg
