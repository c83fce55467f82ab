// The file in which runs record what they have written to a folder.
//
//   pixfuse journal 1
//   CHECK RECIPE SOURCE STAMP CONTENT NAME
//   ...
//
// The first five fields are fingerprints in hexadecimal, and CHECK is that of the rest of the line.
// In NAME, a backslash is written \\ and a line break \n. Records are only appended, each after a
// line break of its own, so one that a crash has torn fails its check and spoils no other. A name's
// last record counts.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <utility>

#include "run/fingerprint.hpp"

namespace pixfuse::cli {

struct Record {
  Fingerprint recipe = 0;   ///< Of the pipeline and options. 0 withdraws the name's earlier record.
  Fingerprint source = 0;   ///< Of the input.
  Fingerprint stamp = 0;    ///< Of the output; 0 while that is about to take its name.
  Fingerprint content = 0;  ///< Of a file that is replaced in place, at that time; else 0.
};

/// By the output's path below the journal's folder.
using Records = std::map<std::string, Record, std::less<>>;

/// Threads and processes may share one, on several machines too.
class Journal {
 public:
  enum class Sync { later, now };

  explicit Journal(const std::filesystem::path& folder) : path_(folder / ".pixfuse-journal") {}

  /// Empty if there is no journal. Throws for one of another version.
  [[nodiscard]] Records load() const;

  /// A full disk is an error of category `limit`.
  void append(const Records& records, Sync sync = Sync::later) const;

  /// Drops the records that no longer count, if they are most of a long file.
  void compact() const;

 private:
  std::filesystem::path path_;
};

}  // namespace pixfuse::cli
