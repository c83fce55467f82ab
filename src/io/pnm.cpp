// Netpbm's PBM, PGM and PPM, plain (P1 to P3) and binary (P4 to P6).
#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "core/fail.hpp"
#include "core/numbers.hpp"
#include "io/codec.hpp"
#include "primitives/types.hpp"

namespace pixfuse::io {
namespace {

constexpr std::byte kBlack{0};
constexpr std::byte kWhite{255};

struct Header {
  bool plain = false;
  bool bitmap = false;  ///< One bit a pixel, where 1 is black.
  std::int64_t white = 1;
  Format format;

  [[nodiscard]] bool packs_bits() const { return bitmap && !plain; }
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

Header read_header(Source& source) {
  source.get();
  const int kind = source.get() - '1';
  Header header{.plain = kind < 3, .bitmap = kind % 3 == 0, .format = {}};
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

[[noreturn]] void fail_above_white(std::int64_t sample, const Header& header) {
  fail_damaged("a sample of ", sample, " is above its maximum value of ", header.white);
}

template <class Sample>
void read_plain(Source& source, const Header& header, std::span<Sample> samples) {
  for (Sample& sample : samples) {
    const std::int64_t value = header.bitmap ? first_digit(source) : read_number(source);
    if (value > header.white) fail_above_white(value, header);
    sample = static_cast<Sample>(header.bitmap ? 1 - value : value);
  }
}

void read_bits(Source& source, const View& image) {
  const Format& format = image.format();
  std::vector<std::uint8_t> bits(ceil_div(format.width, 8));
  for (std::int64_t y = 0; y < format.height; ++y) {
    source.read(bits.data(), std::ssize(bits));
    for (std::int64_t x = 0; x < format.width; ++x) {
      image.row(y)[x] = static_cast<std::byte>(~bits[x / 8] >> (7 - x % 8) & 1);
    }
  }
}

template <class Sample>
void stretch_to_full_range(const Header& header, std::span<Sample> samples) {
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
void read_samples(Source& source, const Header& header, const View& image) {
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

Image decode_pnm(Source& source, const ReadOptions& options) {
  const Header header = read_header(source);
  const Format& format = header.format;
  check_header(format, options);
  const std::int64_t least_row_bytes =
      header.packs_bits() ? ceil_div(format.width, 8) : format.row_bytes();
  if (source.remaining() < format.height * least_row_bytes) fail_truncated();

  Image image(format);
  (format.type == Type::u8 ? read_samples<std::uint8_t>
                           : read_samples<std::uint16_t>)(source, header, image);

  if (next_visible(source) == 'P' && is_digit(source.get())) {
    fail(Category::unsupported, "several images in one PNM are not supported; split the file");
  }
  return image;
}

void write_header(std::string_view signature, const Format& format, Sink& sink) {
  sink.write(concat(signature, '\n', format.width, ' ', format.height, '\n'));
  if (signature != "P4") sink.write(concat(white(format.type), '\n'));
}

/// With three channels, each gray sample is repeated.
void write_samples(const ConstView& image, int channels, Sink& sink) {
  const Format& format = image.format();
  write_header(channels == 1 ? "P5" : "P6", format, sink);
  const int size = sample_bytes(format.type);
  std::vector<std::byte> row(format.width * channels * size);
  for (std::int64_t y = 0; y < format.height; ++y) {
    if (channels == format.channels) {
      std::copy_n(image.row(y), row.size(), row.begin());
    } else {
      for (std::int64_t i = 0; i < format.width * channels; ++i)
        std::copy_n(image.row(y) + i / channels * size, size, &row[i * size]);
    }
    swap_bytes(row, size);
    sink.write(row.data(), std::ssize(row));
  }
}

void check_gray(const ConstView& image, const Picture& container) {
  check_picture(image, container);
  if (image.format().channels != 1) {
    fail(Category::unsupported, container.name,
         " holds no colour; add the step 'gray', or use .ppm");
  }
}

void encode_pnm(const ConstView& image, const WriteOptions& /*options*/, Sink& sink) {
  check_picture(image, {.name = "PNM", .holds_u16 = true});
  write_samples(image, image.format().channels, sink);
}

void encode_pgm(const ConstView& image, const WriteOptions& /*options*/, Sink& sink) {
  check_gray(image, {.name = "PGM", .holds_u16 = true});
  write_samples(image, 1, sink);
}

void encode_ppm(const ConstView& image, const WriteOptions& /*options*/, Sink& sink) {
  check_picture(image, {.name = "PPM", .holds_u16 = true});
  write_samples(image, 3, sink);
}

void encode_pbm(const ConstView& image, const WriteOptions& /*options*/, Sink& sink) {
  check_gray(image, {"PBM"});
  const Format& format = image.format();
  write_header("P4", format, sink);
  std::vector<std::byte> bits;
  for (std::int64_t y = 0; y < format.height; ++y) {
    bits.assign(ceil_div(format.width, 8), std::byte{0});
    for (std::int64_t x = 0; x < format.width; ++x) {
      const std::byte sample = image.row(y)[x];
      if (sample != kBlack && sample != kWhite) {
        fail(Category::unsupported, "PBM holds only 0 and 255; add a 'threshold', or use .pgm");
      }
      if (sample == kBlack) bits[x / 8] |= std::byte{0x80} >> x % 8;
    }
    sink.write(bits.data(), std::ssize(bits));
  }
}

}  // namespace

Codec pnm_codec() {
  return {"PNM",
          {"P1", "P2", "P3", "P4", "P5", "P6"},
          decode_pnm,
          {{"pnm", encode_pnm}, {"pbm", encode_pbm}, {"pgm", encode_pgm}, {"ppm", encode_ppm}}};
}

}  // namespace pixfuse::io
