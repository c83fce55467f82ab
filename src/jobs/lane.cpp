#include "jobs/lane.hpp"

#include <algorithm>

#include "core/limits.hpp"
#include "core/numbers.hpp"
#include "cuda/driver/driver_gpu.hpp"
#include "engine/view_checks.hpp"
#include "io/reader_state.hpp"

namespace pixfuse::jobs {

View Arena::place(const Format& format, std::int64_t frames) {
  constexpr std::int64_t kAlignment = 256;
  constexpr std::int64_t kLeastBlock = 1 << 20;
  const std::int64_t bytes = round_up(batch_bytes(format, frames), kAlignment);
  const auto size_of = [](const Image& block) { return block.frames() * kAlignment; };
  for (; block_ < std::ssize(blocks_) && used_ + bytes > size_of(blocks_[block_]); ++block_)
    used_ = 0;
  if (block_ == std::ssize(blocks_)) {
    // Growing by half, it needs few blocks, and each holds whole images of this size.
    const std::int64_t size = round_up(std::max(capacity_ / 2, kLeastBlock), bytes);
    blocks_.emplace_back(Format{.width = kAlignment, .height = 1}, size / kAlignment, device_);
    capacity_ += size;
  }
  std::byte* data = blocks_[block_].view().data() + used_;
  used_ += bytes;
  return {data, format, {.frames = frames, .device = memory_of(device_)}};
}

Lane::Lane(Device device)
    : device_(device),
      stream_(is_gpu(device) ? cuda::DriverGpu::get(device.index()).bus().borrow_stream()
                             : std::nullopt),
      inputs_(device),
      results_(device) {}

std::vector<io::PageRead> Lane::read(std::span<Reader* const> readers, const ParallelFor& parallel,
                                     std::int64_t max_memory, io::Others left_to) {
  finish();
  inputs_.clear();
  std::vector<io::PageRead> reads;
  reads.reserve(readers.size());
  for (Reader* reader : readers)
    reads.push_back({reader, inputs_.place(reader->state().select().info.format)});
  if (is_gpu(device_)) {
    io::read_onto_gpu(
        reads, {cuda::DriverGpu::get(device_.index()), stream(), parallel, max_memory}, left_to);
  } else {
    for (io::PageRead& read : reads) io::read_on_host(read, stream());
  }
  return reads;
}

void Lane::finish() const {
  if (is_gpu(device_)) cuda::DriverGpu::get(device_.index()).synchronize(stream());
}

ResidentOptions::ResidentOptions(Options options, Device device) : options_(std::move(options)) {
  options_.device = device;
  for (Variable& variable : options_.variables) {
    auto* image = std::get_if<ConstView>(&variable.value);
    if (image == nullptr) continue;
    Image& resident = operands_.emplace_back(image->format(), image->frames(), device);
    copy(*image, resident);
    *image = resident.view();
  }
  // A copy from one place on a GPU to another is only enqueued.
  if (is_gpu(device) && !operands_.empty())
    cuda::DriverGpu::get(device.index()).synchronize(nullptr);
}

}  // namespace pixfuse::jobs
