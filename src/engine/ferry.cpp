#include "engine/ferry.hpp"

#include <utility>

#include "core/fail.hpp"
#include "engine/view_checks.hpp"

namespace pixfuse {
namespace {

using cuda::Bounce;
using cuda::Pinned;

/// Below this, the driver's own way is as fast.
constexpr std::int64_t kLeastBouncedBytes = 256 << 10;
/// Enough for a 4K colour frame and its result, so that starting both waits for nothing.
constexpr std::size_t kMostTrips = 14;

bool is_upload(const Transfer& transfer) { return !is_gpu(transfer.from.device()); }

}  // namespace

Ferry::~Ferry() {
  if (must_wait_) gpu_.context().try_release([&] { cuda::driver().stream_synchronize(stream_); });
}

void Ferry::start(const Transfer& transfer) {
  if (is_gpu(transfer.from.device()) && is_gpu(transfer.to.device())) {
    must_wait_ = must_wait_ || transfer.from.device() != transfer.to.device();
    return gpu_.bus().copy(transfer.from, transfer.to, stream_);
  }
  if (!must_wait_ && gpu_.is_capturing(stream_)) {
    fail(Category::argument,
         "a CUDA graph cannot capture this call, which waits for a copy to or from the host; keep "
         "its input and its results in the GPU's memory, with one array library");
  }
  must_wait_ = true;
  const Pinned pinned = cuda::Bus::pinned(is_upload(transfer) ? transfer.from : transfer.to);
  if (pinned == Pinned::wholly) return gpu_.bus().copy(transfer.from, transfer.to, stream_);
  if ((pinned == Pinned::none && transfer.bytes() < kLeastBouncedBytes) ||
      transfer.from.format().row_bytes() > Bounce::kBytes) {
    return start_directly(transfer);
  }
  // Earlier work on the stream may be what writes the host's memory.
  if (is_upload(transfer) && !std::exchange(has_caught_up_, true)) gpu_.synchronize(stream_);
  for (const Transfer& piece : pieces_of(transfer, Bounce::kBytes))
    find_buffer() ? start_through_buffer(piece) : start_directly(piece);
}

void Ferry::finish() {
  for (; !trips_.empty(); trips_.pop_front()) complete(trips_.front());
  for (const auto& [from, to] : std::exchange(postponed_, {})) gpu_.bus().copy(from, to, stream_);
  if (must_wait_) gpu_.synchronize(stream_);
  must_wait_ = false;
}

void Ferry::start_directly(const Transfer& transfer) {
  if (is_upload(transfer)) return gpu_.bus().copy(transfer.from, transfer.to, stream_);
  postponed_.push_back(transfer);
}

void Ferry::start_through_buffer(const Transfer& piece) {
  Trip& trip = trips_.back();
  const View buffer(trip.bounce->data, piece.from.format(), {.frames = piece.from.frames()});
  if (is_upload(piece)) {
    copy_on_host({piece.from, buffer}, threads_);
    gpu_.bus().copy(buffer, piece.to, stream_);
  } else {
    gpu_.bus().copy(piece.from, buffer, stream_);
    trip.last_leg = Transfer{buffer, piece.to};
  }
  gpu_.bus().record(*trip.bounce, stream_);
}

bool Ferry::find_buffer() {
  if (trips_.size() < kMostTrips) {
    if (auto bounce = gpu_.bus().borrow_bounce()) {
      trips_.push_back({std::move(*bounce)});
      return true;
    }
  }
  if (trips_.empty()) return false;
  complete(trips_.front());
  trips_.splice(trips_.end(), trips_, trips_.begin());
  return true;
}

void Ferry::complete(Trip& trip) {
  gpu_.bus().wait(*trip.bounce);
  if (const auto leg = std::exchange(trip.last_leg, {})) copy_on_host(*leg, threads_);
}

}  // namespace pixfuse
