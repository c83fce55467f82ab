#include "engine/prepared.hpp"

#include <algorithm>
#include <utility>

#include "core/fail.hpp"
#include "cpu/cpu.hpp"
#include "cuda/cuda.hpp"
#include "cuda/driver/driver_gpu.hpp"
#include "engine/view_checks.hpp"
#include "reference/reference.hpp"

namespace pixfuse {
namespace {

/// A batch in host memory visits the GPU in parts of about this size.
constexpr std::int64_t kStagingBytes = std::int64_t{256} << 20;

std::unique_ptr<Executor> make_executor(const Graph& graph, Device device) {
  if (is_gpu(device)) return cuda::prepare(graph, cuda::DriverGpu::get(device.index()));
  return device == Device::reference() ? reference::prepare(graph) : cpu::prepare(graph);
}

template <class AnyView>
AnyView some_frames(const AnyView& view, std::int64_t first, std::int64_t count) {
  return {
      view.row(0, first), view.format(), {view.pitch(), count, view.frame_pitch(), view.device()}};
}

}  // namespace

Prepared::State::State(const Graph& graph, Device device, int threads)
    : device(device),
      threads(threads),
      input(graph.input()),
      output(graph.output()),
      value_names(graph.value_names()),
      executor(make_executor(graph, device)) {}

void Prepared::State::execute(const Job& job) const {
  const Device memory = job.input.device();
  if (job.input.format() != input) {
    fail(Category::argument, "the input is ", to_string(job.input.format()),
         ", but the run was prepared for ", to_string(input));
  }
  check_device(job.input, device);
  if (memory != memory_of(device)) return execute_through_gpu(job);

  if (is_gpu(device)) {
    auto& gpu = cuda::DriverGpu::get(device.index());
    gpu.check_reachable(job.input.data(), "the input");
    if (job.output) gpu.check_reachable(job.output->data(), "the output");
    if (job.values != nullptr) gpu.check_reachable(job.values, "the span of values");
  }
  executor->run(job);
}

void Prepared::State::execute_through_gpu(const Job& job) const {
  auto& gpu = cuda::DriverGpu::get(device.index());
  const std::int64_t frames = job.input.frames();
  const std::int64_t values = std::ssize(value_names);
  const std::int64_t result_bytes =
      job.output ? output.frame_bytes() : values * std::int64_t{sizeof(double)};
  const std::int64_t part =
      std::clamp<std::int64_t>(kStagingBytes / (input.frame_bytes() + result_bytes), 1, frames);
  const Memory source = gpu.allocate_scratch(part * input.frame_bytes(), job.stream);
  const Memory result = gpu.allocate_scratch(part * result_bytes, job.stream);

  for (std::int64_t first = 0; first < frames; first += part) {
    const std::int64_t count = std::min(part, frames - first);
    const Placement placement{.frames = count, .device = device};
    const View staged(source.get(), input, placement);
    gpu.copy(some_frames(job.input, first, count), staged, job.stream);
    if (job.output) {
      const View stored(result.get(), output, placement);
      executor->run({.input = staged, .output = stored, .stream = job.stream});
      gpu.copy(stored, some_frames(*job.output, first, count), job.stream);
    } else {
      executor->run({.input = staged,
                     .values = reinterpret_cast<double*>(result.get()),
                     .stream = job.stream});
      gpu.download(job.values + first * values, result.get(), count * result_bytes, job.stream);
    }
  }
  gpu.synchronize(job.stream);
}

Prepared::Prepared(std::shared_ptr<const State> state) : state_(std::move(state)) {}

Device Prepared::device() const { return state_->device; }

Format Prepared::output_format() const { return state_->output; }

const std::vector<std::string>& Prepared::value_names() const { return state_->value_names; }

void Prepared::run(const ConstView& input, const View& output, const RunOptions& options) const {
  if (!value_names().empty()) {
    fail(Category::argument,
         "this pipeline ends in a measurement, and gives no image; use measure()");
  }
  if (output.device() != input.device()) {
    fail(Category::argument, "the input is on ", to_string(input.device()),
         ", but the output is on ", to_string(output.device()), "; keep them together, and copy()");
  }
  if (input.format() == state_->input) check_output(input, output, state_->output);
  state_->execute({input, output, nullptr, state_->threads, options.stream});
}

void Prepared::measure(const ConstView& input, std::span<double> values,
                       const RunOptions& options) const {
  if (value_names().empty()) {
    fail(Category::argument, "this pipeline does not end in a measurement; use run()");
  }
  if (const auto needed = input.frames() * std::ssize(value_names());
      std::ssize(values) != needed) {
    fail(Category::argument, "the measurement gives ", needed, " values, but the span holds ",
         values.size());
  }
  state_->execute({input, std::nullopt, values.data(), state_->threads, options.stream});
}

}  // namespace pixfuse
