#include "pixfuse/image.hpp"

#include <bit>

#include "core/fail.hpp"
#include "core/limits.hpp"
#include "core/memory.hpp"
#include "core/numbers.hpp"
#include "core/out_of_memory.hpp"
#include "cuda/driver/driver_gpu.hpp"
#include "engine/ferry.hpp"
#include "engine/view_checks.hpp"

namespace pixfuse {

namespace {

/// Released memory is kept by its size. With eight sizes to each doubling, it serves photos that
/// all differ.
std::int64_t size_class(std::int64_t bytes) {
  constexpr std::int64_t kLargestRounded = 64 << 20;
  const auto step = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(bytes) / 8);
  return step == 0 || bytes > kLargestRounded ? bytes : round_up(bytes, step);
}

}  // namespace

struct Image::State {
  Memory memory;
  View view;
};

Image::Image(const Format& format, std::int64_t frames, Device device) {
  const std::int64_t bytes = batch_bytes(format, frames);
  Memory memory = is_gpu(device) ? cuda::DriverGpu::get(device.index()).allocate(size_class(bytes))
                                 : allocate_host(bytes);
  const View view(memory.get(), format, {.frames = frames, .device = memory_of(device)});
  state_ = within_memory([&] { return std::make_unique<State>(State{std::move(memory), view}); });
}

Image::Image(Image&& other) noexcept = default;
Image& Image::operator=(Image&& other) noexcept = default;
Image::~Image() = default;

Image::State& Image::state() const {
  if (!state_) fail(Category::argument, "this image has been moved from");
  return *state_;
}

View Image::view() { return state().view; }
ConstView Image::view() const { return state().view; }

void Image::set_meaning(const Meaning& meaning) { state().view.set_meaning(meaning); }
void Image::set_profile(Profile profile) { state().view.set_profile(std::move(profile)); }

Image Image::to(Device device, Stream stream) const {
  Image result(format(), frames(), device);
  copy(*this, result, stream);
  return result;
}

void copy(const ConstView& from, const View& to, Stream stream) {
  check_output(to, from.format(), from.frames());
  check_no_overlap(from, to);
  const Device device = is_gpu(from.device()) ? from.device() : to.device();
  if (!is_gpu(device)) return copy_on_host({from, to}, 1);
  check_reachable(from, "the source", stream);
  check_reachable(to, "the destination", stream);
  Ferry ferry(cuda::DriverGpu::get(device.index()), stream, 0);
  ferry.start({from, to});
  ferry.finish();
}

}  // namespace pixfuse
