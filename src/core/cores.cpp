#include "core/cores.hpp"

#include <sched.h>

#include <algorithm>
#include <climits>
#include <cstdint>
#include <fstream>
#include <thread>

#include "core/numbers.hpp"

namespace pixfuse {

std::optional<int> quota_in_cores(const std::string& folder) {
  // No quota is written "max" or -1, and either leaves `quota` below 1.
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (std::ifstream both(folder + "/cpu.max"); both) {
    both >> quota >> period;
  } else {
    std::ifstream(folder + "/cpu/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu/cpu.cfs_period_us") >> period;
  }
  if (quota < 1 || period < 1) return std::nullopt;
  return static_cast<int>(std::min<std::int64_t>(ceil_div(quota, period), INT_MAX));
}

int usable_cores() {
  cpu_set_t allowed;
  const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : static_cast<int>(std::thread::hardware_concurrency());
  return std::max(std::min(cores, quota_in_cores("/sys/fs/cgroup").value_or(cores)), 1);
}

}  // namespace pixfuse
