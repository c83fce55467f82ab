#include "engine/boxes.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/fail.hpp"
#include "core/number_table.hpp"
#include "core/region.hpp"
#include "cuda/driver/driver_gpu.hpp"
#include "engine/view_checks.hpp"

namespace pixfuse {
namespace {

std::int64_t columns_of(const Boxes& boxes) { return boxes.has_index ? 5 : 4; }

double number_at(const Boxes& boxes, std::int64_t row, std::int64_t column) {
  const auto* first = static_cast<const std::byte*>(boxes.data);
  return pixfuse::number_at(first + row * boxes.pitch + column * boxes.step, boxes.type);
}

const ConstView& frame_of_box(std::span<const ConstView> frames, const Boxes& boxes,
                              std::int64_t row) {
  const double index = boxes.has_index ? number_at(boxes, row, 0) : 0;
  if (!(index >= 0 && index < static_cast<double>(frames.size())) || index != std::floor(index)) {
    fail(Category::argument, "region ", row, " is of frame ", index, ", but there are ",
         frames.size(), ", counted from 0");
  }
  return frames[static_cast<std::size_t>(index)];
}

}  // namespace

Boxes checked(Boxes boxes, std::int64_t frames, Device device) {
  constexpr std::int64_t kMostBoxes = 1 << 30;
  if (boxes.count < 1 || boxes.count > kMostBoxes)
    fail(Category::argument, "a batch has 1 to ", kMostBoxes, " boxes, not ", boxes.count);
  if (boxes.data == nullptr) fail(Category::argument, "the data pointer of the boxes is null");
  if (frames > 1 && !boxes.has_index) {
    fail(Category::argument, "there are ", frames, " frames, so each region needs five numbers, ",
         "of which the first is the index of its frame");
  }
  if (boxes.device != Device::cpu() && (boxes.device != device || !is_gpu(device))) {
    fail(Category::argument, "the frames are on ", to_string(device), ", but the boxes are on ",
         to_string(boxes.device), "; keep them with the frames, or on the host");
  }
  const std::int64_t number = bytes_of(boxes.type);
  if (boxes.step == 0) boxes.step = number;
  if (boxes.pitch == 0) boxes.pitch = boxes.step * columns_of(boxes);
  const auto address = reinterpret_cast<std::intptr_t>(boxes.data);
  if (is_gpu(boxes.device) && (address | boxes.pitch | boxes.step) % number != 0)
    fail(Category::argument, "on a GPU, the numbers of boxes lie at multiples of their size");
  return boxes;
}

std::vector<ConstView> regions_of(std::span<const ConstView> frames, const Boxes& boxes) {
  std::vector<ConstView> views;
  views.reserve(boxes.count);
  for (std::int64_t row = 0; row < boxes.count; ++row) {
    const ConstView& frame = frame_of_box(frames, boxes, row);
    std::array<double, 4> box{};
    for (int i = 0; i < 4; ++i) box[i] = number_at(boxes, row, columns_of(boxes) - 4 + i);
    if (!std::ranges::all_of(box, [](double number) { return std::isfinite(number); }))
      fail(Category::argument, "the numbers of region ", row, " must be finite");
    const auto [left, top, third, fourth] = box;
    const double right = boxes.format == BoxFormat::xyxy ? third : left + third;
    const double bottom = boxes.format == BoxFormat::xyxy ? fourth : top + fourth;
    const Format& whole = frame.format();
    const auto x = scalar::BoxSide::between(left, right, whole.width);
    const auto y = scalar::BoxSide::between(top, bottom, whole.height);
    if (x.length == 0 || y.length == 0) {
      fail(Category::argument, "region ", row, " (", right - left, 'x', bottom - top, " at ", left,
           ',', top, ") has no pixel inside the ", whole.width, 'x', whole.height,
           " frame; leave it out");
    }
    views.push_back(region_of(frame, {x.first, y.first, x.length, y.length}));
  }
  return views;
}

cuda::device::BoxTable table_of(const Boxes& boxes) {
  return {static_cast<const scalar::u8*>(boxes.data),
          boxes.pitch,
          boxes.step,
          static_cast<cuda::device::NumberKind>(boxes.type),
          boxes.has_index ? 1 : 0,
          boxes.format == BoxFormat::xyxy ? 1 : 0};
}

DownloadedBoxes::DownloadedBoxes(const Boxes& on_gpu, Stream stream) : boxes_(on_gpu) {
  cuda::DriverGpu& gpu = cuda::DriverGpu::get(on_gpu.device.index());
  if (gpu.is_capturing(stream)) {
    fail(Category::unsupported, "the host must read these boxes, which a CUDA graph cannot wait ",
         "for; start the pipeline with steps that bring any box to one size, as resize 64x64 does");
  }
  gpu.check_reachable(on_gpu.data, "the table of boxes", stream);
  const std::int64_t down = (on_gpu.count - 1) * on_gpu.pitch;
  const std::int64_t along = (columns_of(on_gpu) - 1) * on_gpu.step;
  first_ = -std::min<std::int64_t>(down, 0) - std::min<std::int64_t>(along, 0);
  bytes_.resize(std::abs(down) + std::abs(along) + bytes_of(on_gpu.type));
  gpu.download(bytes_.data(), static_cast<const std::byte*>(on_gpu.data) - first_,
               std::ssize(bytes_), stream);
}

}  // namespace pixfuse
