// The executors under test, behind one face.
#pragma once

#include <functional>
#include <memory>
#include <ostream>
#include <span>
#include <string>
#include <vector>

#include "core/executor.hpp"
#include "cpu/kernels/kernels.hpp"
#include "cuda/gpu.hpp"
#include "primitives/graph.hpp"
#include "support/canvas.hpp"

namespace pixfuse::test {

struct Backend {
  std::string name;
  /// Empty if it can run here; otherwise the reason to skip.
  std::function<std::string()> obstacle;
  std::function<std::unique_ptr<Executor>(const Graph&)> prepare;
  /// Null for those that work on host memory.
  std::function<cuda::Gpu&()> gpu = nullptr;
  int threads = 0;

  /// Fills a canvas for each of the graph's results. A GPU gets whole copies of all buffers, so
  /// that it meets the same layout and guard bytes.
  void run_all(const Executor& executor, const Canvas& input,
               std::span<const Canvas* const> outputs, std::span<const Canvas> operands) const;
  /// For one result: fills `output` if there is one, and returns the graph's values.
  std::vector<double> run(const Executor& executor, const Graph& graph, const Canvas& input,
                          const Canvas* output, std::span<const Canvas> operands = {}) const;
  /// For a graph with no operands, which gives either an image or one value per frame.
  std::vector<double> run(const Executor& executor, const Canvas& input,
                          const Canvas* output) const;
};

/// From a packed canvas that a measurement has filled.
std::vector<double> values_in(const Canvas& rows);

std::ostream& operator<<(std::ostream& stream, const Backend& backend);

Backend reference_backend();

inline constexpr int kMostCpuThreads = 7;
/// With more than one thread it cuts the smallest strips, so that small images have seams too, and
/// starts that many threads whatever the machine has.
Backend cpu_backend(const cpu::Kernels& kernels, int threads);
/// Each instruction set that this machine can run, and the best of them on several thread counts.
std::vector<Backend> cpu_backends();

Backend cuda_backend();

/// Empty if a GPU and NVRTC can be used; otherwise why not.
std::string gpu_obstacle();

}  // namespace pixfuse::test
