#include "io/rows.hpp"

namespace pixfuse::io {
namespace {

/// Whether the rows of both sides follow each other without a gap, and so can pass for one.
bool are_one_row(std::int64_t packed_pitch, std::int64_t pitch, SampleCode code,
                 std::int64_t count) {
  return 8 * packed_pitch == count * code.bits && pitch == count * sample_bytes(code.type());
}

/// Whether the rows are short, and no sample reaches from one byte into the next.
bool goes_by_columns(SampleCode code, std::int64_t count) {
  return count < kFewColumns && code.kind == SampleCode::Kind::natural && 8 % code.bits == 0;
}

/// Of the sample `x` within its byte, where the first sample is highest.
int shift_of_sample(std::int64_t x, int bits) { return static_cast<int>(8 - bits - x * bits % 8); }

/// `stored` gives the bits for a sample.
template <class Stored>
void pack_columns(RowsIn from, int bits, std::int64_t count, std::int64_t rows, RowsOut to,
                  Stored stored) {
  for_each_place(count, rows, [=](std::int64_t x, std::int64_t y) {
    std::byte& byte = to[y][x * bits / 8];
    const std::byte earlier = x * bits % 8 == 0 ? std::byte{0} : byte;
    byte = earlier | static_cast<std::byte>(stored(from[y][x]) << shift_of_sample(x, bits));
  });
}

}  // namespace

void unpack_rows(RowsIn from, SampleCode code, std::int64_t count, std::int64_t rows, RowsOut to) {
  if (are_one_row(from.pitch, to.pitch, code, count))
    return unpack_samples(from.first, code, count * rows, to.first);
  if (!goes_by_columns(code, count)) {
    for (std::int64_t y = 0; y < rows; ++y) unpack_samples(from[y], code, count, to[y]);
    return;
  }
  const int bits = code.bits;
  const unsigned most = (1U << bits) - 1;
  const unsigned factor = code.stretches ? 255 / most : 1;
  for_each_place(count, rows, [=](std::int64_t x, std::int64_t y) {
    const auto byte = std::to_integer<unsigned>(from[y][x * bits / 8]);
    to[y][x] = static_cast<std::byte>((byte >> shift_of_sample(x, bits) & most) * factor);
  });
}

void pack_rows(RowsIn from, SampleCode code, std::int64_t count, std::int64_t rows, RowsOut to) {
  if (are_one_row(to.pitch, from.pitch, code, count)) {
    pack_samples(from.first, code, count * rows, to.first);
  } else if (!goes_by_columns(code, count)) {
    for (std::int64_t y = 0; y < rows; ++y) pack_samples(from[y], code, count, to[y]);
  } else if (code.bits == 8) {
    for_each_place(count, rows, [=](std::int64_t x, std::int64_t y) { to[y][x] = from[y][x]; });
  } else {
    const unsigned most = (1U << code.bits) - 1;
    pack_columns(from, code.bits, count, rows, to, [=](std::byte sample) {
      const auto level = std::to_integer<unsigned>(sample);
      return code.stretches ? (level * most + 127) / 255 : std::min(level, most);
    });
  }
}

void pack_bits(RowsIn from, std::byte ink, std::int64_t count, std::int64_t rows, RowsOut to) {
  const auto bit = [ink](std::byte sample) { return sample == ink ? 1U : 0U; };
  if (count < kFewColumns) return pack_columns(from, 1, count, rows, to, bit);
  for (std::int64_t y = 0; y < rows; ++y) {
    for (std::int64_t x = 0; x < count; x += 8) {
      unsigned eight = 0;
      for (std::int64_t i = x; i < x + 8; ++i)
        eight = eight << 1 | (i < count ? bit(from[y][i]) : 0);
      to[y][x / 8] = static_cast<std::byte>(eight);
    }
  }
}

}  // namespace pixfuse::io
