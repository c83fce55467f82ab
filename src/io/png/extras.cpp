#include "io/png/extras.hpp"

#include "io/metadata/edits.hpp"
#include "io/metadata/photoshop.hpp"
#include "io/png/chunks.hpp"
#include "io/png/colour_chunks.hpp"
#include "io/png/compressed.hpp"
#include "io/png/text_chunks.hpp"
#include "io/text.hpp"

namespace pixfuse::io {
namespace {

constexpr std::string_view kExifAsText = "EXIF as text";

bool is_letter(char c) { return (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z'); }
bool is_chunk_name(std::string_view name) {
  return name.size() == 4 && std::ranges::all_of(name, is_letter);
}

/// What a chunk that is copied as it is speaks of. Nothing for one whose meaning is unknown.
std::optional<about::Subjects> subjects_of_chunk(std::string_view name, std::string_view data) {
  if (is_among(name,
               {"gAMA", "sRGB", "mDCV", "mDCv", "cLLI", "cLLi", "tIME", "oFFs", "gIFg", "sPLT"}))
    return 0;
  // PQ, HLG and linear light must stay marked, whatever the primaries were.
  if (name == "cICP" && data.size() == 4 && is_among(data[1], {8, 16, 18})) return 0;
  if (is_among(name, {"cHRM", "cICP"})) return about::kColours;
  if (name == "pCAL") return about::kSamples;
  if (is_among(name, {"sBIT", "bKGD", "hIST"})) return about::kStorage;
  if (is_among(name, {"sTER", "vpAg", "caNv"})) return about::kPositions;
  if (name == "sCAL") return about::kPixelSize;
  if (name == "pHYs" && data.size() == 9)
    return about::kResolution | (data.substr(0, 4) == data.substr(4, 4) ? 0 : about::kPixelShape);
  return std::nullopt;
}

class ChunkCollector {
 public:
  ChunkCollector(Metadata& metadata, Native& native) : metadata_(metadata), native_(native) {}

  void add(const std::string& name, std::string data, bool follows_pixels) {
    if (is_among(name, {"IHDR", "PLTE", "tRNS"})) {
      native_.storage.emplace(name, std::move(data));
    } else if (name == "iCCP") {
      native_.storage.emplace(name, data.substr(0, data.find('\0')));
    } else if (name == "eXIf") {
      if (std::exchange(has_exif_, true)) native_.lose("a second chunk eXIf");
    } else if (name == "exIf") {  // its name in the draft
      add_block(metadata_, native_, Block::Kind::exif, "", std::move(data));
    } else if (is_among(name, {"tEXt", "zTXt", "iTXt"})) {
      add_text({.name = name, .data = std::move(data)});
    } else if (const std::optional<about::Subjects> subjects = subjects_of_chunk(name, data)) {
      native_.add({name, std::move(data), *subjects});
    } else if (name == "caBX") {
      native_.lose("content credentials (C2PA)");
    } else if (is_among(name, {"gmAP", "gdAT"})) {
      native_.lose("a gain map");
    } else if (is_among(name, {"iDOT", "prVW"})) {
      // Apple's index into the compressed pixels, and Fireworks' preview.
    } else if (is_chunk_name(name) && name.back() >= 'a') {
      // A small last letter says that a chunk still holds when the pixels have changed.
      const std::optional<std::string> plain = unpack(data);
      native_.add_unknown({.name = name, .data = data, .follows_pixels = follows_pixels},
                          plain ? *plain : data, "the chunk " + name);
    } else {
      native_.lose(is_chunk_name(name) ? "the chunk " + name : "a damaged chunk");
    }
  }

 private:
  std::optional<std::string> unpack(std::string_view packed) {
    const std::optional<std::size_t> size = inflated_size(packed, budget_);
    if (!size) return std::nullopt;
    budget_ -= *size;
    native_.count_unpacked(static_cast<std::int64_t>(*size));
    return inflated(packed, *size);
  }

  void add_text(Block chunk) {
    const std::optional<PngText> text = parse_text_chunk(
        chunk.name, chunk.data, [&](std::string_view packed) { return unpack(packed); });
    if (!text) return native_.lose("text that is damaged or too large");
    if (text->keyword == kXmpKeyword)
      return add_block(metadata_, native_, Block::Kind::xmp, "", text->text);
    if (text->keyword == "Comment" && !text->has_language)
      return metadata_.comments.push_back(text->text);
    if (text->keyword.starts_with(kRawProfile)) return add_raw_profile(std::move(chunk), *text);

    // ImageMagick repeats EXIF's tags as text.
    const std::string keyword = lower_case(text->keyword);
    if (starts_with_any(keyword, {"exif:thumbnail:", "exif:makernote", "exif:jpeginterchange"}))
      return;
    if (contains_any(keyword, {"gps", "latitude", "longitude"}) ||
        is_among(keyword, {"location", "city", "country"}))
      chunk.subjects = about::kLocation;
    if (starts_with_any(keyword, {"exif:pixelx", "exif:pixely", "exif:image", "exif:exifimage",
                                  "exif:subjectarea", "exif:orientation"}) &&
        !contains_any(keyword, {"description", "unique"}))
      chunk.subjects = about::kPositions;
    native_.add_unknown(std::move(chunk), concat(text->keyword, ' ', text->text), "a text chunk");
  }

  void add_raw_profile(Block chunk, const PngText& text) {
    const std::optional<std::string> parsed = parse_raw_profile(text.text);
    if (!parsed) return native_.lose("text that is damaged or too large");
    std::string data = *parsed;
    const std::string type = lower_case(skip(text.keyword, kRawProfile.size()));
    if (type == "xmp" || (type == "app1" && data.starts_with("http:"))) {
      add_block(metadata_, native_, Block::Kind::xmp, "", std::string(skip(data, data.find('<'))));
    } else if (type == "exif" || type == "app1") {
      if (metadata_.exif.empty()) native_.storage.emplace(kExifAsText, "1");
      add_block(metadata_, native_, Block::Kind::exif, "", std::move(data));
    } else if (type == "iptc" && data.starts_with('\x1C')) {
      add_block(metadata_, native_, Block::Kind::iptc, "", std::move(data));
    } else if (type == "iptc" || type == "8bim") {
      add_block(metadata_, native_, Block::Kind::photoshop, "",
                std::string(skip(data, data.find("8BIM"))));
    } else {
      if (type == "icc" || type == "icm") chunk.subjects = about::kColours;
      native_.add_unknown(std::move(chunk), data, "a raw profile");
    }
  }

  Metadata& metadata_;
  Native& native_;
  bool has_exif_ = false;
  std::size_t budget_ = 64 << 20;  ///< The bytes that may still be unpacked.
};

Block chunk_for(Block::Kind kind, std::string_view data) {
  if (kind == Block::Kind::xmp) return unicode_chunk(kXmpKeyword, data);
  if (kind == Block::Kind::exif) return raw_profile_chunk("exif", concat("Exif", '\0', '\0', data));
  // As ExifTool writes it.
  if (kind == Block::Kind::iptc) return raw_profile_chunk("iptc", iptc_resource(data));
  return raw_profile_chunk("8bim", data);
}

}  // namespace

void read_png_extras(Source& source, Metadata& metadata, Native& native) {
  const std::int64_t before = source.position();
  ChunkCollector collector(metadata, native);
  bool follows_pixels = false;
  bool is_animated = false;
  bool has_frame = false;
  Chunk chunk = chunk_at(source, kPngSignature.size());
  for (; chunk.name != "IEND"; chunk = chunk_at(source, chunk.end())) {
    if (chunk.name == "IDAT" && is_animated && !has_frame)
      native.lose("a still picture apart from the animation");
    follows_pixels |= chunk.name == "IDAT";
    is_animated |= chunk.name == "acTL" && !follows_pixels;
    has_frame |= chunk.name == "fcTL";
    if (chunk.name == "IDAT" || (is_animated && is_among(chunk.name, {"acTL", "fcTL", "fdAT"})))
      continue;
    if (std::optional<std::string> data = chunk_data(source, chunk)) {
      collector.add(chunk.name, std::move(*data), follows_pixels);
    } else {
      native.lose("a damaged chunk");
    }
  }
  source.seek(before);
  Window file(source);
  native.lose_trailer(file, chunk.end());
}

std::vector<Block> metadata_chunks(const Metadata& metadata, const Native& native) {
  std::vector<Block> chunks;
  const ColourChunks colours = chunks_behind(metadata.profile);
  for (const auto& [name, data] : colours) {
    if (native.find(name) == nullptr) chunks.push_back({name, data});
  }
  if (!metadata.profile.empty() && colours.empty())
    chunks.push_back({"iCCP", pack_png_profile(metadata.profile, native.text("iCCP"))});
  if (const auto given = metadata.resolution;
      given && per_metre(given->x) != 0 && native.find("pHYs") == nullptr)
    chunks.push_back(
        {"pHYs", concat(big_endian(per_metre(given->x)), big_endian(per_metre(given->y)), '\1')});
  if (const std::string_view exif = as_text(metadata.exif); !exif.empty()) {
    // Viewers turn a picture by eXIf, and not by text.
    chunks.push_back(native.number(kExifAsText) != 0 ? chunk_for(Block::Kind::exif, exif)
                                                     : Block{"eXIf", std::string(exif)});
  }
  if (!metadata.xmp.empty()) chunks.push_back(chunk_for(Block::Kind::xmp, metadata.xmp));
  if (!metadata.iptc.empty())
    chunks.push_back(chunk_for(Block::Kind::iptc, as_text(metadata.iptc)));
  for (const std::string& comment : metadata.comments)
    chunks.push_back(text_chunk("Comment", comment));
  for (const Block& block : native.blocks) {
    if (block.kind != Block::Kind::opaque) {
      chunks.push_back(chunk_for(block.kind, block.data));
    } else if (is_chunk_name(block.name)) {
      chunks.push_back(block);
    }
  }
  return chunks;
}

}  // namespace pixfuse::io
