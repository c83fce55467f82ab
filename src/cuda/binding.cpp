#include "cuda/binding.hpp"

#include <algorithm>
#include <array>
#include <cstring>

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
    return rows_at(memory + buffer.offset, buffer.pitch, job.input.frames() > 1 ? frame_pitch : 0,
                   0);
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

}  // namespace

device::Frames Binding::frames(const Launch& launch, const std::byte* tables) const {
  device::Frames result{{},
                        reinterpret_cast<const device::u8*>(tables),
                        static_cast<int>(launch.width),
                        static_cast<int>(launch.height),
                        0,
                        static_cast<int>(launch.blocks_across),
                        static_cast<int>(launch.blocks_down)};
  std::ranges::transform(launch.slots, result.buffers,
                         [&](BufferId id) { return locate(*this, program.buffers[id]); });
  return result;
}

void enqueue(Gpu& gpu, const Kernel& kernel, const Launch& launch, device::Frames frames,
             std::int64_t count, Stream stream, const device::SourcesData* sources) {
  alignas(device::Frames) std::array<std::byte, kMaxArgumentBytes> arguments;
  std::ranges::copy(launch.arguments, arguments.begin());
  if (launch.sources_offset)
    std::memcpy(arguments.data() + *launch.sources_offset, sources, sizeof(*sources));
  for (std::int64_t row = 0; row < launch.blocks_down; row += kLongestGridSide) {
    frames.first_block_row = static_cast<int>(row);
    std::memcpy(arguments.data(), &frames, sizeof(frames));
    const Grid grid{
        static_cast<std::uint32_t>(launch.blocks_across),
        static_cast<std::uint32_t>(std::min(launch.blocks_down - row, kLongestGridSide)),
        static_cast<std::uint32_t>(count)};
    gpu.launch(kernel, grid, arguments.data(), stream);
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
