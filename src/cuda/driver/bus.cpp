#include "cuda/driver/bus.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <climits>

#include "core/addresses.hpp"

namespace pixfuse::cuda {
namespace {

Copy2d::Side side_of(const ConstView& view, std::int64_t frame) {
  const bool host = view.device() == Device::cpu();
  const std::byte* data = view.row(0, frame);
  return {.type = host ? MemoryType::host : MemoryType::device,
          .host = host ? data : nullptr,
          .device = host ? nullptr : data,
          .pitch = static_cast<std::size_t>(view.pitch())};
}

bool suits_2d_copy(const ConstView& view) { return view.pitch() > 0 && view.pitch() <= INT_MAX; }

/// The number of the pinned block that holds the address.
std::optional<std::uint64_t> pinned_block_at(std::int64_t address) {
  MemoryType type = MemoryType::unknown;
  std::uint64_t block = 0;
  const std::array attributes{kPointerMemoryType, kPointerBufferId};
  std::array<void*, 2> results{&type, &block};
  check(driver().pointer_attributes(attributes.size(), attributes.data(), results.data(),
                                    reinterpret_cast<const void*>(address)),
        "look up an address");
  return type == MemoryType::host ? std::optional(block) : std::nullopt;
}

}  // namespace

void Bus::copy(const ConstView& from, const View& to, Stream stream) const {
  const Context::Scope scope(context_);
  const Format& format = from.format();
  const char* action = "copy an image";
  if (is_packed(from) && is_packed(to)) {
    const std::int64_t bytes = from.frames() * format.frame_bytes();
    check(driver().copy_async(to.data(), from.data(), bytes, stream), action);
    return;
  }
  for (std::int64_t frame = 0; frame < from.frames(); ++frame) {
    if (suits_2d_copy(from) && suits_2d_copy(to)) {
      const Copy2d rows{side_of(from, frame), side_of(to, frame),
                        static_cast<std::size_t>(format.row_bytes()),
                        static_cast<std::size_t>(format.rows())};
      check(driver().copy_2d_async(&rows, stream), action);
      continue;
    }
    for (std::int64_t y = 0; y < format.rows(); ++y) {
      check(driver().copy_async(to.row(y, frame), from.row(y, frame), format.row_bytes(), stream),
            action);
    }
  }
}

Pinned Bus::pinned(const ConstView& host) {
  const Addresses extent = addresses_of(host);
  const std::optional<std::uint64_t> first = pinned_block_at(extent.begin);
  const std::optional<std::uint64_t> last = pinned_block_at(extent.end - 1);
  if (first != last) return Pinned::partly;
  return first ? Pinned::wholly : Pinned::none;
}

Memory Bus::pin(const ConstView& host) const {
  const Addresses extent = addresses_of(host);
  auto* first = reinterpret_cast<std::byte*>(extent.begin);
  const Context::Scope scope(context_);
  check(driver().host_register(first, extent.end - extent.begin, kPinnedForEveryGpu),
        "pin memory, which must be writable and not pinned in part");
  return {first, [this](std::byte* data) {
            context_.try_release([&] { driver().host_unregister(data); });
          }};
}

Memory Bus::allocate_pinned(std::int64_t bytes) {
  constexpr std::uint64_t kLeastBytes = 1 << 20;
  driver();  // refuses a forked child before it can meet a lock that its parent held
  const auto size =
      static_cast<std::int64_t>(std::bit_ceil(std::max<std::uint64_t>(bytes, kLeastBytes)));
  void* block = spare_pinned_.take(size, [] {});
  if (block == nullptr) {
    const Context::Scope scope(context_);
    if (driver().host_allocate(&block, size, 0) != kSuccess) return allocate_host(bytes);
  }
  return {static_cast<std::byte*>(block), [this, size](std::byte* data) {
            context_.try_release([&] {
              for (void* dropped : spare_pinned_.keep(data, size, /*is_idle=*/true))
                driver().host_free(dropped);
            });
          }};
}

std::optional<Lender<Bounce>::Loan> Bus::borrow_bounce() {
  return bounces_.borrow([&]() -> std::optional<Bounce> {
    const Context::Scope scope(context_);
    Handle event = nullptr;
    void* data = nullptr;
    if (driver().event_create(&event, kEventWithoutTiming) != kSuccess) return std::nullopt;
    if (driver().host_allocate(&data, Bounce::kBytes, 0) == kSuccess)
      return Bounce{static_cast<std::byte*>(data), event};
    driver().event_destroy(event);
    return std::nullopt;
  });
}

std::optional<Lender<Stream>::Loan> Bus::borrow_stream() {
  return streams_.borrow([&]() -> std::optional<Stream> {
    const Context::Scope scope(context_);
    Stream stream = nullptr;
    if (driver().stream_create(&stream, kStreamNonBlocking) != kSuccess) return std::nullopt;
    return stream;
  });
}

void Bus::record(const Bounce& bounce, Stream stream) const {
  const Context::Scope scope(context_);
  check(driver().event_record(bounce.event, stream), "copy an image");
}

void Bus::wait(const Bounce& bounce) const {
  const Context::Scope scope(context_);
  check(driver().event_synchronize(bounce.event), "copy an image");
}

}  // namespace pixfuse::cuda
