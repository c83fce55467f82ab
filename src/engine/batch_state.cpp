#include "engine/batch_state.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "core/fail.hpp"
#include "core/out_of_memory.hpp"
#include "cuda/driver/driver_gpu.hpp"
#include "engine/boxes.hpp"
#include "engine/view_checks.hpp"

namespace pixfuse {
namespace {

bool differ_only_in_size(const Format& a, const Format& b) {
  return a.channels == b.channels && a.type == b.type && a.order == b.order && a.alpha == b.alpha &&
         a.planar == b.planar && a.meaning == b.meaning;
}

std::vector<ConstView> single_frames(std::span<const ConstView> images) {
  if (images.empty()) fail(Category::argument, "a batch has at least 1 frame, not 0");
  std::vector<ConstView> frames;
  frames.reserve(images.size());
  for (const ConstView& image : images) {
    check_same_device(images, image);
    if (image.frames() == 1) frames.push_back(image);
    for (std::int64_t i = 0; image.frames() > 1 && i < image.frames(); ++i)
      frames.push_back(image.frame(i));
  }
  return frames;
}

cuda::device::SourceFrame record_of(const ConstView& frame) {
  const Format& format = frame.format();
  return {reinterpret_cast<const scalar::u8*>(frame.data()), frame.pitch(),
          frame.pitch() * format.height, static_cast<int>(format.width),
          static_cast<int>(format.height)};
}

}  // namespace

bool has_few_large_sizes(std::span<const ConstView> inputs) {
  constexpr std::int64_t kLeastPixels = 2'000'000;
  constexpr std::size_t kMostSizes = 4;
  std::set<std::pair<std::int64_t, std::int64_t>> sizes;
  for (const ConstView& input : inputs) {
    const Format& format = input.format();
    if (format.width * format.height < kLeastPixels) return false;
    sizes.emplace(format.width, format.height);
  }
  return !sizes.empty() && sizes.size() <= std::min(kMostSizes, inputs.size() / 2);
}

Batch::State::State(std::vector<ConstView> all, std::shared_ptr<const State> whole)
    : frames(std::move(all)), whole(std::move(whole)), extent_(addresses_of(frames.front())) {
  for (std::int64_t i = 0; i < std::ssize(frames); ++i) {
    const ConstView& frame = frames[i];
    if (i == 0 || !differ_only_in_size(frame.format(), frames[i - 1].format()))
      groups.push_back({i, 0});
    ++groups.back().count;
    const Addresses own = addresses_of(frame);
    extent_ = {std::min(extent_.begin, own.begin), std::max(extent_.end, own.end)};
    has_whole_samples &=
        ((own.begin | frame.pitch()) & (sample_bytes(frame.format().type) - 1)) == 0;
  }
}

Batch::State::State(std::shared_ptr<const State> whole, const Boxes& boxes)
    : whole(std::move(whole)), gpu_boxes(boxes) {}

void Batch::State::check_for_gpu(std::span<const View> written, Stream stream) const {
  if (gpu_boxes) {
    cuda::DriverGpu::get(gpu_boxes->device.index())
        .check_reachable(gpu_boxes->data, "the table of boxes", stream);
    return whole->check_for_gpu(written, stream);
  }
  if (!is_reachable_) {
    for (const ConstView& frame : whole ? whole->frames : frames)
      check_reachable(frame, "the input", stream);
    is_reachable_ = true;
  }
  for (const View& output : written) {
    const Addresses stored = addresses_of(output);
    if (stored.end <= extent_.begin || extent_.end <= stored.begin) continue;
    for (const ConstView& frame : frames) check_no_overlap(frame, output);
  }
}

cuda::device::SourcesData Batch::State::sources(Stream stream) const {
  if (gpu_boxes) {
    cuda::device::SourcesData sources = whole->sources(stream);
    sources.boxes = table_of(*gpu_boxes);
    return sources;
  }
  cuda::device::SourcesData sources{};
  sources.record_count = static_cast<int>(size());
  if (size() <= cuda::device::kFewSources) {
    std::ranges::transform(frames, sources.few, record_of);
    return sources;
  }
  const std::shared_ptr<cuda::ConstantBuffer> records = records_on_gpu();
  records->will_be_read_on(stream);
  sources.records = reinterpret_cast<cuda::device::SourceFrame*>(records->data());
  return sources;
}

std::shared_ptr<cuda::ConstantBuffer> Batch::State::records_on_gpu() const {
  std::unique_lock lock(mutex_);
  if (records_) return records_;
  lock.unlock();
  cuda::Gpu& gpu = cuda::DriverGpu::get(frames.front().device().index());
  std::vector<cuda::device::SourceFrame> records(frames.size());
  std::ranges::transform(frames, records.begin(), record_of);
  const std::span<const std::byte> bytes = std::as_bytes(std::span(records));
  std::shared_ptr<cuda::ConstantBuffer> buffer = gpu.allocate_constant(std::ssize(bytes));
  buffer->write(bytes);
  lock.lock();
  if (!records_) records_.swap(buffer);  // unless another thread was quicker
  return records_;
}

Batch::Batch(std::span<const ConstView> images)
    : state_(within_memory([&] { return std::make_shared<const State>(single_frames(images)); })) {}

Batch::Batch(const Batch& frames, const Boxes& boxes)
    : state_(within_memory([&] {
        if (frames.state_->gpu_boxes)
          fail(Category::argument, "these frames are boxes on a GPU, so they have no regions");
        const Boxes table = checked(boxes, frames.size(), frames.device());
        return is_gpu(table.device) ? std::make_shared<const State>(frames.state_, table)
                                    : std::make_shared<const State>(
                                          regions_of(frames.state_->frames, table), frames.state_);
      })) {}

std::int64_t Batch::size() const { return state_->size(); }

std::vector<ConstView> Batch::views(Stream stream) const {
  return within_memory([&] {
    if (!state_->gpu_boxes) return state_->frames;
    return regions_of(state_->whole->frames, DownloadedBoxes(*state_->gpu_boxes, stream).boxes());
  });
}

Device Batch::device() const { return state_->listed().frames.front().device(); }

}  // namespace pixfuse
