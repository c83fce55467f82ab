#include "video/numbered_name.hpp"

#include <algorithm>
#include <filesystem>

#include "flags.hpp"

namespace pixfuse::cli {

std::optional<NumberedName> NumberedName::parse(const std::string& path) {
  constexpr std::size_t kMostDigits = 20;
  const std::size_t folder_end = path.rfind('/') + 1;
  for (std::size_t at = path.size(); at-- > folder_end;) {
    const std::size_t end = path.find_first_not_of("0123456789", at + 1);
    if (path[at] != '%' || end == path.npos || path[end] != 'd') continue;
    const auto digits =
        whole_number<std::size_t>('0' + path.substr(at + 1, end - at - 1), 0, kMostDigits);
    if (!digits) continue;
    NumberedName name;
    name.before_ = path.substr(0, at);
    name.digits_ = *digits;
    name.after_ = path.substr(end + 1);
    return name;
  }
  return std::nullopt;
}

std::string NumberedName::of(std::int64_t frame) const {
  const std::string number = std::to_string(frame);
  return before_ + std::string(digits_ - std::min(digits_, number.size()), '0') + number + after_;
}

std::vector<std::string> NumberedName::existing() const {
  const std::string folder = before_.substr(0, before_.rfind('/') + 1);
  std::vector<std::string> found;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder + '.', ignored)) {
    const std::string path = folder + entry.path().filename().native();
    if (path.size() <= before_.size() + after_.size()) continue;
    const auto frame = whole_number<std::int64_t>(
        path.substr(before_.size(), path.size() - before_.size() - after_.size()), 0);
    if (frame && of(*frame) == path) found.push_back(path);
  }
  return found;
}

}  // namespace pixfuse::cli
