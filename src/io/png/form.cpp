#include "io/png/form.hpp"

#include <png.h>

#include <cstring>

#include "io/big_endian.hpp"

namespace pixfuse::io {
namespace {

constexpr std::size_t kDepthAt = 8;  // in IHDR
constexpr std::size_t kColourTypeAt = 9;
constexpr std::size_t kInterlaceAt = 12;

int header_byte(const Native& native, std::size_t at) {
  return static_cast<int>(big_endian_at(native.text("IHDR"), at, 1));
}

unsigned white_at(int depth) { return (1U << depth) - 1; }

/// Calls `holds` with the samples of each pixel, until it says no.
template <class Holds>
bool all_pixels(const ConstView& page, Holds holds) {
  const Format& format = page.format();
  const int size = sample_bytes(format.type);
  std::array<unsigned, 4> pixel{};
  for (std::int64_t y = 0; y < format.height; ++y) {
    const std::byte* sample = page.row(y);
    for (std::int64_t x = 0; x < format.width; ++x) {
      for (int c = 0; c < format.channels; ++c, sample += size)
        pixel[c] = std::to_integer<unsigned>(sample[0]) |
                   (size == 2 ? std::to_integer<unsigned>(sample[1]) << 8 : 0);
      if (!holds(pixel)) return false;
    }
  }
  return true;
}

std::vector<Rgba> source_palette(const Native& native) {
  const std::string_view colours = native.text("PLTE");
  const std::string_view alphas = native.text("tRNS");
  std::vector<Rgba> palette(
      std::min<std::size_t>(colours.size() / 3, 1U << std::min(header_byte(native, kDepthAt), 8)));
  for (std::size_t i = 0; i < palette.size(); ++i) {
    std::memcpy(palette[i].data(), &colours[3 * i], 3);
    palette[i][3] = i < alphas.size() ? alphas[i] : 255;
  }
  return palette;
}

/// Nothing unless exactly the pixels of one colour are transparent, and all others opaque.
std::optional<std::string> transparent_colour(const ConstView& page, int depth,
                                              std::string_view before) {
  const int colours = colours_of(page.format());
  const unsigned white = white_at(8 * sample_bytes(page.format().type));
  const unsigned scale = white / white_at(depth);
  std::array<unsigned, 4> key{};
  for (int c = 0; c < colours && std::ssize(before) == 2 * colours; ++c)
    key[c] = big_endian_at(before, 2 * c, 2) * scale;
  all_pixels(page, [&](const auto& pixel) {
    if (pixel[colours] == 0) key = pixel;
    return pixel[colours] != 0;
  });
  const bool fits = all_pixels(page, [&](const auto& pixel) {
    return pixel[colours] ==
           (std::equal(key.begin(), key.begin() + colours, pixel.begin()) ? 0 : white);
  });
  if (!fits) return std::nullopt;
  std::string data;
  for (int c = 0; c < colours; ++c) data += big_endian(key[c] / scale, 2);
  return data;
}

/// Whether no channel has more levels than sBIT's significant bits allow.
bool has_few_levels(const ConstView& page, std::string_view significant) {
  const int channels = std::min<int>(page.format().channels, static_cast<int>(significant.size()));
  std::vector<bool> seen(std::size_t{4} << 16);
  std::array<unsigned, 4> levels{};
  return all_pixels(page, [&](const auto& pixel) {
    for (int c = 0; c < channels; ++c) {
      if (seen[4 * pixel[c] + c]) continue;
      seen[4 * pixel[c] + c] = true;
      if (++levels[c] > 1U << std::clamp<int>(significant[c], 0, 16)) return false;
    }
    return true;
  });
}

/// The source's bKGD as red, green and blue of 16 bits.
std::optional<std::array<unsigned, 3>> background_of(std::string_view data, const Native& native) {
  std::array<unsigned, 3> colour{};
  const std::vector<Rgba> palette = source_palette(native);
  const bool is_index = data.size() == 1 && big_endian_at(data, 0, 1) < palette.size();
  if (!is_index && data.size() != 2 && data.size() != 6) return std::nullopt;
  for (std::size_t c = 0; c < 3; ++c) {
    colour[c] = is_index ? 257 * palette[big_endian_at(data, 0, 1)][c]
                         : big_endian_at(data, 2 * c % data.size(), 2) *
                               (65'535 / white_at(header_byte(native, kDepthAt)));
  }
  return colour;
}

/// The chunk bKGD for that colour in another form; empty if the form has no room for it.
std::string background_in(PngForm& form, const std::array<unsigned, 3>& colour) {
  if (form.indexed) {
    std::vector<Rgba>& palette = form.indexed->palette;
    Rgba entry{0, 0, 0, 255};
    std::ranges::transform(colour, entry.begin(), [](unsigned level) { return level >> 8; });
    const std::size_t index = std::ranges::find(palette, entry) - palette.begin();
    if (index > white_at(form.depth)) return {};
    if (index == palette.size()) palette.push_back(entry);
    return big_endian(index, 1);
  }
  const auto level = [&](unsigned value) { return big_endian(value >> (16 - form.depth), 2); };
  if ((form.colour_type & PNG_COLOR_MASK_COLOR) != 0)
    return level(colour[0]) + level(colour[1]) + level(colour[2]);
  return level((299 * colour[0] + 587 * colour[1] + 114 * colour[2]) / 1000);
}

}  // namespace

PngForm::PngForm(const Format& format, const WriteOptions& options)
    : colour_type((format.channels >= 3 ? PNG_COLOR_MASK_COLOR : 0) |
                  (format.alpha ? PNG_COLOR_MASK_ALPHA : 0)),
      depth(options.bits.value_or(8 * sample_bytes(format.type))) {}

void PngForm::follow_source(const ConstView& page, const Native& native,
                            const WriteOptions& options, Remarks& remarks) {
  if (native.text("IHDR").size() <= kInterlaceAt) return;
  is_interlaced = header_byte(native, kInterlaceAt) != 0;
  if (options.bits) return;
  const Format& format = page.format();
  const int source_depth = header_byte(native, kDepthAt);
  const int source_type = header_byte(native, kColourTypeAt);
  const bool has_indices = native.number(kReadAsIndices) != 0;
  if (source_type == PNG_COLOR_TYPE_PALETTE && (has_indices || colours_of(format) == 3)) {
    indexed = has_indices ? keep_indices(page, source_palette(native), remarks)
                          : index_colours(page, source_palette(native), 256, native, remarks);
    if (!indexed) return;
    colour_type = source_type;
    for (depth = source_depth; indexed->palette.size() > 1U << depth;) depth *= 2;
    return;
  }
  if (source_depth < 8 && source_type == PNG_COLOR_TYPE_GRAY) {
    const unsigned step = 255 / white_at(source_depth);
    if (colours_of(format) == 1 && depth == 8 &&
        all_pixels(page, [&](const auto& pixel) { return pixel[0] % step == 0; }))
      depth = source_depth;
  }
  if (format.alpha && (source_type & PNG_COLOR_MASK_ALPHA) == 0 &&
      native.storage.contains("tRNS")) {
    transparent = transparent_colour(page, depth, native.text("tRNS"));
    if (transparent) colour_type &= ~PNG_COLOR_MASK_ALPHA;
    if (!transparent)
      remarks.note("one colour no longer stands for all transparency, so alpha was stored");
  }
  if ((colour_type & PNG_COLOR_MASK_ALPHA) != 0) depth = std::max(depth, 8);
  if (source_type == PNG_COLOR_TYPE_PALETTE) {
    remarks.note("the result is gray, so it was stored without a palette");
  } else if (source_depth < 8 && depth != source_depth) {
    remarks.note_wider(source_depth, depth);
  }
}

void PngForm::follow_source_in_any_frame(const Native& native, Remarks& remarks) {
  if (native.text("IHDR").size() <= kInterlaceAt) return;
  is_interlaced = header_byte(native, kInterlaceAt) != 0;
  if (header_byte(native, kDepthAt) < 8 ||
      header_byte(native, kColourTypeAt) == PNG_COLOR_TYPE_PALETTE)
    remarks.note(
        "the animation was stored with whole samples and no palette, which hold any frame");
}

void PngForm::fit_chunks(std::vector<Block>& chunks, const ConstView& page, const Native& native) {
  const bool knows_source = native.text("IHDR").size() > kInterlaceAt;
  const bool is_as_before = knows_source && colour_type == header_byte(native, kColourTypeAt) &&
                            depth == header_byte(native, kDepthAt) && !(indexed && indexed->is_new);
  for (Block& chunk : chunks) {
    if (chunk.name == "bKGD" && !is_as_before) {
      const auto colour = knows_source ? background_of(chunk.data, native) : std::nullopt;
      chunk.data = colour ? background_in(*this, *colour) : "";
    }
    if (chunk.name == "hIST" && !is_as_before) chunk.data.clear();
    if (chunk.name == "sBIT" && !(is_as_before && has_few_levels(page, chunk.data)))
      chunk.data.clear();
  }
  std::erase_if(chunks, [](const Block& chunk) {
    return chunk.subjects == about::kStorage && chunk.data.empty();
  });

  // A picture in true colour can suggest a palette.
  if (is_as_before && !indexed && (colour_type & PNG_COLOR_MASK_COLOR) != 0 &&
      native.storage.contains("PLTE"))
    chunks.insert(chunks.begin(), {"PLTE", std::string(native.text("PLTE"))});
  std::string alphas = transparent.value_or("");
  if (indexed) {
    for (const Rgba& entry : indexed->palette) alphas += static_cast<char>(entry[3]);
    const std::size_t needed = alphas.find_last_not_of('\xFF') + 1;
    alphas.resize(
        std::max(needed, is_as_before ? std::min(native.text("tRNS").size(), alphas.size()) : 0));
    if (alphas.empty() && page.format().alpha) alphas = "\xFF";
  }
  if (!alphas.empty()) chunks.push_back({"tRNS", alphas});
}

}  // namespace pixfuse::io
