// Taking things out of EXIF. An entry is removed from its directory, and then all bytes that no
// entry refers to are blanked, so nothing of it can be dug up again.
#include <tiff.h>

#include "io/metadata/exif.hpp"
#include "io/metadata/maker_note.hpp"
#include "io/metadata/sniff.hpp"
#include "io/text.hpp"
#include "io/tiff/tag_reader.hpp"

namespace pixfuse::io {
namespace {

/// Tags that hold a picture, or the place of one.
bool is_picture_tag(int tag) {
  constexpr int kGdiThumbnail = 0x501B;
  return is_among(tag, {TIFFTAG_STRIPOFFSETS, TIFFTAG_STRIPBYTECOUNTS, TIFFTAG_TILEOFFSETS,
                        TIFFTAG_TILEBYTECOUNTS, TIFFTAG_SUBIFD, TIFFTAG_JPEGIFOFFSET,
                        TIFFTAG_JPEGIFBYTECOUNT, TIFFTAG_IMAGESOURCEDATA, kGdiThumbnail});
}

class ExifEditor {
 public:
  struct Directory {
    int tag = 0;  ///< That leads to it; 0 for the main one.
    std::int64_t at = 0;
    std::vector<TagField> fields = {};
  };

  explicit ExifEditor(std::string& exif) : exif_(exif), window_(exif), reader_(window_) {}

  [[nodiscard]] const TagReader& reader() const { return reader_; }

  /// The main one and those below it. The thumbnail's, which follows it, is not among them.
  [[nodiscard]] std::vector<Directory> directories() const {
    constexpr std::size_t kMostDirectories = 16;
    std::vector<Directory> found{{.at = reader_.first_directory()}};
    // Values may overlap, but not so much that looking at each takes long.
    std::int64_t budget = 4 * std::ssize(exif_);
    for (std::size_t i = 0; i < found.size(); ++i) {
      for (TagField field : reader_.fields(found[i].at)) {
        if (field.tag == EXIFTAG_MAKERNOTE && !reader_.holds(field) && field.bytes() == field.count)
          field.count = std::max<std::int64_t>(std::ssize(exif_) - field.value_at, 0);
        if (!reader_.holds(field) || field.bytes() > budget) field.count = 0;
        budget -= field.bytes();
        found[i].fields.push_back(field);
        const std::int64_t inner = field.is_directory() ? reader_.number(field) : 0;
        if (inner != 0 && found.size() < kMostDirectories && !is_picture_tag(field.tag) &&
            std::ranges::find(found, inner, &Directory::at) == found.end()) {
          found.push_back({field.tag, inner});
        }
      }
    }
    return found;
  }

  [[nodiscard]] std::span<char> value(const TagField& field) const {
    return field.bytes() == 0 ? std::span<char>()
                              : std::span(exif_).subspan(field.value_at, field.bytes());
  }

  /// Removes the entries that `is_removed` picks. Returns whether there were any.
  template <class Pick>
  bool remove(Pick is_removed) {
    const TiffStyle style = reader_.style();
    bool found = false;
    for (const Directory& directory : directories()) {
      std::string table;
      for (const TagField& field : directory.fields) {
        if (!is_removed(directory, field)) table.append(exif_, field.entry_at, style.entry_bytes());
      }
      const std::size_t kept = table.size() / style.entry_bytes();
      if (kept == directory.fields.size()) continue;
      found = true;
      table.resize(directory.fields.size() * style.entry_bytes());
      style.put(exif_, directory.at, style.count_bytes(), kept);
      std::ranges::copy(table, exif_.begin() + reader_.link_at(directory.at, 0));
    }
    return found;
  }

  /// Calls `visit` with each maker note.
  template <class Visit>
  void for_maker_notes(Visit visit) const {
    const std::vector<Directory> all = directories();
    const std::optional<TagField> make = find_field(all.front().fields, TIFFTAG_MAKE);
    for (const Directory& directory : all) {
      if (const auto field = find_field(directory.fields, EXIFTAG_MAKERNOTE);
          field && field->bytes() > 0) {
        MakerNote note(exif_, field->value_at, field->end(), 0, reader_.style().big_endian,
                       make ? reader_.raw(*make) : "");
        visit(note);
      }
    }
  }

