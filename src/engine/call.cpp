#include "engine/call.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "engine/view_checks.hpp"

namespace pixfuse {
namespace {

void check_images(const Graph& graph, const Call& call) {
  if (call.input.format() != graph.input()) {
    fail(Category::argument, "the input is ", to_string(call.input.format()),
         ", but the run was prepared for ", to_string(graph.input()));
  }
  check_operand_frames(graph, call.operands, call.input.frames());
  for (std::size_t i = 0; i < call.outputs.size(); ++i) {
    const Result& result = graph.results()[i];
    const View& output = call.outputs[i];
    try {
      if (result.is_image() && output.device() != call.input.device()) {
        fail(Category::argument, "the input is on ", to_string(call.input.device()),
             ", but the output is on ", to_string(output.device()),
             "; keep them together, and copy()");
      }
      check_output(output, graph.storage_of(result), call.input.frames());
      if (call.sources == nullptr) check_no_overlap(call.input, output);
    } catch (const Error& error) {
      if (result.name.empty()) throw;
      throw error.reworded(concat(result.name, ": ", error.what()));
    }
  }
  if (call.operands.size() + call.outputs.size() > 1) check_apart(call.operands, call.outputs);
}

void check_memory(const Graph& graph, const Call& call, Device device, Stream stream) {
  check_device(call.input, device);
  check_reachable(call.input, "the input", stream);
  for (std::size_t i = 0; i < call.outputs.size(); ++i) {
    check_reachable(call.outputs[i],
                    graph.results()[i].is_image() ? "the output" : "the span of values", stream);
  }
  for (std::size_t i = 0; i < call.operands.size(); ++i) {
    const std::string name = concat('$', graph.operand_names()[i]);
    check_device(call.operands[i], device, name);
    check_reachable(call.operands[i], name, stream);
  }
}

}  // namespace

Call Call::part(std::int64_t first, std::int64_t count) const {
  Call part{some_frames(input, first, count)};
  for (const View& output : outputs) part.outputs.push_back(some_frames(output, first, count));
  for (const ConstView& operand : operands)
    part.operands.push_back(some_frames(operand, first, count));
  part.allocator = allocator;
  part.sources = sources;
  part.first_source = first_source + first;
  part.numbers = {numbers.columns, numbers.first_row + first};
  return part;
}

bool Call::has_device_memory() const {
  const auto is_on_gpu = [](const ConstView& view) { return is_gpu(view.device()); };
  return is_on_gpu(input) || std::ranges::any_of(operands, is_on_gpu);
}

std::int64_t Call::bytes_per_frame() const {
  std::int64_t bytes = input.format().frame_bytes();
  for (const View& output : outputs) bytes += output.format().frame_bytes();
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
  check_images(graph, call);
  check_memory(graph, call, device, stream);
}

}  // namespace pixfuse
