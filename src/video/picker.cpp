#include "video/picker.hpp"

#include <algorithm>
#include <utility>

namespace pixfuse::video {

Picker::Picker(std::unique_ptr<Seeker> seeker, const FrameRange& range,
               std::optional<std::int64_t> stated)
    : seeker_(std::move(seeker)), range_(range), stated_(stated) {}

void Picker::start() {
  if (const std::optional<double> time = range_.first_time) {
    range_.first = std::max(range_.first, seeker_->listed_before(*time));
    if (range_.sample > 0) range_.first = std::max(range_.first, seeker_->count_before(*time));
    for (; range_.first < range_.end && range_.sample == 0; ++range_.first) {
      const std::optional<Picture> picture = seeker_->picture(range_.first);
      if (!picture || !seeker_->is_before(picture->time, *time)) break;
    }
  }
  if (range_.sample > 0) {
    const std::optional<double> time = std::exchange(range_.end_time, std::nullopt);
    stated_ = time ? seeker_->count_before(*time) : seeker_->count_up_to(range_.end);
    range_.end = std::min(range_.end, *stated_);
  } else if (range_.end_time && stated_) {
    stated_ = seeker_->listed_before(*range_.end_time);
  }
  picks_.emplace(range_, range_.end);
}

std::optional<Picker::Pick> Picker::next() {
  if (!picks_) start();
  if (picked_ == picks_->size()) return std::nullopt;
  const std::int64_t index = (*picks_)[picked_];
  std::optional<Picture> picture = seeker_->picture(index);
  is_exhausted_ = !picture;
  if (!picture || (range_.end_time && !seeker_->is_before(picture->time, *range_.end_time)))
    return std::nullopt;

  const double stride = picks_->stride();
  const std::int64_t end = stated_ > index ? std::min(range_.end, *stated_) : range_.end;
  picture->duration *= std::min(stride, static_cast<double>(end - index));
  const auto total = static_cast<double>(FramePicks(range_, stated_.value_or(0)).size());
  ++picked_;
  const double progress = total > 0 ? std::min(static_cast<double>(picked_) / total, 1.0) : 0;
  return Pick{std::move(*picture), index, stride, progress};
}

}  // namespace pixfuse::video
