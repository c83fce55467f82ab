// A camera maker's own part of EXIF. Most are a directory after a short header, but each maker
// counts offsets from another place. So the layout is found by trying, which serves unknown makers
// too.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/tiff/tag_reader.hpp"

namespace pixfuse::io {

/// Entries are never removed and values never moved: readers guess the layout from where they lie.
class MakerNote {
 public:
  /// The note is `bytes` from `start` to `end`, and the TIFF header lies at `header`, perhaps
  /// outside them. `make` is EXIF's name of the maker.
  MakerNote(std::span<char> bytes, std::int64_t start, std::int64_t end, std::int64_t header,
            bool big_endian, std::string_view make);

  /// Gives where each of its tables and values starts and ends. Some lie outside the note.
  void for_extents(const std::function<void(std::int64_t, std::int64_t)>& visit) const;

  /// Returns false if the whole note had to go with them.
  bool blank_previews();
  /// Returns whether there was one.
  bool blank_location();
  /// Mends the offsets that count from the TIFF header, for a note that moves so far from it.
  void shift(std::int64_t distance);

 private:
  struct Entry : TagField {
    int parent = 0;         ///< The tag that leads to its directory; 0 for the main one.
    bool is_table = false;  ///< Whether its value is a directory.
  };

  [[nodiscard]] TagReader reader() const { return {window_, base_, style_}; }
  [[nodiscard]] bool is_directory_at(std::int64_t at) const;
  void find_base(std::int64_t directory);
  void read_directory(std::int64_t at, int parent);
  void blank(std::int64_t start, std::int64_t end);
  void blank_value(Entry& entry);
  void blank_referenced_previews(const std::vector<bool>& used);
  [[nodiscard]] std::vector<bool> used_bytes() const;

  std::span<char> bytes_;
  mutable Window window_;
  std::int64_t start_;
  std::int64_t end_;
  std::int64_t header_;
  std::string maker_;  ///< The make and the note's first bytes, in lower case.
  TiffStyle style_;
  std::int64_t base_;
  std::int64_t budget_;  ///< The bytes of tables and values that may still be taken in.
  std::vector<Entry> entries_;
  std::vector<std::pair<std::int64_t, std::int64_t>> tables_;
};

/// The bytes of a note, with a last value that reaches a little beyond its stated end.
std::string whole_maker_note(const TagReader& from, const TagField& field);

/// For a note that is copied from one place in a file to another.
void move_maker_note(std::string& note, std::int64_t from, std::int64_t to, bool big_endian);

}  // namespace pixfuse::io
