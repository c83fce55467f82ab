#include "jobs/output_file.hpp"

#include <cerrno>
#include <iostream>

namespace pixfuse::jobs {

bool may_replace(const Output& output, const FileState& older) {
  if (output.overwrites) return true;
  if (!older.is_file()) {
    // A link that leads nowhere yet is someone's own. A pipe is written to, and stays.
    std::error_code ignored;
    return older.status().st_mode != 0 || !std::filesystem::is_symlink(older.path(), ignored);
  }
  return older.version() == output.checked || output.provenance->find_output(older, output.key);
}

std::FILE* OutputFile::open(Access access) {
  const std::filesystem::path path = output_.path;
  const bool seeks = access == Access::seeking;
  if (is_stream()) return seeks ? spooled_.emplace(std::cout).file() : stdout;
  std::error_code ignored;
  if (seeks && std::filesystem::is_other(path, ignored)) return spooled_.emplace(path).file();
  if (output_.makes_folders && path.has_parent_path()) create_folder(path.parent_path());
  using Meanwhile = io::PendingFile::Meanwhile;
  const bool is_visible = output_.kind == Output::Kind::recording;
  return pending_
      .emplace(path, output_.permissions, is_visible ? Meanwhile::visible : Meanwhile::hidden)
      .file();
}

std::string OutputFile::interim_name() const {
  return pending_ ? pending_->interim_name().native() : "";
}

void OutputFile::keep_if_unfinished() {
  if (pending_) pending_->keep();
}

void OutputFile::commit() {
  if (spooled_) return spooled_->commit(false);
  if (!pending_) return io::flush(stdout);
  if (output_.provenance == nullptr || !pending_->can_seek()) {
    return pending_->commit(output_.kind == Output::Kind::recording);
  }
  if (output_.kind == Output::Kind::in_place) return commit_in_place();
  record(Journal::Sync::later);
  if (output_.kind != Output::Kind::named && !may_replace(output_, FileState(output_.path))) {
    fail(Category::file, "pixfuse did not write the file of that name, or it has been changed; ",
         "--overwrite replaces it");
  }
  pending_->commit(false);
}

void OutputFile::record(Journal::Sync sync) {
  io::flush(pending_->file());
  const int descriptor = fileno(pending_->file());
  struct stat status {};
  const Fingerprint content = of_content(descriptor);
  if (content == kNoFile || fstat(descriptor, &status) != 0) io::fail_with_errno();
  const Record::Kind kind = output_.kind == Output::Kind::in_place ? Record::Kind::in_place
                            : output_.kind == Output::Kind::frame  ? Record::Kind::frame
                                                                   : Record::Kind::output;
  const JournalEntry entry{
      output_.key.name,
      {kind, output_.recipe, output_.source, of_stamp(status), status.st_size, content}};
  output_.provenance->journal(output_.key.folder).append({&entry, 1}, sync);
}

// The record and the data are on the disk before the rename, so after any crash the name holds the
// original, or a whole result that the journal knows. The lock makes the last look at the original
// and the rename one step for all runs, so of two that race, one wins and the other sees that.
void OutputFile::commit_in_place() {
  check_original();
  io::flush(pending_->file());
  copy_attributes(output_.path, fileno(pending_->file()));
  record(Journal::Sync::now);
  pending_->sync();
  const JournalLock lock = output_.provenance->journal(output_.key.folder).lock();
  check_original();
  pending_->commit(true);
}

void OutputFile::check_original() {
  const FileState now(output_.path);
  // Its version also changes with its mode, or when one of its hard links is replaced.
  if (now.is_file() && (now.version() == output_.checked || now.content() == output_.source)) {
    output_.checked = now.version();
    return;
  }
  const auto record = output_.provenance->find(now, output_.key, Provenance::Proof::stamp);
  if (record && record->is_replaced_for(output_.recipe) && record->recipe == output_.recipe) {
    throw DoneElsewhere();
  }
  fail(Category::file, "it was ", now.is_file() ? "changed" : "moved or deleted",
       " while it was being processed, so that result is discarded");
}

void create_folder(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) fail_in_system(error.value(), concat("cannot create ", folder.native(), ": "));
}

}  // namespace pixfuse::jobs
