#include "io/tiff/meaning_tags.hpp"

#include <charconv>
#include <cmath>
#include <utility>

#include "core/fail.hpp"
#include "io/text.hpp"
#include "io/tiff/tag_reader.hpp"

namespace pixfuse::io {
namespace {

/// Most files have neither tag, and libtiff tells that without another look at the file.
std::optional<TagField> meaning_field(const TiffFile& file, const TagReader& reader, int tag) {
  const auto is_stated = [&] {
    for (int i = 0; i < TIFFGetTagListCount(file.get()); ++i) {
      if (std::cmp_equal(TIFFGetTagListEntry(file.get(), i), tag)) return true;
    }
    return false;
  };
  if (!is_stated()) return std::nullopt;
  return find_field(reader.fields(static_cast<std::int64_t>(TIFFCurrentDirOffset(file.get()))),
                    tag);
}

std::optional<double> parse_no_data(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" +"), text.size()));
  double value = 0;
  const bool is_number =
      std::from_chars(text.data(), text.data() + text.size(), value).ec == std::errc();
  return is_number ? std::optional(value) : std::nullopt;
}

/// What reading multiplies samples by.
double stretch_of(SampleCode code) {
  return code.stretches && code.bits < 8 ? 255.0 / ((1 << code.bits) - 1) : 1;
}

float mark_as_read(double mark, SampleCode code) {
  return static_cast<float>(stretch_of(code) == 1 ? mark : std::round(mark * stretch_of(code)));
}

double mark_as_stored(float mark, SampleCode code) {
  if (stretch_of(code) != 1) return std::round(mark / stretch_of(code));
  // As `f32`, the largest integer of 32 bits is one more than its type holds.
  if (code.kind == SampleCode::Kind::real || code.bits < 32) return mark;
  return std::min<double>(mark, code.kind == SampleCode::Kind::integer ? INT32_MAX : UINT32_MAX);
}

}  // namespace

std::optional<double> no_data_in(const Native& native) {
  const Block* tag = native.find(concat(kGdalNoData));
  return tag != nullptr ? parse_no_data(skip(tag->data, 2)) : std::nullopt;  // after its type
}

std::optional<double> tiff_no_data(const TiffFile& file, Window& bytes) {
  const TagReader reader(bytes);
  const std::optional<TagField> field = meaning_field(file, reader, kGdalNoData);
  return field ? parse_no_data(reader.raw(*field)) : std::nullopt;
}

std::optional<double> tiff_no_data(const DirectoryChain& chain, std::int64_t index) {
  const std::optional<TagField> field = find_field(chain.fields(index), kGdalNoData);
  return field ? parse_no_data(chain.reader().raw(*field)) : std::nullopt;
}

Meaning tiff_meaning(const TiffFile& file, const TiffLayout& layout, Window& bytes) {
  using enum TiffLayout::Colours;
  if (layout.colours != as_stored && layout.colours != inverted && layout.colours != indices)
    return {};
  Meaning meaning = layout.code.meaning();
  meaning.integers = layout.code.integers();
  if (layout.code.no_data && layout.colours != inverted)
    meaning.no_data = mark_as_read(*layout.code.no_data, layout.code);
  const TagReader reader(bytes);
  const std::optional<TagField> field = meaning_field(file, reader, TIFFTAG_WHITELEVEL);
  if (field && layout.code == SampleCode::of(Type::u16)) {
    if (const std::int64_t level = reader.number(*field, 0); level > 0 && level < 65'535)
      meaning.white = static_cast<float>(level);
  }
  return meaning;
}

void add_meaning_tags(const Format& format, SampleCode code, TiffDirectory& tags) {
  const Meaning& meaning = format.meaning;
  if (meaning.no_data) tags.set_text(kGdalNoData, concat(mark_as_stored(*meaning.no_data, code)));
  tags.erase(TIFFTAG_WHITELEVEL);
  if (code != SampleCode::of(Type::u16) || meaning.white.value_or(kFullRange) == kFullRange) return;
  // ImageJ and tifffile read 16 bits far more widely than packed ones, so those are written.
  const auto level = static_cast<int>(std::min(std::round(*meaning.white), 65'535.0F));
  tags.set_shorts(TIFFTAG_WHITELEVEL, std::vector(format.channels, level));
}

}  // namespace pixfuse::io
