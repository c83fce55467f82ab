#include "pixfuse/pin.hpp"

#include "core/fail.hpp"
#include "cuda/driver/driver_gpu.hpp"
#include "engine/view_checks.hpp"

namespace pixfuse {

struct Pin::State {
  Memory pinned;
};

Pin::Pin(const ConstView& host, Device gpu) : state_(std::make_unique<State>()) {
  if (is_gpu(host.device())) {
    fail(Category::argument, "only host memory can be pinned, but this is on ",
         to_string(host.device()));
  }
  if (!is_gpu(gpu))
    fail(Category::argument, "memory is pinned for a GPU, not for '", to_string(gpu), "'");
  const cuda::Bus& bus = cuda::DriverGpu::get(gpu.index()).bus();
  if (cuda::Bus::pinned(host) != cuda::Pinned::wholly) state_->pinned = bus.pin(host);
}

Pin::Pin(Pin&& other) noexcept = default;
Pin& Pin::operator=(Pin&& other) noexcept = default;
Pin::~Pin() = default;

}  // namespace pixfuse
