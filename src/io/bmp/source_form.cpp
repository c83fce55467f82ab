#include "io/bmp/source_form.hpp"

#include <cstring>

#include "io/bmp/headers.hpp"
#include "io/little_endian.hpp"
#include "io/palette.hpp"
#include "io/rows.hpp"
#include "io/samples.hpp"

namespace pixfuse::io {
namespace {

using namespace bmp;

/// Equal indices become a count and a value. Four or more that differ go as they are.
void append_runs(std::span<const std::byte> row, int depth, std::vector<std::byte>& to) {
  constexpr std::size_t kLongest = 252;  // multiples of 4 need no padding
  const auto put = [&](std::size_t value) { to.push_back(static_cast<std::byte>(value)); };
  while (!row.empty()) {
    const auto ahead = row.first(std::min(row.size(), kLongest));
    std::size_t count = std::ranges::adjacent_find(ahead) - ahead.begin();
    if (count >= 4) {
      count -= count % 4;
      put(0);
      put(count);
      to.resize(to.size() + count * depth / 8);
      pack_samples(row.data(), {.bits = depth, .stretches = false},
                   static_cast<std::int64_t>(count), &to[to.size() - count * depth / 8]);
    } else {
      count = std::ranges::find_if(ahead, [&](std::byte index) { return index != row[0]; }) -
              ahead.begin();
      put(count);
      put(std::to_integer<std::size_t>(row[0]) * (depth == 4 ? 0x11 : 1));
    }
    row = row.subspan(count);
  }
  put(0);
  put(0);
}

class SourceForm {
 public:
  SourceForm(const ConstView& page, const Native& native, Remarks& remarks)
      : page_(page),
        native_(native),
        remarks_(remarks),
        headers_(native.text("headers")),
        version_(little_endian_at(headers_, kHeaderSize, 4)),
        depth_(static_cast<int>(native.number("depth"))),
        top_down_(native.number("top down") != 0),
        has_runs_(native.number("runs") != 0) {}

  /// Returns false if the form cannot hold the page.
  bool store_pixels() {
    const Format& format = page_.format();
    if (version_ == kCoreHeader && std::max(format.width, format.height) > UINT16_MAX) return false;
    if (format.alpha != (native_.number("mask 3") != 0)) return false;
    return depth_ <= 8 ? store_indices() : store_masked();
  }

  void write(const Metadata& metadata, const Native& native, Sink& sink) {
    const Format& format = page_.format();
    const bool is_core = version_ == kCoreHeader;
    const std::size_t end = headers_.size() + pixels_.size();
    check_bmp_size(static_cast<std::int64_t>(end + metadata.profile.size()));
    set(kFileSize, end + metadata.profile.size());
    set(kPixelsAt, headers_.size());
    set(kWidth, format.width, is_core ? 2 : 4);
    set(is_core ? kWidth + 2 : kHeight, top_down_ ? -format.height : format.height,
        is_core ? 2 : 4);
    if (field(kPixelBytes) != 0) set(kPixelBytes, pixels_.size());
    if (!native.states(metadata.resolution)) {
      set(kPerMetre, per_metre(metadata.resolution.value_or(Resolution()).x));
      set(kPerMetre + 4, per_metre(metadata.resolution.value_or(Resolution()).y));
    }
    if (field(kColourSpace) == kEmbeddedProfile || field(kColourSpace) == kLinkedProfile) {
      if (metadata.profile.empty()) set(kColourSpace, kSrgb);
      set(kProfileAt, metadata.profile.empty() ? 0 : end - kFileHeaderBytes);
      set(kProfileBytes, metadata.profile.size());
    }
    sink.write(headers_);
    sink.write(as_text(pixels_));
    sink.write(as_text(metadata.profile));
  }

 private:
  // A field that this version of the header lacks is 0, and stays so.
  [[nodiscard]] bool has(Field at, int size) const {
    return at + size <= kFileHeaderBytes + version_;
  }
  [[nodiscard]] std::uint32_t field(Field at) const {
    return has(at, 4) ? little_endian_at(headers_, at, 4) : 0;
  }
  void set(Field at, std::uint64_t value, int size = 4) {
    if (has(at, size)) headers_.replace(at, size, little_endian(value, size));
  }

  [[nodiscard]] std::int64_t row_at(std::int64_t index) const {
    return top_down_ ? index : page_.format().height - 1 - index;
  }

