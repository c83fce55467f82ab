#include "pixfuse/internal/memory_budget.hpp"

#include <algorithm>

#include "core/memory_limit.hpp"

namespace pixfuse::jobs {

int MemoryBudget::leases() const {
  const std::scoped_lock lock(mutex_);
  return leases_;
}

void MemoryBudget::check(std::int64_t bytes) const { check_max_memory(bytes, limit_); }

MemoryBudget::Lease MemoryBudget::reserve(std::int64_t bytes) {
  bytes = std::min(bytes, limit_);
  {
    std::unique_lock lock(mutex_);
    const std::uint64_t ticket = next_ticket_++;
    changed_.wait(lock, [&] { return serving_ == ticket && leased_bytes_ + bytes <= limit_; });
    ++serving_;
    ++leases_;
    leased_bytes_ += bytes;
    while (leased_bytes_ + spare_bytes_ > limit_) drop_oldest_spare();
  }
  changed_.notify_all();
  return Lease(this, [this, bytes](void*) {
    const std::scoped_lock lock(mutex_);
    --leases_;
    leased_bytes_ -= bytes;
    changed_.notify_all();
  });
}

MemoryBudget::Buffer MemoryBudget::buffer(const Format& format) {
  const std::int64_t bytes = format.frame_bytes();
  std::unique_ptr<Image> image;
  {
    const std::scoped_lock lock(mutex_);
    // By size, so that upright and sideways photos share.
    const auto fits = [&](const auto& spare) { return spare->format().frame_bytes() == bytes; };
    if (const auto spare = std::ranges::find_if(spares_, fits); spare != spares_.end()) {
      image = std::move(*spare);
      spares_.erase(spare);
      spare_bytes_ -= bytes;
    } else if (!spares_.empty()) {
      drop_oldest_spare();  // or images of ever new sizes would pile up
    }
  }
  if (!image) image = std::make_unique<Image>(format);
  const View view(image->view().data(), format);
  return {view, std::shared_ptr<Image>(image.release(), [this, bytes](Image* used) {
            const std::scoped_lock lock(mutex_);
            spares_.emplace_back(used);
            spare_bytes_ += bytes;
          })};
}

void MemoryBudget::drop_oldest_spare() {
  spare_bytes_ -= spares_.front()->format().frame_bytes();
  spares_.pop_front();
}

}  // namespace pixfuse::jobs
