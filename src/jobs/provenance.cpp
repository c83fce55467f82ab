#include "jobs/provenance.hpp"

#include "pixfuse/error.hpp"

namespace pixfuse::jobs {
namespace {

namespace fs = std::filesystem;

bool describes(const Record& record, const FileState& file, Provenance::Proof proof) {
  const bool has_stamp = record.stamp == file.stamp();
  if (record.content == kNoFile) return has_stamp;
  if (has_stamp && proof == Provenance::Proof::stamp) return true;
  const bool may_be = record.size == Record::kUnknownSize || record.size == file.status().st_size;
  return may_be && record.content == file.content();
}

}  // namespace

JournalKey JournalKey::beside(const std::string& path) {
  const fs::path real = real_path(path);
  return {real.parent_path(), real.filename()};
}

fs::path real_path(const fs::path& path) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? path : real;
}

Journal& Provenance::journal(const std::string& folder) {
  const std::scoped_lock lock(mutex_);
  Journal*& known = by_spelling_[folder];
  if (known == nullptr) {
    const fs::path real = (real_path(folder) / "").parent_path();
    known = &journals_.try_emplace(real, real).first->second;
  }
  return *known;
}

std::optional<Record> Provenance::find(const FileState& file, const JournalKey& key, Proof proof) {
  if (!file.is_file()) return std::nullopt;
  for (const Record& record : journal(key.folder).records_of(key.name)) {
    if (describes(record, file, proof)) return record;
  }
  return std::nullopt;
}

std::optional<Record> Provenance::find_if_readable(const FileState& file, const JournalKey& key,
                                                   Proof proof) {
  try {
    return find(file, key, proof);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<Record> Provenance::find_output(const FileState& file, const JournalKey& key) {
  // Its own folder comes first, since a run in place would have recorded it there.
  const JournalKey own = JournalKey::beside(file.path());
  std::optional<Record> record = find_if_readable(file, own, Proof::content);
  if (!record) record = find(file, key, Proof::content);
  // An earlier run may have written into any folder above it.
  const fs::path path = fs::path(own.folder) / own.name;
  for (fs::path folder = own.folder; !record && folder.has_relative_path();) {
    folder = folder.parent_path();
    record = find_if_readable(file, {folder, path.lexically_relative(folder)}, Proof::content);
  }
  return record && record->is_reproducible() ? record : std::nullopt;
}

void Provenance::forget() {
  const std::scoped_lock lock(mutex_);
  for (auto& [folder, journal] : journals_) journal.forget();
}

}  // namespace pixfuse::jobs
