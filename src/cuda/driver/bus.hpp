// What copies between the host and a GPU need: pinned memory, and streams to overlap on.
#pragma once

#include <cstdint>
#include <optional>

#include "core/memory.hpp"
#include "cuda/driver/context.hpp"
#include "cuda/driver/lender.hpp"
#include "cuda/driver/spare_blocks.hpp"
#include "pixfuse/view.hpp"

namespace pixfuse::cuda {

/// Pinned memory that pageable memory is copied through, and an event for its last use.
struct Bounce {
  static constexpr std::int64_t kBytes = 4 << 20;

  std::byte* data = nullptr;
  Handle event = nullptr;
};

/// The driver refuses to copy a range that starts inside a pinned one and runs past its end.
enum class Pinned { none, partly, wholly };

class Bus {
 public:
  explicit Bus(const Context& context) : context_(context) {}

  /// Enqueues a copy between views of equal shape, of which at least one is on this GPU. With
  /// pageable memory, the driver may also wait for it.
  void copy(const ConstView& from, const View& to, Stream stream) const;

  [[nodiscard]] static Pinned pinned(const ConstView& host);
  /// For every GPU, until the result is released.
  [[nodiscard]] Memory pin(const ConstView& host) const;

  /// Pinning is slow, so what is released is kept. It is pageable if the system will pin no more.
  Memory allocate_pinned(std::int64_t bytes);

  // These are empty if enough are in use, or if the system has no more to give.
  std::optional<Lender<Bounce>::Loan> borrow_bounce();
  /// It does not wait for the default stream.
  std::optional<Lender<Stream>::Loan> borrow_stream();

  /// Marks the work so far on the stream, and later waits for that.
  void record(const Bounce& bounce, Stream stream) const;
  void wait(const Bounce& bounce) const;

 private:
  const Context& context_;
  SpareBlocks spare_pinned_{512 << 20};
  Lender<Bounce> bounces_{64};
  Lender<Stream> streams_{96};
};

}  // namespace pixfuse::cuda
