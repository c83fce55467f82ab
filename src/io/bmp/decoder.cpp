// Reading BMP: palettes, run lengths, and 16 to 32 bits with or without masks.
#include <algorithm>
#include <bit>
#include <cstring>

#include "io/bmp/headers.hpp"
#include "io/codec.hpp"
#include "io/little_endian.hpp"
#include "io/rows.hpp"
#include "io/samples.hpp"

namespace pixfuse::io {
namespace {

using namespace bmp;

template <class... Parts>
[[noreturn]] void fail_damaged(const Parts&... cause) {
  fail(Category::file, "cannot decode the BMP: ", cause...);
}

class BmpDecoder final : public Decoder {
 public:
  BmpDecoder(Source& source, Palette palette) : source_(source) {
    constexpr std::size_t kLongestPalette = 4 * 256;
    start_ = source.peek(kFileHeaderBytes + kProfileHeader + kLongestPalette);
    header_bytes_ = little_endian_at(start_, kHeaderSize, 4);
    if (kFileHeaderBytes + header_bytes_ > source.size()) fail_truncated();
    const bool core = header_bytes_ == kCoreHeader;  // its sides have two bytes
    const auto side = [&](Field at, std::int64_t in_core) -> std::int64_t {
      if (core) return field(in_core, 2);
      return static_cast<std::int32_t>(field(at));
    };
    const std::int64_t height = side(kHeight, kWidth + 2);
    format_ = {side(kWidth, kWidth), std::abs(height)};
    top_down_ = height < 0;
    depth_ = static_cast<int>(field(core ? kDepth - 4 : kDepth, 2));
    method_ = field(kMethod);
    check_method();
    if (depth_ <= 8) {
      read_palette(core ? 3 : 4);
      if (palette == Palette::indices) keep_indices();
    } else {
      read_masks();
    }
  }

  Header select(std::int64_t /*page*/) override {
    Header header{format_,
                  {.resolution = resolution_per_metre(field(kPerMetre), field(kPerMetre + 4))}};
    header.scratch_bytes = 5 * format_.width;
    header.has_indices = has_indices_;
    header.may_hide_indices = !has_indices_ && repeats_a_colour();
    if (field(kColourSpace) == kEmbeddedProfile) {
      source_.seek(kFileHeaderBytes + field(kProfileAt));
      if (source_.remaining() < field(kProfileBytes)) fail_truncated();
      header.metadata.profile.resize(field(kProfileBytes));
      source_.read(header.metadata.profile.data(), field(kProfileBytes));
    }
    return header;
  }

  void read_extras(Metadata& /*metadata*/, Native& native) override {
    const auto record = [&](std::string key, std::int64_t value) {
      native.storage[std::move(key)] = concat(value);
    };
    // Between the headers and the pixels lie the masks or the palette, and perhaps a profile.
    const std::int64_t first = kFileHeaderBytes + header_bytes_;
    const std::int64_t masks =
        has_masks() && header_bytes_ == kInfoHeader ? (method_ == kMasked ? 12 : 16) : 0;
    const std::int64_t colours =
        std::max<std::int64_t>(colours_, std::min(field(kColoursUsed), 256U));
    const std::int64_t headers_end =
        first + masks + colours * (header_bytes_ == kCoreHeader ? 3 : 4);
    Window file(source_);
    if (headers_end <= field(kPixelsAt)) native.storage.emplace("headers", file.at(0, headers_end));
    record("depth", depth_);
    record("colours", colours_);
    record("top down", top_down_);
    record("runs", has_runs());
    for (int c = 0; c < 4; ++c) {
      record(concat("mask ", c), masks_[c]);
      if (std::popcount(masks_[c]) > 8) native.lose("samples of over 8 bits");
    }
    if (const std::optional<std::uint32_t> spare = spare_bits(file)) {
      record("spare", *spare);
    } else {
      native.lose("a fourth channel that is not marked as alpha");
    }
    if (header_bytes_ >= kColourHeader && field(kColourSpace) == 0)
      native.add(
          {"calibration", start_.substr(kColourSpace, kIntent - kColourSpace), about::kColours});
    if (field(kColourSpace) == kLinkedProfile) native.lose("the name of a colour profile");
    native.lose_trailer(file, end_of_content());
  }

  std::optional<std::int64_t> end_of_file(std::int64_t start) override {
    const std::int64_t stated =
        little_endian_at(Window(source_).at(start, kPixelsAt), kFileSize, 4);
    return start + std::max(stated, start == 0 ? end_of_content() : 0);
  }

  void check_length() override {
    source_.seek(field(kPixelsAt));
    // Not even jumps, of 4 bytes and up to 255 rows, make a real file denser than this.
    const std::int64_t least = has_runs() ? format_.width * format_.height / (255 * 255)
                                          : format_.height * row_bytes(format_.width, depth_);
    if (source_.remaining() < least) fail_truncated();
  }

