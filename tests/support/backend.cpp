#include "support/backend.hpp"

#include "core/fail.hpp"
#include "cpu/tuning.hpp"
#include "cuda/cuda.hpp"
#include "cuda/driver/driver_gpu.hpp"
#include "reference/reference.hpp"

namespace pixfuse::test {
namespace {

std::string no_obstacle() { return ""; }

Memory copy_to(cuda::Gpu& gpu, const void* host, std::int64_t bytes) {
  Memory memory = gpu.allocate(bytes);
  gpu.upload(memory.get(), host, bytes, nullptr);
  return memory;
}

/// Runs on the given buffers, which are the canvases' own or copies of them.
void run_fenced(const Executor& executor, const Canvas& input, std::byte* source,
                const Canvas* output, std::byte* result, Device device, int threads) {
  Job job{.input = input.view_in(source, device), .threads = threads};
  const Fence around_input(source, input.size(), job.input);
  if (output == nullptr) {
    job.values = reinterpret_cast<double*>(result);
    executor.run(job);
    return;
  }
  job.output = output->view_in(result, device);
  const Fence around_output(result, output->size(), *job.output);
  executor.run(job);
}

}  // namespace

std::vector<double> Backend::run(const Executor& executor, const Canvas& input,
                                 const Canvas* output) const {
  std::vector<double> values(output == nullptr ? input.view().frames() : 0, -1.0);
  std::byte* result =
      output != nullptr ? output->buffer() : reinterpret_cast<std::byte*>(values.data());
  if (!gpu) {
    run_fenced(executor, input, input.buffer(), output, result, Device::cpu(), threads);
    return values;
  }
  const auto bytes =
      output != nullptr ? output->size() : std::ssize(values) * std::int64_t{sizeof(double)};
  const Memory source_there = copy_to(gpu(), input.buffer(), input.size());
  const Memory result_there = copy_to(gpu(), result, bytes);
  run_fenced(executor, input, source_there.get(), output, result_there.get(), Device::cuda(), 0);
  gpu().download(result, result_there.get(), bytes, nullptr);
  return values;
}

std::ostream& operator<<(std::ostream& stream, const Backend& backend) {
  return stream << backend.name;
}

Backend reference_backend() { return {"reference", no_obstacle, reference::prepare}; }

Backend cpu_backend(const cpu::Kernels& kernels, int threads) {
  cpu::Tuning tuning{.kernels = &kernels};
  std::string name = concat("cpu_", kernels.instruction_set);
  if (threads > 1) {
    static cpu::ThreadPool pool(kMostCpuThreads);
    tuning = {&kernels, &pool, /*cache_bytes=*/1, /*least_task_seconds=*/1e-12,
              /*between_passes_bytes=*/20'000};
    name += concat('_', threads, "_threads");
  }
  const auto prepare = [tuning](const Graph& graph) { return cpu::prepare(graph, tuning); };
  return {name, no_obstacle, prepare, nullptr, threads};
}

std::vector<Backend> cpu_backends() {
  std::vector<Backend> backends;
  for (const cpu::Kernels& kernels : cpu::supported_kernels()) {
    backends.push_back(cpu_backend(kernels, 1));
  }
  for (const int threads : {2, kMostCpuThreads}) {
    backends.push_back(cpu_backend(cpu::supported_kernels().front(), threads));
  }
  return backends;
}

Backend cuda_backend() {
  const auto gpu = []() -> cuda::Gpu& { return cuda::DriverGpu::get(0); };
  return {"cuda", gpu_obstacle, [gpu](const Graph& graph) { return cuda::prepare(graph, gpu()); },
          gpu};
}

std::string gpu_obstacle() {
  static const DeviceInfo first = devices().at(1);
  return first.usable ? "" : first.description;
}

}  // namespace pixfuse::test
