// The choices that change how fast the CPU is, and never what it gives.
#pragma once

#include <cstdint>
#include <memory>

#include "core/executor.hpp"
#include "core/thread_pool.hpp"
#include "cpu/kernels/kernels.hpp"
#include "pixfuse/memory.hpp"
#include "primitives/graph.hpp"

namespace pixfuse::cpu {

struct Tuning {
  const Kernels* kernels = &supported_kernels().front();
  ThreadPool* pool = nullptr;  ///< Null for the shared one.
  /// Strips are cut so narrow that their row buffers take about this much.
  std::int64_t cache_bytes = 512 << 10;
  /// Less work than this is not worth another thread.
  double least_task_seconds = 25e-6;
  /// A batch goes through a plan of several passes in parts, with images of this size in between.
  std::int64_t between_passes_bytes = 16 << 20;
  /// As `Options::max_memory`.
  std::int64_t max_memory = kUnlimitedMemory;

  [[nodiscard]] ThreadPool& thread_pool() const {
    return pool != nullptr ? *pool : ThreadPool::shared();
  }
};

std::unique_ptr<Executor> prepare(const Graph& graph, const Tuning& tuning);

}  // namespace pixfuse::cpu
