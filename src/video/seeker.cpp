#include "video/seeker.hpp"

#include <algorithm>
#include <utility>

#include "core/fail.hpp"
#include "core/interrupt.hpp"

namespace pixfuse::video {
namespace {

constexpr double kTimeRounding = 1e-9;  ///< Of a double, in seconds.

/// Matroska rounds times to milliseconds. A coarser tick is a frame's length, and rounds nothing.
double slack_for(Ratio tick) {
  constexpr double kMillisecond = 1e-3;
  return kTimeRounding + (tick.value() <= kMillisecond ? tick.value() / 2 : 0);
}

}  // namespace

Seeker::Seeker(std::unique_ptr<Decoder> decoder, Picture opening)
    : decoder_(std::move(decoder)),
      slack_(slack_for(decoder_->traits().tick)),
      latest_(std::move(opening)) {}

void Seeker::cancel() {
  const std::scoped_lock lock(mutex_);
  cancelled_ = true;
  decoder_->cancel();
}

bool Seeker::goes_on() const {
  stop_if_interrupted();
  return !cancelled_;
}

std::optional<Picture> Seeker::picture(std::int64_t index) {
  if (has_failed_ || index < std::max(position_ - (latest_ ? 1 : 0), skipped_to_)) restart();
  try {
    decode_to(index);
  } catch (const Error&) {
    if (skipped_to_ == 0 || !goes_on()) throw;
    // Only decoding from the start can tell damage from a list that is wrong.
    restart();
    while (position_ <= index && goes_on() && decode_next()) {
    }
    trusts_list_ = knows_all_ = false;
    starts_.clear();
  }
  if (!latest_ || cancelled_) return std::nullopt;
  Picture picture = *latest_;
  if (picture.loss.empty()) picture.loss = loss_;
  return picture;
}

void Seeker::decode_to(std::int64_t index) {
  FrameList* list = trusts_list_ && latest_ && index > position_ ? decoder_->list() : nullptr;
  if (list != nullptr) {
    while (list->size() <= index && goes_on() && list->extend()) {
    }
    if (const std::int64_t nearest = std::min(index, list->size() - 1); nearest > position_) {
      skipped_to_ = nearest;
      decoder_->skip_to(nearest);
    }
  }
  while (latest_ && position_ <= index && goes_on()) decode_next();
}

bool Seeker::decode_next() {
  // A decoder tells of each loss only once.
  if (latest_ && !latest_->fitted && loss_.empty()) loss_ = latest_->loss;
  latest_.reset();
  has_failed_ = true;
  try {
    latest_ = decoder_->next();
  } catch (const Error& error) {
    throw error.reworded(concat(error.what(), " (the first ", position_, " frames could be read)"));
  }
  has_failed_ = false;
  if (latest_) position_ += latest_->skipped + 1;
  return latest_.has_value();
}

void Seeker::restart() {
  has_failed_ = true;
  latest_.reset();
  std::unique_ptr<Decoder> fresh = decoder_->restarted();
  {
    const std::scoped_lock lock(mutex_);
    decoder_.swap(fresh);
  }
  fresh.reset();
  position_ = skipped_to_ = 0;
  decode_next();
}

void Seeker::note(const Timing& timing) {
  starts_.push_back(starts_.empty() ? timing.time : std::max(timing.time, starts_.back()));
  end_ = starts_.back() + timing.duration;
}

bool Seeker::learn_from_list() {
  FrameList* list = trusts_list_ && !knows_all_ ? decoder_->list() : nullptr;
  if (list == nullptr) return false;
  while (list->size() <= std::ssize(starts_) && goes_on() && list->extend()) {
  }
  if (list->size() > std::ssize(starts_)) {
    note(list->timing(std::ssize(starts_)));
    return true;
  }
  knows_all_ = list->is_complete();
  return false;
}

bool Seeker::learn() {
  if (learn_from_list()) return true;
  if (knows_all_ || cancelled_) return false;
  const std::int64_t index = std::ssize(starts_);
  const std::optional<Picture> next = picture(index);
  if (index != std::ssize(starts_)) return true;  // the list was wrong, so all is learnt anew
  if (next) note({next->time, next->duration});
  knows_all_ = !next;
  return !knows_all_;
}

std::int64_t Seeker::count_up_to(std::int64_t most) {
  while (std::ssize(starts_) < most && learn()) {
  }
  return std::min(std::ssize(starts_), most);
}

double Seeker::duration() {
  count();
  return end_;
}

std::int64_t Seeker::listed_before(double time) {
  const auto is_early = [&](double start) { return is_before(start, time); };
  while ((starts_.empty() || is_early(starts_.back())) && learn_from_list()) {
  }
  return std::ranges::partition_point(starts_, is_early) - starts_.begin();
}

std::int64_t Seeker::count_before(double time) {
  while ((starts_.empty() || is_before(starts_.back(), time)) && learn()) {
  }
  return listed_before(time);
}

std::optional<std::int64_t> Seeker::index_at(double time) {
  while ((starts_.empty() || starts_.back() <= time + slack_) && learn()) {
  }
  const std::int64_t started = std::ranges::upper_bound(starts_, time + slack_) - starts_.begin();
  if (started == std::ssize(starts_) && time >= end_ - kTimeRounding) return std::nullopt;
  return std::max<std::int64_t>(started - 1, 0);
}

}  // namespace pixfuse::video
