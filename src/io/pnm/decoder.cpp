// Reading Netpbm's PBM, PGM and PPM, plain (P1 to P3) and binary (P4 to P6).
#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "core/fail.hpp"
#include "core/numbers.hpp"
#include "io/codec.hpp"
#include "io/rows.hpp"
#include "primitives/types.hpp"

namespace pixfuse::io {
namespace {

struct PnmHeader {
  bool plain = false;
  bool bitmap = false;  ///< One bit a pixel, where 1 is black.
  std::int64_t white = 1;
  Format format;

  [[nodiscard]] bool packs_bits() const { return bitmap && !plain; }
  /// Of the samples. Plain ones take more.
  [[nodiscard]] std::int64_t least_bytes() const {
    return format.height * (packs_bits() ? ceil_div(format.width, 8) : format.row_bytes());
  }
};

template <class... Parts>
[[noreturn]] void fail_damaged(const Parts&... cause) {
  fail(Category::file, "cannot decode the PNM: ", cause...);
}

bool is_blank(int c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
bool is_digit(int c) { return c >= '0' && c <= '9'; }

/// A comment reads as the line end that closes it.
int next_character(Source& source) {
  int c = source.get();
  if (c != '#') return c;
  while (c != '\n' && c != '\r' && c != EOF) c = source.get();
  return c;
}

int next_visible(Source& source) {
  int c = next_character(source);
  while (is_blank(c)) c = next_character(source);
  return c;
}

int first_digit(Source& source) {
  const int c = next_visible(source);
  if (c == EOF) fail_truncated();
  if (!is_digit(c)) fail_damaged("something other than a number stands where one belongs");
  return c - '0';
}

/// Also takes the one blank after it, which is all that parts a header from binary samples.
std::int64_t read_number(Source& source) {
  std::int64_t value = first_digit(source);
  int c = next_character(source);
  for (; is_digit(c); c = next_character(source)) {
    value = value * 10 + (c - '0');
    if (value > std::int64_t{1} << 48) fail_damaged("a number is too large");
  }
  if (c != EOF && !is_blank(c)) fail_damaged("a number is not a whole number");
  return value;
}

PnmHeader read_header(Source& source) {
  source.get();
  const int kind = source.get() - '1';
  PnmHeader header{.plain = kind < 3, .bitmap = kind % 3 == 0, .format = {}};
  header.format.channels = kind % 3 == 2 ? 3 : 1;
  header.format.width = read_number(source);
  header.format.height = read_number(source);
  if (!header.bitmap) header.white = read_number(source);
  if (header.white < 1 || header.white > 65'535) {
    fail_damaged("its maximum value is ", header.white, ", not from 1 to 65535");
  }
  if (header.white > 255) header.format.type = Type::u16;
  return header;
}

[[noreturn]] void fail_above_white(std::int64_t sample, const PnmHeader& header) {
  fail_damaged("a sample of ", sample, " is above its maximum value of ", header.white);
}

template <class Sample>
void read_plain(Source& source, const PnmHeader& header, std::span<Sample> samples) {
  for (Sample& sample : samples) {
    const std::int64_t value = header.bitmap ? first_digit(source) : read_number(source);
    if (value > header.white) fail_above_white(value, header);
    sample = static_cast<Sample>(header.bitmap ? 1 - value : value);
  }
}

void read_bits(Source& source, const View& image) {
  const Format& format = image.format();
  const std::int64_t pitch = ceil_div(format.width, 8);
  const std::int64_t band = rows_in_band(pitch, format.height);
  std::vector<std::byte> bits(band * pitch);
  for_each_band(format.height, band, [&](std::int64_t top, std::int64_t rows) {
    source.read(bits.data(), rows * pitch);
    for (std::byte& eight : bits) eight = ~eight;
    unpack_rows({bits.data(), pitch}, {.bits = 1, .stretches = false}, format.width, rows,
                {image.row(top), image.pitch()});
  });
}

template <class Sample>
void stretch_to_full_range(const PnmHeader& header, std::span<Sample> samples) {
  std::vector<Sample> stretched;
  for (std::int64_t value = 0; value <= header.white; ++value) {
    stretched.push_back(
        static_cast<Sample>((value * white(header.format.type) + header.white / 2) / header.white));
  }
  for (Sample& sample : samples) {
    if (sample > header.white) fail_above_white(sample, header);
    sample = stretched[sample];
  }
}

template <class Sample>
void read_samples(Source& source, const PnmHeader& header, const View& image) {
  const std::span bytes(image.data(), header.format.frame_bytes());
  const std::span samples(reinterpret_cast<Sample*>(bytes.data()), bytes.size() / sizeof(Sample));
  if (header.plain) {
    read_plain(source, header, samples);
  } else if (header.packs_bits()) {
    read_bits(source, image);
  } else {
    source.read(bytes.data(), std::ssize(bytes));
    swap_bytes(bytes, sizeof(Sample));
  }
  if (header.white != white(header.format.type)) stretch_to_full_range(header, samples);
}

void read_comments(Window& file, std::int64_t at, std::int64_t end,
                   std::vector<std::string>& comments) {
  for (bool is_comment = false; at < end;) {
    const std::string_view part = file.from(at).substr(0, end - at);
    at += std::ssize(part);
    for (const char c : part) {
      if (is_comment && c != '\n' && c != '\r') comments.back() += c;
      if (!is_comment && c == '#') comments.emplace_back();
      is_comment = is_comment ? c != '\n' && c != '\r' : c == '#';
    }
  }
  for (std::string& comment : comments) comment.erase(0, comment.starts_with(' ') ? 1 : 0);
}

/// Binary images may follow one another, as FFmpeg and Ghostscript write them.
class PnmDecoder final : public Decoder {
 public:
  PnmDecoder(Source& source, const ReadOptions& options) : source_(source) {
    for (bool more = true; more;) {
      starts_.push_back(source.position());
      const PnmHeader header = read_header(source);
      check_header(header.format, options);
      if (header.plain || source.remaining() < header.least_bytes()) break;
      source.seek(source.position() + header.least_bytes());
      more = another_image_follows();
    }
  }

  [[nodiscard]] Stack stack() const override { return {.planes = std::ssize(starts_)}; }

  Header select(std::int64_t page) override {
    page_ = page;
    source_.seek(starts_[page]);
    header_ = read_header(source_);
    return {header_.format};
  }

  void read_extras(Metadata& metadata, Native& native) override {
    native.storage = {{"plain", concat(header_.plain)},
                      {"bitmap", concat(header_.bitmap)},
                      {"white", concat(header_.white)},
                      {"channels", concat(header_.format.channels)}};
    Window file(source_);
    const std::int64_t samples_at = source_.position();
    // Only plain samples can have comments among them.
    read_comments(file, starts_[page_], header_.plain ? file.size() : samples_at,
                  metadata.comments);
    if (!header_.plain && page_ + 1 == std::ssize(starts_))
      native.lose_trailer(file, samples_at + header_.least_bytes());
  }

  void check_length() override {
    if (source_.remaining() < header_.least_bytes()) fail_truncated();
  }

  void decode(const View& stored) override {
    (header_.format.type == Type::u8 ? read_samples<std::uint8_t>
                                     : read_samples<std::uint16_t>)(source_, header_, stored);
    if (header_.plain && another_image_follows()) {
      fail(Category::unsupported, "several images in one plain PNM are not supported; split it");
    }
  }

 private:
  /// If so, the source is left at its start.
  bool another_image_follows() {
    if (next_visible(source_) != 'P') return false;
    const int kind = source_.get();
    if (kind == EOF) fail_truncated();
    source_.seek(source_.position() - 2);
    return kind >= '1' && kind <= '6';
  }

  Source& source_;
  std::vector<std::int64_t> starts_;
  std::int64_t page_ = 0;
  PnmHeader header_;
};

}  // namespace

std::unique_ptr<Decoder> pnm_decoder(Source& source, const ReadOptions& options) {
  return std::make_unique<PnmDecoder>(source, options);
}

}  // namespace pixfuse::io