  bool store_indices() {
    const std::size_t first = kFileHeaderBytes + version_;
    const std::size_t entry_bytes = version_ == kCoreHeader ? 3 : 4;
    std::vector<Rgba> palette;
    for (std::size_t at = first; std::ssize(palette) < native_.number("colours");
         at += entry_bytes) {
      const auto level = [&](int c) { return static_cast<std::uint8_t>(headers_.at(at + c)); };
      palette.push_back({level(2), level(1), level(0), 255});
    }
    std::optional<Indexed> indexed =
        native_.number(kReadAsIndices) != 0
            ? keep_indices(page_, palette, remarks_)
            : index_colours(page_, palette, std::size_t{1} << depth_, native_, remarks_);
    if (!indexed) return false;
    if (indexed->is_new) {
      indexed->palette.resize(std::size_t{1} << depth_, indexed->palette.back());
      headers_.resize(first);
      for (const auto& [red, green, blue, alpha] : indexed->palette)
        headers_ += little_endian(red << 16 | green << 8 | blue, static_cast<int>(entry_bytes));
      set(kColoursUsed, 0);
      set(kColoursUsed + 4, 0);  // how many of them matter
    }
    const std::int64_t width = page_.format().width;
    const std::int64_t height = page_.format().height;
    const RowsIn from{&indexed->indices[row_at(0) * width], top_down_ ? width : -width};
    if (has_runs_) {
      for (std::int64_t y = 0; y < height; ++y)
        append_runs(std::span(from[y], width), depth_, pixels_);
      pixels_.back() = std::byte{1};  // the last row's end is the picture's
    } else {
      pack_rows(from, {.bits = depth_, .stretches = false}, width, height, make_rows());
    }
    return true;
  }

  bool store_masked() {
    const Format format = page_.format();
    const auto spare = static_cast<std::uint32_t>(native_.number("spare"));
    std::array<std::array<std::optional<std::uint32_t>, 256>, 4> bits_for{};
    for (int c = 0; c < 4; ++c) {
      const auto mask = static_cast<std::uint32_t>(native_.number(concat("mask ", c)));
      const int shift = std::countr_zero(mask) % 32;
      const std::uint64_t most = mask >> shift;
      for (std::uint64_t level = 0; level < 256; ++level) {
        // Reading rounds down. Within 1 of what it gives, as `invert` leaves levels, counts as
        // equal.
        const std::uint64_t stored = (level * most + 127) / 255;
        const std::uint64_t back = most == 0 ? level : stored * 255 / most;
        if (back + 1 >= level && back <= level + 1) bits_for[c][level] = stored << shift & mask;
      }
    }
    const RowsOut rows = make_rows();
    for (std::int64_t y = 0; y < format.height; ++y) {
      std::byte* to = rows[y];
      for (std::int64_t x = 0; x < format.width; ++x, to += depth_ / 8) {
        const Rgba colour = rgba_of(page_.row(row_at(y)) + x * format.channels, format);
        std::uint32_t pixel = spare;
        for (int c = 0; c < 4; ++c) {
          if (!bits_for[c][colour[c]]) {
            remarks_.note("the result no longer fits ", depth_,
                          " bits a pixel, so it was stored with more");
            return false;
          }
          pixel |= *bits_for[c][colour[c]];
        }
        std::memcpy(to, &pixel, depth_ / 8);
      }
    }
    return true;
  }

  RowsOut make_rows() {
    const std::int64_t pitch = row_bytes(page_.format().width, depth_);
    pixels_.resize(page_.format().height * pitch);
    return {pixels_.data(), pitch};
  }

  const ConstView& page_;
  const Native& native_;
  Remarks& remarks_;
  std::string headers_;  ///< With the masks and the palette.
  std::int64_t version_;
  int depth_;
  bool top_down_;
  bool has_runs_;
  std::vector<std::byte> pixels_;
};

}  // namespace

bool write_bmp_as_source(const ConstView& page, const Metadata& metadata, const Native& native,
                         const Output& output) {
  if (native.text("headers").empty() || output.options.bits) return false;
  SourceForm form(page, native, output.remarks);
  if (!form.store_pixels()) return false;
  form.write(metadata, native, output.sink);
  return true;
}

}  // namespace pixfuse::io
