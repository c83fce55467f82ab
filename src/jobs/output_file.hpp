// The one place where a result takes its name.
#pragma once

#include <optional>
#include <string>

#include "io/destination.hpp"
#include "io/pending_file.hpp"
#include "jobs/attributes.hpp"
#include "jobs/errors.hpp"
#include "jobs/provenance.hpp"

namespace pixfuse::jobs {

struct Output {
  /// It decides which older file may be replaced.
  enum class Kind {
    named,      ///< The user gave this very name: any.
    derived,    ///< pixfuse made the name up: one that it wrote, and nobody changed.
    frame,      ///< The same, for a numbered frame.
    in_place,   ///< The input, as it was when it was read.
    recording,  ///< As `named`. It can be seen while it is written, and outlasts a failure.
  };

  std::string path;  ///< `-` is standard output.
  Kind kind = Kind::named;
  mode_t permissions = kAnyPermissions;
  bool makes_folders = false;
  bool overwrites = false;  ///< Whether a derived name replaces any file.

  // Unless `provenance` is null, the file is recorded.
  Provenance* provenance = nullptr;
  JournalKey key = {};
  Fingerprint recipe = 0;
  Fingerprint source = kNoFile;  ///< As in `Record`, taken before the input is read.

  /// The version of the older file which has been found fit to replace.
  Fingerprint checked = kNoFile;
};

inline constexpr std::string_view kLocationNote =
    "its location was kept; --strip gps leaves that out";

/// Whether a derived name may replace what has it now.
bool may_replace(const Output& output, const FileState& older);

/// A result on its way to its name. Dropping it before `commit` leaves nothing behind.
class OutputFile {
 public:
  /// What the encoder needs. For one that seeks, what is meant for a pipe waits in a temporary
  /// file.
  enum class Access { in_order, seeking };

  explicit OutputFile(Output output) : output_(std::move(output)) {}

  [[nodiscard]] const Output& output() const { return output_; }

  std::FILE* open(Access access);
  void commit();

  /// Runs `work`, which may call those two, and names the file in its errors. A full disk becomes a
  /// `FatalError`.
  template <class Work>
  void writing(Work work) {
    try {
      about(concat("cannot write ", is_stream() ? "standard output" : output_.path), work);
    } catch (const Error& error) {
      if (error.category() == Category::limit) throw FatalError(error);
      throw;
    }
  }

  // For a recording, once it is open.
  [[nodiscard]] std::string interim_name() const;
  void keep_if_unfinished();

 private:
  [[nodiscard]] bool is_stream() const { return output_.path == "-"; }
  void record(Journal::Sync sync);
  void commit_in_place();
  void check_original();

  Output output_;
  std::optional<io::PendingFile> pending_;
  std::optional<io::Destination> spooled_;
};

/// With its parents. A full disk is an error of category `limit`.
void create_folder(const std::filesystem::path& folder);

}  // namespace pixfuse::jobs
