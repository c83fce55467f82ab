#include "jobs/moved_results.hpp"

#include <utility>

namespace pixfuse::jobs {
namespace {

bool is_before(const timespec& a, const timespec& b) {
  return std::pair(a.tv_sec, a.tv_nsec) < std::pair(b.tv_sec, b.tv_nsec);
}

}  // namespace

void MovedResults::add(Journal& journal) {
  if (!journals_.insert(&journal).second) return;
  journal.for_each([&](const std::string& name, const Record& record) {
    if (!record.is_replaced_for(recipe_)) return;
    sizes_.insert(record.size);
    by_stamp_[record.stamp] = record;
    by_content_[record.content].results.push_back({journal.folder() / name, record});
  });
}

void MovedResults::survey(Equals& equals) {
  for (const auto& [path, record] : equals.results) {
    const FileState named(path);
    if (named.is_file() && (named.stamp() == record.stamp || named.content() == record.content)) {
      if (equals.oldest && !is_before(named.status().st_mtim, equals.oldest_time)) continue;
      equals.oldest = record;
      equals.oldest_time = named.status().st_mtim;
    } else if (named.content() != record.source) {  // or it never took its name
      equals.moved = record;
    }
  }
}

std::optional<Record> MovedResults::find(const FileState& file) {
  if (!file.is_file()) return std::nullopt;
  if (const auto renamed = by_stamp_.find(file.stamp()); renamed != by_stamp_.end()) {
    return renamed->second;
  }
  if (!sizes_.contains(file.status().st_size) && !sizes_.contains(Record::kUnknownSize)) {
    return std::nullopt;
  }
  const auto found = by_content_.find(file.content());
  if (found == by_content_.end()) return std::nullopt;
  Equals& equals = found->second;
  if (!std::exchange(equals.is_surveyed, true)) survey(equals);
  if (equals.moved) return equals.moved;
  return is_before(file.status().st_mtim, equals.oldest_time) ? std::nullopt : equals.oldest;
}

}  // namespace pixfuse::jobs