  void decode(const View& stored) override {
    source_.seek(field(kPixelsAt));
    const View rows =
        top_down_ ? stored
                  : View(stored.row(format_.height - 1), format_, {.pitch = -stored.pitch()});
    if (has_runs()) return read_runs(rows);
    const std::int64_t width = format_.width;
    const std::int64_t pitch = row_bytes(width, depth_);
    const std::int64_t band = rows_in_band(pitch, format_.height);
    std::vector<std::byte> packed(band * pitch);
    std::vector<std::byte> indices(depth_ < 8 ? band * width : 0);
    for_each_band(format_.height, band, [&](std::int64_t top, std::int64_t count) {
      source_.read(packed.data(), count * pitch);
      const RowsIn from{packed.data(), pitch};
      const RowsOut to{rows.row(top), rows.pitch()};
      if (depth_ > 8) return unmask(from, count, to);
      if (depth_ == 8) return look_up(from, count, to);
      unpack_rows(from, {.bits = depth_, .stretches = false}, width, count,
                  {indices.data(), width});
      look_up({indices.data(), width}, count, to);
    });
  }

 private:
  /// A field that this version of the header lacks is 0.
  [[nodiscard]] std::uint32_t field(std::int64_t at, int bytes = 4) const {
    return at + bytes > kFileHeaderBytes + header_bytes_ ? 0 : little_endian_at(start_, at, bytes);
  }

  [[nodiscard]] bool has_runs() const { return method_ == kRuns8 || method_ == kRuns4; }
  [[nodiscard]] bool has_masks() const {
    return (method_ == kMasked || method_ == kMaskedWithAlpha) && header_bytes_ != kOs2Header;
  }

  [[nodiscard]] std::int64_t end_of_content() const {
    const std::int64_t runs = field(kPixelBytes) != 0 ? field(kPixelBytes) : source_.size();
    const double plain =
        static_cast<double>(format_.height) * static_cast<double>(row_bytes(format_.width, depth_));
    const auto pixels =
        has_runs() ? runs : static_cast<std::int64_t>(std::clamp<double>(plain, 0, UINT32_MAX));
    const bool has_profile =
        field(kColourSpace) == kEmbeddedProfile || field(kColourSpace) == kLinkedProfile;
    const std::int64_t profile_end =
        has_profile ? kFileHeaderBytes + field(kProfileAt) + field(kProfileBytes) : 0;
    return std::min(std::max(field(kPixelsAt) + pixels, profile_end), source_.size());
  }

  /// The bits of a 32-bit pixel that no mask covers, if all pixels have the same.
  [[nodiscard]] std::optional<std::uint32_t> spare_bits(Window& file) const {
    const std::uint32_t spare = ~(masks_[0] | masks_[1] | masks_[2] | masks_[3]);
    if (depth_ != 32 || spare == 0) return 0;
    const std::uint32_t first = little_endian_at(file.at(field(kPixelsAt), 4), 0, 4) & spare;
    const std::int64_t bytes = 4 * format_.width * format_.height;
    constexpr std::int64_t kPartBytes = 64 << 10;
    for (std::int64_t done = 0; done < bytes; done += kPartBytes) {
      const std::string_view part =
          file.at(field(kPixelsAt) + done, std::min(kPartBytes, bytes - done));
      for (std::size_t at = 0; at < part.size(); at += 4) {
        if ((little_endian_at(part, at, 4) & spare) != first) return std::nullopt;
      }
    }
    return first;
  }

  void check_method() const {
    if (method_ != kPlain && !has_runs() && !has_masks()) {
      fail(Category::unsupported, "BMP's compression ", method_,
           " is not supported; convert it to PNG");
    }
    const bool suits =
        has_runs()    ? depth_ == (method_ == kRuns8 ? 8 : 4)
        : has_masks() ? depth_ == 16 || depth_ == 32
                      : depth_ == 24 || (depth_ <= 32 && std::has_single_bit<unsigned>(depth_));
    if (!suits) fail_damaged("it cannot have ", depth_, " bits a pixel");
  }

  void read_palette(std::int64_t entry_bytes) {
    const std::int64_t first = kFileHeaderBytes + header_bytes_;
    const std::int64_t used = field(kColoursUsed) == 0 ? 256 : field(kColoursUsed);
    const std::int64_t count =
        std::min({used, std::int64_t{1} << depth_, (field(kPixelsAt) - first) / entry_bytes});
    if (count < 1) fail_damaged("it has no palette");
    colours_ = count;
    for (std::int64_t i = 0; i < count; ++i) {
      const std::uint32_t bgr = little_endian_at(start_, first + i * entry_bytes, 3);
      for (int c = 0; c < 3; ++c) palette_[i][c] = static_cast<std::byte>(bgr >> (16 - 8 * c));
      if (bgr != (bgr & 0xFF) * 0x010101) format_.channels = 3;
    }
  }

  /// Every gray BMP has a palette, and those are spared a second look at their pixels.
  [[nodiscard]] bool repeats_a_colour() const {
    std::vector colours(palette_.begin(), palette_.begin() + colours_);
    std::ranges::sort(colours);
    return std::ranges::adjacent_find(colours) != colours.end();
  }

