#pragma once

#include <memory>

#include "core/executor.hpp"
#include "engine/call.hpp"
#include "pixfuse/options.hpp"

namespace pixfuse {

inline constexpr std::int64_t kManyFrames = 32;

/// A graph with its executor, which takes calls on any memory. Many threads may run it at once.
class Runner {
 public:
  /// `device` is not automatic. Calls are expected to have about so many `frames`.
  Runner(Graph graph, Device device, int threads, std::int64_t frames, std::int64_t max_memory);

  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] Device device() const { return device_; }

  /// Takes the call's operands from the variables.
  void run(Call call, const Variables& variables, Stream stream) const;
  /// For a call that has passed `check_call`.
  void run_checked(const Call& call, Stream stream) const;

 private:
  Graph graph_;
  Device device_;
  int threads_;
  std::int64_t max_memory_;
  std::unique_ptr<Executor> executor_;
};

}  // namespace pixfuse