  /// It also ends each directory's chain, and cuts off the end. The editor is then of no more use.
  void blank_unreferenced() {
    std::vector<bool> used(exif_.size());
    const auto use = [&](std::int64_t start, std::int64_t end) {
      end = std::min(end, std::ssize(used));
      if (start >= 0 && start < end) std::fill(used.begin() + start, used.begin() + end, true);
    };
    const int width = reader_.style().offset_bytes();
    use(0, 2 * width);
    for_maker_notes([&](const MakerNote& note) { note.for_extents(use); });
    for (const Directory& directory : directories()) {
      const std::int64_t link = reader_.link_at(directory.at, directory.fields.size());
      // Some writers leave the link of an inner directory out, and put a value there.
      if (directory.tag == 0) reader_.style().put(exif_, link, width, 0);
      use(directory.at, link + width);
      for (const TagField& field : directory.fields) use(field.value_at, field.end());
    }
    for (std::size_t i = 0; i < used.size(); ++i) {
      if (!used[i]) exif_[i] = '\0';
    }
    exif_.resize(used.rend() - std::find(used.rbegin(), used.rend(), true));
  }

 private:
  std::string& exif_;
  Window window_;
  TagReader reader_;
};

using Directory = ExifEditor::Directory;

/// Cameras without a fix write a GPS directory too, with only a version or with zeros.
bool states_a_place(const TagReader& reader, const TagField& field) {
  if (field.tag == GPSTAG_AREAINFORMATION) return field.count > 8;
  return is_among(field.tag, {GPSTAG_LATITUDE, GPSTAG_LONGITUDE, GPSTAG_DESTLATITUDE}) &&
         (reader.number(field, 0) | reader.number(field, 2) | reader.number(field, 4)) != 0;
}

}  // namespace

void drop_exif_pictures(std::string& exif, Native& native) {
  ExifEditor editor(exif);
  const TagReader& reader = editor.reader();
  if (!starts_with_any(exif, {"II", "MM"}) || reader.first_directory() < 8 ||
      reader.first_directory() >= std::ssize(exif)) {
    if (std::ssize(exif) > 16 && reader.file().skip_padding(0) < std::ssize(exif))
      native.lose("damaged EXIF");
    return exif.clear();
  }
  editor.remove([&](const Directory& directory, const TagField& field) {
    if (directory.tag != TIFFTAG_GPSIFD && is_picture_tag(field.tag)) return true;
    if (field.tag == EXIFTAG_MAKERNOTE || kind_of_tag(field.tag) != Block::Kind::opaque)
      return false;
    return find_picture(reader.raw(field)) ||
           (type_bytes(field.type) == 1 && looks_like_pixels(reader.raw(field)));
  });
  editor.for_maker_notes([&](MakerNote& note) {
    if (!note.blank_previews()) native.lose("a maker note that holds a picture");
  });
  editor.blank_unreferenced();
}

bool drop_exif_location(std::string& exif) {
  ExifEditor editor(exif);
  bool found = false;
  editor.for_maker_notes([&](MakerNote& note) { found |= note.blank_location(); });
  const bool has_removed = editor.remove([&](const Directory& directory, const TagField& field) {
    if (directory.tag == TIFFTAG_GPSIFD) {
      found |= states_a_place(editor.reader(), field);
      return true;
    }
    const bool is_text = field.type == TIFF_ASCII || field.tag == EXIFTAG_USERCOMMENT;
    const bool is_location = is_text && mentions_coordinates(editor.reader().raw(field));
    found |= is_location;
    return is_location || field.tag == TIFFTAG_GPSIFD;
  });
  if (has_removed) editor.blank_unreferenced();
  return found;
}

void drop_exif_positions(std::string& exif) {
  ExifEditor editor(exif);
  const auto is_position = [](const Directory&, const TagField& field) {
    return is_among(field.tag, {EXIFTAG_SUBJECTAREA, EXIFTAG_SUBJECTLOCATION});
  };
  if (editor.remove(is_position)) editor.blank_unreferenced();
}

void edit_blocks_in_exif(std::string& exif,
                         const std::function<void(Block::Kind, std::string&)>& edit) {
  ExifEditor editor(exif);
  const bool has_removed = editor.remove([&](const Directory&, const TagField& field) {
    const Block::Kind kind = kind_of_tag(field.tag);
    if (kind == Block::Kind::opaque || field.is_inline) return false;
    const std::span<char> room = editor.value(field);
    std::string data(room.begin(), room.end());
    edit(kind, data);
    if (data.empty() || data.size() > room.size()) return true;
    data.resize(room.size(), kind == Block::Kind::xmp ? ' ' : '\0');
    std::ranges::copy(data, room.begin());
    return false;
  });
  if (has_removed) editor.blank_unreferenced();
}

}  // namespace pixfuse::io
