#include "engine/call.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "cuda/driver/driver_gpu.hpp"
#include "engine/view_checks.hpp"

namespace pixfuse {
namespace {

void check_outcomes(const Graph& graph, const Call& call) {
  const bool measures = graph.measurement().has_value();
  if (measures && !call.values)
    fail(Category::argument, "this pipeline ends in a measurement; use measure()");
  if (!measures && call.values)
    fail(Category::argument, "this pipeline does not end in a measurement; use run()");
  if (graph.stores() && !call.output) {
    fail(Category::argument,
         "this run was prepared with store_measured, so it needs an output too");
  }
  if (!graph.stores() && call.output) {
    fail(Category::argument, "this run stores no image; prepare it with store_measured");
  }
  const std::size_t needed = call.input.frames() * graph.value_names().size();
  if (call.values && call.values->span.size() != needed) {
    fail(Category::argument, "the measurement gives ", needed, " values, but the span holds ",
         call.values->span.size());
  }
}

void check_images(const Graph& graph, const Call& call) {
  if (call.input.format() != graph.input()) {
    fail(Category::argument, "the input is ", to_string(call.input.format()),
         ", but the run was prepared for ", to_string(graph.input()));
  }
  check_operand_frames(graph, call.operands, call.input.frames());
  if (!call.output) return;
  if (call.output->device() != call.input.device()) {
    fail(Category::argument, "the input is on ", to_string(call.input.device()),
         ", but the output is on ", to_string(call.output->device()),
         "; keep them together, and copy()");
  }
  check_output(call.input, *call.output, graph.output());
  if (!call.operands.empty()) check_apart(call.operands, {&*call.output, 1});
}

void check_memory(const Graph& graph, const Call& call, Device device, Stream stream) {
  check_device(call.input, device);
  check_reachable(call.input, "the input", stream);
  if (call.output) check_reachable(*call.output, "the output", stream);
  for (std::size_t i = 0; i < call.operands.size(); ++i) {
    const std::string name = concat('$', graph.operand_names()[i]);
    check_device(call.operands[i], device, name);
    check_reachable(call.operands[i], name, stream);
  }
  if (call.values && is_gpu(call.values->memory)) {
    cuda::DriverGpu::get(device.index())
        .check_reachable(call.values->span.data(), "the span of values", stream);
  }
}

}  // namespace

Call Call::part(std::int64_t first, std::int64_t count) const {
  Call part{some_frames(input, first, count)};
  if (output) part.output = some_frames(*output, first, count);
  if (values) {
    const std::size_t each = values->span.size() / input.frames();
    part.values = Values{values->span.subspan(first * each, count * each), values->memory};
  }
  for (const ConstView& operand : operands)
    part.operands.push_back(some_frames(operand, first, count));
  part.allocator = allocator;
  return part;
}

bool Call::has_device_memory() const {
  const auto is_on_gpu = [](const ConstView& view) { return is_gpu(view.device()); };
  return is_on_gpu(input) || std::ranges::any_of(operands, is_on_gpu);
}

std::int64_t Call::bytes_per_frame() const {
  std::int64_t bytes = input.format().frame_bytes();
  if (output) bytes += output->format().frame_bytes();
  if (values) bytes += static_cast<std::int64_t>(values->span.size_bytes()) / input.frames();
  for (const ConstView& operand : operands) bytes += operand.format().frame_bytes();
  return bytes;
}

void check_operand_frames(const Graph& graph, std::span<const ConstView> operands,
                          std::int64_t frames) {
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].frames() == 1 || operands[i].frames() == frames) continue;
    fail(Category::argument, '$', graph.operand_names()[i], " has ", operands[i].frames(),
         " frames, but the input has ", frames,
         "; give it one frame, or one for each of the input's");
  }
}

void check_call(const Graph& graph, const Call& call, Device device, Stream stream) {
  check_outcomes(graph, call);
  check_images(graph, call);
  check_memory(graph, call, device, stream);
}

}  // namespace pixfuse
