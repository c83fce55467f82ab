#include "cpu/cpu.hpp"
#include "reference/reference.hpp"

namespace pixfuse::cpu {

std::unique_ptr<Executor> prepare(const Graph& graph) { return reference::prepare(graph); }
Explanation explain(const Graph& graph) { return reference::explain(graph); }
double estimate_seconds(const Graph& /*graph*/) { return 0; }
int available_threads() { return 1; }
std::string describe_device() { return "plain loops, 1 thread"; }

void parallel_for(std::int64_t count, int /*threads*/,
                  const std::function<void(std::int64_t)>& task) {
  for (std::int64_t i = 0; i < count; ++i) task(i);
}

}  // namespace pixfuse::cpu
