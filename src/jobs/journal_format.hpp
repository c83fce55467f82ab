// The text of `.pixfuse-journal`, in which runs record the files that they have written.
//
//   pixfuse journal 2
//   CHECK KIND RECIPE SOURCE STAMP SIZE CONTENT NAME
//   ...
//
// KIND is a letter. The other fields before NAME are 16 hexadecimal digits, and CHECK is the
// fingerprint of the rest of the line. In NAME, a backslash is written \\ and a line break \n.
// Records are only appended, each after a line break of its own, so one that a crash has torn fails
// its check and spoils no other.
//
// Version 1 has the lines `CHECK RECIPE SOURCE STAMP CONTENT NAME`. `migrate` says what they mean.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "jobs/fingerprint.hpp"

namespace pixfuse::jobs {

inline constexpr std::string_view kJournalName = ".pixfuse-journal";
inline constexpr std::string_view kJournalHeader = "pixfuse journal 2";

/// Says what a file is, for as long as it has this content. A record is written before its file
/// takes its name, so whenever a run dies, there is no result without one.
struct Record {
  enum class Kind : char {
    output = 'o',    ///< A result under another name than its input's.
    frame = 'f',     ///< One of the numbered images of a clip.
    in_place = 'p',  ///< A result that replaced its input, and so is the user's only copy.
    taken = 't',     ///< Such a result, which a later run has taken as its original.
  };

  static constexpr std::int64_t kUnknownSize = -1;

  Kind kind = Kind::output;
  Fingerprint recipe = 0;  ///< Of the pipeline and the options.
  /// `of_source` of the input. In place, the original's content; once taken, the taker's recipe.
  Fingerprint source = 0;
  Fingerprint stamp = 0;  ///< While the file has it, it need not be read to be known.
  std::int64_t size = kUnknownSize;
  Fingerprint content = 0;  ///< 0 where version 1 did not record it. Only the stamp counts then.

  /// Whether the file was made from another, and so could be made again.
  [[nodiscard]] bool is_reproducible() const { return kind == Kind::output || kind == Kind::frame; }

  /// Whether the file counts as a result in place, for a run of this recipe. One that was taken
  /// still does for all but its taker, who may never get to it.
  [[nodiscard]] bool is_replaced_for(Fingerprint run) const {
    return kind == Kind::in_place || (kind == Kind::taken && source != run);
  }

  bool operator==(const Record&) const = default;
};

struct JournalEntry {
  std::string name;  ///< The file's path below the journal's folder.
  Record record;
};

/// It starts with a line break.
std::string line_of(const JournalEntry& entry);

/// Empty for a line that is torn, or of another version.
std::optional<JournalEntry> parse_entry(std::string_view line);

/// Whether the line is the header of a version that is not known.
bool is_later_header(std::string_view line);

/// A record of version 1, of which only a name's last counts.
struct FirstRecord {
  Fingerprint recipe = 0;
  Fingerprint source = 0;
  Fingerprint stamp = 0;
  Fingerprint content = 0;
};

std::optional<std::pair<std::string, FirstRecord>> parse_first_entry(std::string_view line);

/// What that record says about the file of its name, if anything.
std::optional<Record> migrate(const FirstRecord& first, const FileState& file);

}  // namespace pixfuse::jobs
