#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "core/fork.hpp"
#include "pixfuse/image.hpp"

namespace pixfuse::jobs {

/// Keeps the batches that the caller has dropped, for later ones. The system clears all new memory,
/// which takes half as long as a typical pipeline does.
class SpareStacks : public std::enable_shared_from_this<SpareStacks> {
 public:
  SpareStacks() { spares_.reserve(kMostSpares + 1); }

  /// Any thread may drop it, even after this object is gone.
  std::shared_ptr<Image> make(const Format& format, std::int64_t frames) {
    std::unique_ptr<Image> image = take(format, frames);
    if (!image) image = std::make_unique<Image>(format, frames);
    return {image.release(), [pool = weak_from_this()](Image* dropped) {
              std::unique_ptr<Image> own(dropped);
              if (const auto alive = pool.lock()) alive->keep(own);
            }};
  }

 private:
  static constexpr std::size_t kMostSpares = 4;

  std::unique_ptr<Image> take(const Format& format, std::int64_t frames) {
    const std::scoped_lock lock(mutex_);
    for (auto spare = spares_.begin(); spare != spares_.end(); ++spare) {
      if ((*spare)->format() != format || (*spare)->frames() != frames) continue;
      std::unique_ptr<Image> found = std::move(*spare);
      spares_.erase(spare);
      return found;
    }
    return nullptr;
  }

  /// Leaves the oldest in its place, if there are too many.
  void keep(std::unique_ptr<Image>& image) {
    const std::scoped_lock lock(mutex_);
    spares_.push_back(std::move(image));
    if (spares_.size() <= kMostSpares) return;
    image = std::move(spares_.front());
    spares_.erase(spares_.begin());
  }

  ForkSafeMutex mutex_;
  std::vector<std::unique_ptr<Image>> spares_;
};

}  // namespace pixfuse::jobs