  /// Each index stands for itself.
  void keep_indices() {
    has_indices_ = true;
    format_.channels = 1;
    for (std::size_t i = 0; i < palette_.size(); ++i) palette_[i][0] = static_cast<std::byte>(i);
  }

  void read_masks() {
    masks_ = depth_ == 16 ? std::array{0x7C00U, 0x3E0U, 0x1FU, 0U}
                          : std::array{0xFF0000U, 0xFF00U, 0xFFU, 0U};
    const int stated = method_ == kMaskedWithAlpha || header_bytes_ >= kAlphaHeader ? 4 : 3;
    for (int c = 0; has_masks() && c < stated; ++c)
      masks_[c] = little_endian_at(start_, kMasks + 4 * c, 4);
    format_.alpha = masks_[3] != 0;
    format_.channels = format_.alpha ? 4 : 3;
  }

  void paint(const View& rows, std::int64_t x, std::int64_t y, int index) const {
    if (format_.channels == 1) {
      rows.row(y)[x] = palette_[index][0];
    } else {
      std::memcpy(rows.row(y) + 3 * x, palette_[index].data(), 3);
    }
  }

  void look_up(RowsIn indices, std::int64_t rows, RowsOut to) const {
    const auto colour = [indices, palette = palette_.data()](std::int64_t x, std::int64_t y) {
      return palette[std::to_integer<int>(indices[y][x])].data();
    };
    if (format_.channels == 1) {
      for_each_place(format_.width, rows, [=](auto x, auto y) { to[y][x] = *colour(x, y); });
    } else {
      for_each_place(format_.width, rows,
                     [=](auto x, auto y) { std::memcpy(to[y] + 3 * x, colour(x, y), 3); });
    }
  }

  void unmask(RowsIn from, std::int64_t rows, RowsOut to) const {
    const std::int64_t width = format_.width;
    const int channels = format_.channels;
    const int size = depth_ / 8;
    for (int c = 0; c < channels; ++c) {
      const int shift = std::countr_zero(masks_[c]) % 32;
      const std::uint64_t most = masks_[c] >> shift;
      if (most == 255 && shift % 8 == 0 && shift < depth_) {
        for_each_place(width, rows, [=](std::int64_t x, std::int64_t y) {
          to[y][x * channels + c] = from[y][x * size + shift / 8];
        });
        continue;
      }
      for_each_place(width, rows, [=](std::int64_t x, std::int64_t y) {
        std::uint32_t pixel = 0;
        std::memcpy(&pixel, from[y] + x * size, size);
        to[y][x * channels + c] = static_cast<std::byte>((pixel >> shift & most) * 255 /
                                                         std::max<std::uint64_t>(most, 1));
      });
    }
  }

  int next_byte() {
    const int byte = source_.get();
    if (byte == EOF) fail_truncated();
    return byte;
  }

  /// Pairs of a count and a value. A count of 0 is an escape: the end of a row (0) or of the image
  /// (1), a jump (2), or so many pixels as they are. What is jumped over has the first colour.
  void read_runs(const View& rows) {
    for (std::int64_t y = 0; y < format_.height; ++y) {
      for (std::int64_t x = 0; x < format_.width; ++x) paint(rows, x, y, 0);
    }
    std::int64_t x = 0;
    std::int64_t y = 0;
    const auto put = [&](int byte, int i) {
      if (x < format_.width)
        paint(rows, x++, y, depth_ == 8 ? byte : byte >> (i % 2 == 0 ? 4 : 0) & 15);
    };
    while (y < format_.height) {
      const int count = next_byte();
      const int value = next_byte();
      if (count > 0) {
        for (int i = 0; i < count; ++i) put(value, i);
      } else if (value < 2) {
        x = 0;
        y = value == 0 ? y + 1 : format_.height;
      } else if (value == 2) {
        x += next_byte();
        y += next_byte();
      } else {
        for (int i = 0, byte = 0; i < value; put(byte, i++)) {
          if (depth_ == 8 || i % 2 == 0) byte = next_byte();
        }
        if ((value * depth_ + 7) / 8 % 2 != 0) next_byte();
      }
    }
  }

  Source& source_;
  std::string start_;  ///< The headers and the palette.
  std::int64_t header_bytes_ = 0;
  Format format_;  ///< Gray if the palette is.
  bool top_down_ = false;
  bool has_indices_ = false;
  int depth_ = 0;
  std::int64_t colours_ = 0;  ///< In the palette.
  std::uint32_t method_ = kPlain;
  std::array<std::array<std::byte, 3>, 256> palette_{};
  std::array<std::uint32_t, 4> masks_{};
};

}  // namespace

std::unique_ptr<Decoder> bmp_decoder(Source& source, const ReadOptions& options) {
  return std::make_unique<BmpDecoder>(source, options.palette);
}

}  // namespace pixfuse::io
