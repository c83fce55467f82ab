#include "cuda/binding.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>

#include "core/numbers.hpp"

namespace pixfuse::cuda {
namespace {

using Role = Buffer::Role;

device::Buffer rows_at(const void* data, std::int64_t pitch, std::int64_t frame_pitch,
                       std::int64_t first_frame) {
  auto* first = static_cast<device::u8*>(const_cast<void*>(data)) + first_frame * frame_pitch;
  const auto bits = reinterpret_cast<std::intptr_t>(first) | pitch | frame_pitch;
  return {first, pitch, frame_pitch, bits % device::kChunkBytes == 0 ? 1 : 0};
}

device::Buffer locate(const Binding& binding, const Buffer& buffer) {
  const CheckedCall& job = binding.job;
  // A lone frame has no frame pitch, which lets one operand serve a batch.
  const auto of_view = [&](const ConstView& view) {
    return rows_at(view.data(), view.pitch(), view.frames() > 1 ? view.frame_pitch() : 0,
                   binding.first_frame);
  };
  const auto own = [&](const std::byte* memory, std::int64_t frame_pitch) {
    const bool is_lone = job.input.frames() == 1 || (buffer.is_of_operands && shares_operands(job));
    return rows_at(memory + buffer.offset, buffer.pitch, is_lone ? 0 : frame_pitch, 0);
  };
  switch (buffer.role) {
    case Role::input: return of_view(job.input);
    case Role::operand: return of_view(job.operands[buffer.index]);
    case Role::output: return of_view(job.outputs[buffer.index]);
    case Role::scratch: return own(binding.scratch, binding.program.scratch_bytes);
    case Role::zeroed: return own(binding.zeroed, binding.program.zeroed_bytes);
  }
  return {};
}

/// `row` is the one that the grid's first layer would have.
device::NumberData data_for(const Number& number, const NumberTable& table, std::int64_t row) {
  device::NumberData data{number.constant, {}, {}};
  const auto add = [&](int index, double sign, device::NumberTerm& term) {
    if (index < 0) return;
    const NumberColumn& column = table.columns[index];
    if (column.data == nullptr) {
      data.constant += sign * column.value;
    } else {
      term = {reinterpret_cast<const device::u8*>(column.data) + row * column.pitch, column.pitch,
              static_cast<device::NumberKind>(column.type)};
    }
  };
  add(number.plus, 1, data.plus);
  add(number.minus, -1, data.minus);
  return data;
}

}  // namespace

Extent extent_of(const Launch& launch, const CheckedCall& job) {
  if (!launch.block_for_any_size)
    return {launch.width, launch.height, launch.blocks_across, launch.blocks_down};
  const Format& result = job.outputs.front().format();
  return {result.width, result.height, ceil_div(result.width, launch.block_for_any_size->width),
          ceil_div(result.height, launch.block_for_any_size->height)};
}

bool needs(const CheckedCall& job, const Launch& launch) {
  return !launch.is_only_for_boxes || job.sources->boxes.data != nullptr;
}

bool shares_operands(const CheckedCall& job) {
  return std::ranges::all_of(job.operands,
                             [](const ConstView& each) { return each.frames() == 1; });
}

void Binding::write_arguments(const Launch& launch, const std::byte* tables, std::int64_t layer,
                              std::byte* arguments) const {
  const auto write = [&](std::size_t offset, const auto& record) {
    std::memcpy(arguments + offset, &record, sizeof(record));
  };
  std::ranges::copy(launch.arguments, arguments);
  const Extent extent = extent_of(launch, job);
  device::Frames frames{{},
                        reinterpret_cast<const device::u8*>(tables),
                        static_cast<int>(extent.width),
                        static_cast<int>(extent.height),
                        0,
                        static_cast<int>(extent.blocks_across),
                        static_cast<int>(extent.blocks_down)};
  std::ranges::transform(launch.slots, frames.buffers,
                         [&](BufferId id) { return locate(*this, program.buffers[id]); });
  write(0, frames);
  if (launch.sources_offset) {
    device::SourcesData sources = *job.sources;
    sources.first += job.first_source + first_frame - layer;
    write(*launch.sources_offset, sources);
  }
  for (const auto& [offset, number] : launch.numbers)
    write(offset, data_for(number, job.numbers, job.numbers.first_row + first_frame - layer));
}

void Binding::enqueue(Gpu& gpu, const Kernel& kernel, const Launch& launch, const std::byte* tables,
                      std::int64_t count) const {
  alignas(device::Frames) std::array<std::byte, kMaxArgumentBytes> arguments;
  write_arguments(launch, tables, 0, arguments.data());
  const Extent extent = extent_of(launch, job);
  for (std::int64_t row = 0; row < extent.blocks_down; row += kLongestGridSide) {
    const auto first_row = static_cast<int>(row);
    std::memcpy(arguments.data() + offsetof(device::Frames, first_block_row), &first_row,
                sizeof(first_row));
    const Grid grid{
        static_cast<std::uint32_t>(extent.blocks_across),
        static_cast<std::uint32_t>(std::min(extent.blocks_down - row, kLongestGridSide)),
        static_cast<std::uint32_t>(count)};
    gpu.launch(kernel, grid, arguments.data(), job.stream);
  }
}

Memory scratch_memory(Gpu& gpu, std::int64_t bytes, Stream stream, const GpuAllocator* allocator) {
  // A few totals are not worth a call back, which from Python takes as long as a launch.
  constexpr std::int64_t kLeastFromCaller = 1 << 20;
  if (bytes == 0) return nullptr;
  if (allocator == nullptr || !*allocator) return gpu.allocate_scratch(bytes, stream);
  const auto from_caller = [&] {
    const std::shared_ptr<void> block = (*allocator)(bytes);
    return Memory(static_cast<std::byte*>(block.get()), [block](std::byte*) {});
  };
  if (bytes >= kLeastFromCaller) {
    Memory memory = from_caller();
    return memory ? std::move(memory) : gpu.allocate_scratch(bytes, stream);
  }
  try {
    return gpu.allocate_scratch(bytes, stream);
  } catch (const Error& error) {
    if (error.category() != Category::limit) throw;
    if (Memory memory = from_caller()) return memory;
    throw;
  }
}

}  // namespace pixfuse::cuda
