#include "jobs/numbered_frames.hpp"

#include <algorithm>
#include <set>

namespace pixfuse::jobs {
namespace {

namespace fs = std::filesystem;

/// The file's own name stays, even if it is a link.
fs::path in_real_folder(const fs::path& path) {
  return real_path(path.has_parent_path() ? path.parent_path() : ".") / path.filename();
}

}  // namespace

template <class Take>
void NumberedFrames::match(const std::string& path, Take take) const {
  constexpr const char* kDigits = "0123456789";
  // Any run of digits in the file's name could be the number.
  for (std::size_t end = path.rfind('/'), start = 0;
       (start = path.find_first_of(kDigits, end)) != path.npos;) {
    end = std::min(path.find_first_not_of(kDigits, start), path.size());
    const auto [first, last] =
        without_number_.equal_range(path.substr(0, start) + path.substr(end));
    for (auto found = first; found != last; ++found) {
      if (const auto frame = found->second->name.frame_of(path)) take(*found->second, *frame);
    }
  }
}

NumberedFrames::NumberedFrames(const Tasks& tasks) {
  std::set<fs::path> folders;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    if (!tasks.input(index).is_clip && tasks.size() > 1) continue;
    for (const Route& route : tasks.routes(index)) {
      if (!route.numbered) continue;
      const fs::path real = in_real_folder(route.output);
      Pattern& pattern =
          patterns_.try_emplace(route.output, *NumberedName::parse(real), route.input)
              .first->second;
      without_number_.emplace(pattern.name.without_number(), &pattern);
      folders.insert(real.parent_path());
    }
  }
  for (const fs::path& folder : folders) {
    std::error_code error;  // it may not exist yet
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
      match(entry->path(),
            [](Pattern& pattern, std::int64_t frame) { pattern.existing.push_back(frame); });
    }
  }
  for (auto& [output, pattern] : patterns_) std::ranges::sort(pattern.existing);
}

const std::vector<std::int64_t>& NumberedFrames::existing(const std::string& pattern) const {
  return patterns_.at(pattern).existing;
}

const std::string* NumberedFrames::clip_that_names(const Route& route) const {
  const std::string* clip = nullptr;
  if (patterns_.empty()) return clip;
  const Pattern* own = route.numbered ? &patterns_.at(route.output) : nullptr;
  const auto take = [&](const Pattern& pattern, std::int64_t) {
    if (&pattern != own) clip = &pattern.clip;
  };
  if (own == nullptr) match(in_real_folder(route.output), take);
  // Patterns such as `%d`, `%02d` and `0%d` meet only where a number has so many digits.
  constexpr std::int64_t kLateFrame = 1'000'000'000;
  for (std::int64_t frame = 1; own != nullptr && frame <= kLateFrame; frame *= 10)
    match(own->name.of(frame), take);
  return clip;
}

}  // namespace pixfuse::jobs
