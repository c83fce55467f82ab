#include "support/backend.hpp"

#include <list>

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

/// A canvas as a back end meets it: its own buffer or a copy on the GPU, with its guards fenced
/// off.
class Placed {
 public:
  Placed(const Canvas& canvas, const Backend& backend)
      : copy_(backend.gpu ? copy_to(backend.gpu(), canvas.buffer(), canvas.size()) : nullptr),
        buffer_(copy_ ? copy_.get() : canvas.buffer()),
        view_(canvas.view_in(buffer_, copy_ ? Device::cuda() : Device::cpu())),
        fence_(std::in_place, buffer_, canvas.size(), view_) {}

  [[nodiscard]] View view() const { return view_; }

  void bring_back(const Canvas& canvas, cuda::Gpu& gpu) {
    fence_.reset();
    gpu.download(canvas.buffer(), buffer_, canvas.size(), nullptr);
  }

 private:
  Memory copy_;
  std::byte* buffer_;
  View view_;
  std::optional<Fence> fence_;
};

std::vector<double> run_placed(const Backend& backend, const Executor& executor,
                               const Canvas& input, const Canvas* output,
                               std::span<const Canvas> operands, std::size_t values_per_frame) {
  std::vector<const Canvas*> outputs;
  if (output != nullptr) outputs.push_back(output);
  std::optional<Canvas> values;
  if (values_per_frame > 0) {
    const Format row{static_cast<std::int64_t>(values_per_frame * sizeof(double)), 1};
    outputs.push_back(&values.emplace(row, input.view().frames()));
  }
  backend.run_all(executor, input, outputs, operands);
  return values ? values_in(*values) : std::vector<double>();
}

}  // namespace

std::vector<double> values_in(const Canvas& rows) {
  const View view = rows.view();
  const auto* first = reinterpret_cast<const double*>(view.data());
  const std::int64_t count =
      view.frames() * view.format().row_bytes() / std::int64_t{sizeof(double)};
  return {first, first + count};
}

void Backend::run_all(const Executor& executor, const Canvas& input,
                      std::span<const Canvas* const> outputs,
                      std::span<const Canvas> operands) const {
  const Placed source(input, *this);
  std::list<Placed> results;
  std::vector<View> result_views;
  for (const Canvas* output : outputs)
    result_views.push_back(results.emplace_back(*output, *this).view());
  std::list<Placed> others;
  std::vector<ConstView> other_views;
  for (const Canvas& operand : operands)
    other_views.push_back(others.emplace_back(operand, *this).view());

  executor.run({source.view(), result_views, threads, nullptr, other_views});
  if (!gpu) return;
  auto output = outputs.begin();
  for (Placed& result : results) result.bring_back(**output++, gpu());
}

std::vector<double> Backend::run(const Executor& executor, const Graph& graph, const Canvas& input,
                                 const Canvas* output, std::span<const Canvas> operands) const {
  return run_placed(*this, executor, input, output, operands, graph.value_names().size());
}

std::vector<double> Backend::run(const Executor& executor, const Canvas& input,
                                 const Canvas* output) const {
  return run_placed(*this, executor, input, output, {}, output == nullptr ? 1 : 0);
}

std::ostream& operator<<(std::ostream& stream, const Backend& backend) {
  return stream << backend.name;
}

Backend reference_backend() { return {"reference", no_obstacle, reference::prepare}; }

Backend cpu_backend(const cpu::Kernels& kernels, int threads) {
  cpu::Tuning tuning{.kernels = &kernels};
  std::string name = concat("cpu_", kernels.instruction_set);
  if (threads > 1) {
    static ThreadPool pool(kMostCpuThreads);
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
