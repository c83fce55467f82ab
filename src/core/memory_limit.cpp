#include "core/memory_limit.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <fstream>

#include "core/fail.hpp"

namespace pixfuse {
namespace {

constexpr std::string_view kPrefixes = "KMGT";

std::int64_t limit_of(int resource) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0) return kUnlimitedMemory;
  return static_cast<std::int64_t>(std::min<rlim_t>(limit.rlim_cur, kUnlimitedMemory));
}

/// The libraries alone take tens of megabytes of it.
std::int64_t address_space_left() {
  std::int64_t size = 0;
  std::int64_t data = 0;
  std::int64_t other = 0;
  std::ifstream("/proc/self/statm") >> size >> other >> other >> other >> other >> data;
  const std::int64_t page = sysconf(_SC_PAGESIZE);
  return std::min(limit_of(RLIMIT_AS) - size * page, limit_of(RLIMIT_DATA) - data * page);
}

}  // namespace

std::int64_t usable_memory() {
  const std::int64_t installed = std::int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  const auto group = control_group_limit("/proc/self/cgroup", "/sys/fs/cgroup");
  return std::max<std::int64_t>(
      std::min({installed, group.value_or(kUnlimitedMemory), address_space_left()}), 0);
}

std::int64_t default_max_memory() { return usable_memory() / 4 * 3; }

std::optional<std::int64_t> control_group_limit(const std::string& membership,
                                                const std::string& root) {
  std::optional<std::int64_t> least;
  std::ifstream lines(membership);
  // A line is `ID:CONTROLLERS:PATH`, where version 2 names no controller.
  for (std::string id, controllers, group; std::getline(lines, id, ':') &&
                                           std::getline(lines, controllers, ':') &&
                                           std::getline(lines, group);) {
    const bool unified = controllers.empty();
    if (!unified && (',' + controllers + ',').find(",memory,") == std::string::npos) continue;
    // In a container, only the top of this path may be there.
    for (group += '/'; group.find('/') != group.npos;) {
      group.erase(group.rfind('/'));
      std::ifstream file(unified ? root + group + "/memory.max"
                                 : root + '/' + controllers + group + "/memory.limit_in_bytes");
      if (std::int64_t limit = 0; file >> limit) least = std::min(limit, least.value_or(limit));
    }
  }
  return least;
}

std::optional<std::int64_t> parse_bytes(std::string_view text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
  double amount = 0;
  if (std::from_chars(digits.begin(), digits.end(), amount).ptr != digits.end())
    return std::nullopt;
  std::string unit;
  for (const unsigned char c : text.substr(digits.size())) {
    if (c != ' ') unit += static_cast<char>(std::toupper(c));
  }
  int power = 0;
  if (const std::size_t at = unit.empty() ? unit.npos : kPrefixes.find(unit[0]); at != unit.npos) {
    power = static_cast<int>(at) + 1;
    unit.erase(0, unit.ends_with("IB") ? 2 : 1);
  }
  const double bytes = std::ldexp(amount, 10 * power);
  if ((!unit.empty() && unit != "B") || bytes < 1 || bytes >= 0x1p62) return std::nullopt;
  return static_cast<std::int64_t>(bytes);
}

std::string bytes_text(std::int64_t bytes) {
  auto amount = static_cast<double>(bytes);
  std::size_t power = 0;
  for (; amount >= 1024 && power < kPrefixes.size(); ++power) amount /= 1024;
  if (power == 0) return std::to_string(bytes) + " bytes";
  char text[32];
  std::snprintf(text, sizeof text, "%.1f %ciB", amount, kPrefixes[power - 1]);
  return text;
}

void check_max_memory(std::int64_t bytes, std::int64_t max_memory) {
  if (bytes <= max_memory) return;
  fail(Category::limit, "it needs ", bytes_text(bytes), " of memory, above the limit of ",
       bytes_text(max_memory), "; --max-memory (max_memory) raises that");
}

}  // namespace pixfuse
