#include "io/metadata/maker_note.hpp"

#include <tiff.h>

#include <array>

#include "io/metadata/sniff.hpp"
#include "io/text.hpp"

namespace pixfuse::io {
namespace {

constexpr std::int64_t kLongestHeader = 32;
constexpr std::int64_t kSmallestPreview = 256;
/// A blanked preview gets this tag, which no maker uses, so that no program offers to show it.
constexpr int kUnusedTag = 0xFFFF;

enum class Role { preview, preview_offset, directory, location };

struct KnownTag {
  std::string_view maker;
  Role role;
  int tag;
  int length_tag = 0;  ///< Of a `preview_offset`.
  int parent = 0;
};

// The numbers are those of ExifTool's tables of tag names. Olympus's layout began with Epson and
// Minolta, and Pentax's notes start with "AOC".
constexpr auto kKnownTags = std::to_array<KnownTag>({
    {"qvc", Role::preview, 0x2000},
    {"qvc", Role::preview_offset, 0x0004, 0x0003},
    {"aoc", Role::preview_offset, 0x0004, 0x0003},
    {"pentax", Role::preview_offset, 0x0004, 0x0003},
    {"ricoh", Role::preview_offset, 0x0004, 0x0003},
    {"minolta", Role::preview, 0x0081},
    {"minolta", Role::preview_offset, 0x0088, 0x0089},
    {"olymp", Role::preview, 0x0081},
    {"olymp", Role::preview, 0x0100},
    {"olymp", Role::preview, 0x0280},
    {"olymp", Role::preview_offset, 0x0088, 0x0089},
    {"olymp", Role::preview_offset, 0x1036, 0x1037},
    {"olymp", Role::preview_offset, 0x0101, 0x0102, 0x2020},
    {"olymp", Role::directory, 0x2010},
    {"olymp", Role::directory, 0x2020},
    {"olymp", Role::directory, 0x2030},
    {"olymp", Role::directory, 0x2040},
    {"olymp", Role::directory, 0x2050},
    {"om system", Role::preview, 0x0100},
    {"om system", Role::preview_offset, 0x0101, 0x0102, 0x2020},
    {"epson", Role::preview, 0x0280},
    {"sanyo", Role::preview, 0x0100},
    {"sony", Role::preview, 0x2001},
    {"leica", Role::preview, 0x0300},
    {"sigma", Role::preview_offset, 0x001A, 0x001B},
    {"nikon", Role::directory, 0x0011},
    {"nikon", Role::preview_offset, 0x0201, 0x0202, 0x0011},
    {"nikon", Role::location, 0x0039},
    {"samsung", Role::directory, 0x0035},
    {"samsung", Role::preview_offset, 0x0201, 0x0202, 0x0035},
    {"samsung", Role::location, 0x0030},
    {"samsung", Role::location, 0x0031},
    {"panasonic", Role::location, 0x0067},
    {"panasonic", Role::location, 0x0069},
    {"panasonic", Role::location, 0x006B},
    {"panasonic", Role::location, 0x006D},
    {"panasonic", Role::location, 0x006F},
    {"panasonic", Role::location, 0x0080},
});

const KnownTag* known_tag(std::string_view maker, Role role, int parent, int tag) {
  const auto* found = std::ranges::find_if(kKnownTags, [&](const KnownTag& each) {
    return each.tag == tag && each.role == role && each.parent == parent &&
           contains(maker, each.maker);
  });
  return found == kKnownTags.end() ? nullptr : found;
}

bool is_one_long(const TagField& field) { return field.type == TIFF_LONG && field.count == 1; }

}  // namespace

MakerNote::MakerNote(std::span<char> bytes, std::int64_t start, std::int64_t end,
                     std::int64_t header, bool big_endian, std::string_view make)
    : bytes_(bytes),
      window_({bytes.data(), bytes.size()}),
      start_(start),
      end_(end),
      header_(header),
      maker_(lower_case(make.substr(0, kLongestHeader)) + lower_case(window_.at(start, 16))),
      base_(header),
      budget_(4 * std::ssize(bytes)) {
  for (std::int64_t at = start; at <= start + kLongestHeader; at += 2) {
    for (const bool order : {big_endian, !big_endian}) {
      style_.big_endian = order;
      if (!is_directory_at(at)) continue;
      find_base(at);
      read_directory(at, 0);
      return;
    }
  }
}

bool MakerNote::is_directory_at(std::int64_t at) const {
  constexpr std::int64_t kMostEntries = 512;
  const std::int64_t count = reader().number_at(at, 2);
  if (count < 1 || count > kMostEntries || at < start_ || reader().link_at(at, count) > end_)
    return false;
  const std::vector<TagField> fields = reader().fields(at);
  const auto is_sound = [&](const TagField& field) {
    return field.type >= TIFF_BYTE && field.type <= TIFF_IFD8 && field.count < 1 << 24;
  };
  return is_sound(fields.front()) && 4 * std::ranges::count_if(fields, is_sound) >= 3 * count;
}

/// Unless the note's start tells, it is the base that puts most values inside the note, and the
/// first of them nearest to the directory.
void MakerNote::find_base(std::int64_t directory) {
  using namespace std::string_view_literals;
  if (directory - 8 >= start_ &&
      starts_with_any(window_.at(directory - 8, 4), {"II*\0"sv, "MM\0*"sv})) {
    base_ = directory - 8;
    return;
  }
  if (starts_with_any(window_.at(start_, 16),
                      {"OLYMPUS\0"sv, "OM SYSTEM", "PENTAX \0"sv, "Apple iOS", "FUJIFILM",
                       "RICOH\0II"sv, "RICOH\0MM"sv})) {
    base_ = start_;
    return;
  }
  std::vector<TagField> fields = TagReader(window_, 0, style_).fields(directory);
  const std::int64_t table_end = reader().link_at(directory, fields.size());
  std::erase_if(fields, [](const TagField& field) { return field.is_inline; });
  std::pair<std::int64_t, std::int64_t> best{0, 0};
  for (const std::int64_t base : {header_, start_, directory - 8, directory}) {
    std::pair<std::int64_t, std::int64_t> score{0, -end_};
    for (const TagField& field : fields) {
      if (base + field.value_at < table_end || base + field.end() > end_) continue;
      // A link of 4 bytes usually follows the table.
      score = {score.first + 1,
               std::max(score.second, -std::abs(base + field.value_at - table_end - 4))};
    }
    if (score <= best) continue;
    best = score;
    base_ = base;
  }
}

void MakerNote::read_directory(std::int64_t at, int parent) {
  const TagReader tags = reader();
  const std::vector<TagField> fields = tags.fields(at);
  tables_.emplace_back(at, tags.link_at(at, fields.size()) + 4);
  budget_ -= tables_.back().second - at;
  for (const TagField& field : fields) {
    if (budget_ < 0) return;
    if (tags.holds(field)) budget_ -= field.bytes();
    const std::int64_t inner = field.is_inline ? base_ + tags.number(field) : field.value_at;
    const bool is_table =
        parent == 0 && field.tag != 0 &&
        (field.type == TIFF_IFD || known_tag(maker_, Role::directory, 0, field.tag)) &&
        is_directory_at(inner);
    entries_.push_back({field, parent, is_table});
    if (is_table) read_directory(inner, field.tag);
  }
}

void MakerNote::for_extents(const std::function<void(std::int64_t, std::int64_t)>& visit) const {
  for (const auto& [start, end] : tables_) visit(start, end);
  for (const Entry& entry : entries_) {
    if (entry.tag != kUnusedTag && reader().holds(entry)) visit(entry.value_at, entry.end());
  }
}

std::vector<bool> MakerNote::used_bytes() const {
  std::vector<bool> used(bytes_.size());
  for_extents([&](std::int64_t start, std::int64_t end) {
    std::fill(used.begin() + start, used.begin() + std::min(end, std::ssize(used)), true);
  });
  return used;
}

void MakerNote::blank(std::int64_t start, std::int64_t end) {
  end = std::min(end, std::ssize(bytes_));
  if (start >= 0 && start < end) std::fill(bytes_.begin() + start, bytes_.begin() + end, '\0');
}

void MakerNote::blank_value(Entry& entry) {
  blank(entry.value_at, entry.end());
  entry.tag = kUnusedTag;
  style_.put(bytes_, entry.entry_at, 2, kUnusedTag);
}

/// A preview is often given by two neighbouring entries: its offset, and its length.
void MakerNote::blank_referenced_previews(const std::vector<bool>& used) {
  std::int64_t budget = 4 * std::ssize(bytes_);
  const auto try_pair = [&](const Entry& offset, const Entry& length) {
    if (!is_one_long(offset) || !is_one_long(length) || offset.is_table) return;
    const KnownTag* known = known_tag(maker_, Role::preview_offset, offset.parent, offset.tag);
    const std::int64_t start = base_ + reader().number(offset);
    const std::int64_t end = start + reader().number(length);
    const bool is_spare =
        end - start >= kSmallestPreview && start >= start_ && end <= end_ &&
        (budget -= end - start) >= 0 &&
        std::find(used.begin() + start, used.begin() + end, true) == used.begin() + end &&
        !is_directory_at(start);
    if (is_spare) blank(start, end);
    if (!is_spare && (known == nullptr || known->length_tag != length.tag)) return;
    blank(offset.value_at, offset.end());
    blank(length.value_at, length.end());
  };
  for (std::size_t i = 1; i < entries_.size(); ++i) {
    try_pair(entries_[i - 1], entries_[i]);
    try_pair(entries_[i], entries_[i - 1]);
  }
}

bool MakerNote::blank_previews() {
  for (Entry& entry : entries_) {
    if (entry.is_inline || entry.is_table) continue;
    const std::string_view value = reader().raw(entry);
    if (known_tag(maker_, Role::preview, entry.parent, entry.tag) || find_picture(value) ||
        (type_bytes(entry.type) == 1 && looks_like_pixels(value))) {
      blank_value(entry);
    }
  }
  const std::vector<bool> used = used_bytes();
  blank_referenced_previews(used);
  blank_pictures(bytes_.subspan(start_, end_ - start_));
  bool keeps_note = true;
  for (std::int64_t gap = start_; gap < end_; ++gap) {
    const std::int64_t gap_end =
        std::find(used.begin() + gap, used.begin() + end_, true) - used.begin();
    if (looks_like_pixels(window_.at(gap, gap_end - gap))) {
      blank(gap, gap_end);
      keeps_note = !entries_.empty();
    }
    gap = gap_end;
  }
  return keeps_note;
}

bool MakerNote::blank_location() {
  bool found = false;
  for (const Entry& entry : entries_) {
    const std::string_view value = reader().raw(entry);
    if (entry.is_table || !(known_tag(maker_, Role::location, entry.parent, entry.tag) ||
                            mentions_coordinates(value)))
      continue;
    // Without a place, there is at most a version number or some dashes.
    const bool names_place =
        std::ranges::any_of(value, [](unsigned char c) { return c >= 'A' && c != 0xFF; });
    if (names_place) blank(entry.value_at, entry.end());
    found |= names_place;
  }
  if (!mentions_coordinates(window_.at(start_, end_ - start_))) return found;
  blank(start_, end_);
  return true;
}

void MakerNote::shift(std::int64_t distance) {
  if (base_ != header_ || entries_.empty()) return;
  const auto add_at = [&](std::int64_t at) {
    style_.put(bytes_, at, 4, reader().number_at(at, 4) + distance);
  };
  for (const Entry& entry : entries_) {
    if (!entry.is_inline || entry.is_table) add_at(entry.entry_at + 8);
  }
  // Canon ends the note with a TIFF header that says where it lay.
  if (starts_with_any(window_.at(end_ - 8, 2), {"II", "MM"}) &&
      reader().number_at(end_ - 4, 4) == start_ - header_) {
    add_at(end_ - 4);
  }
}

std::string whole_maker_note(const TagReader& from, const TagField& field) {
  constexpr std::int64_t kLongestOverhang = 64;
  std::string bytes(from.file().at(field.value_at, field.bytes() + kLongestOverhang));
  std::int64_t size = field.bytes();
  MakerNote(bytes, 0, size, -field.value_at, from.style().big_endian, "")
      .for_extents([&](std::int64_t /*start*/, std::int64_t end) { size = std::max(size, end); });
  return bytes.substr(0, size);
}

void move_maker_note(std::string& note, std::int64_t from, std::int64_t to, bool big_endian) {
  MakerNote(note, 0, std::ssize(note), -from, big_endian, "").shift(to - from);
}

}  // namespace pixfuse::io
