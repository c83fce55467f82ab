#include "jobs/task_runner.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <thread>
#include <utility>

namespace pixfuse::jobs {
namespace {

/// Each reader of a stack first scans the headers of all its pages, one reader after another. With
/// n readers a page so costs n scans and 1/n of its decoding, which is least at the root of the
/// ratio. An animation has one, since a frame is drawn over the one before.
int sources_for(const Format& page, const Stack& stack) {
  constexpr double kBytesDecodedInAScan = 16 << 10;
  if (stack.kind == Stack::Kind::animation) return 1;
  return static_cast<int>(
      std::sqrt(static_cast<double>(page.frame_bytes()) / kBytesDecodedInAScan));
}

/// As many as the other frames under way leave. It is a power of two, since the pipeline keeps a
/// plan for each number.
int share_of_cores(const JobContext& context) {
  const int frames = std::max(context.memory.leases(), 1);
  if (frames == 1) return context.cores;
  return static_cast<int>(
      std::bit_floor(static_cast<unsigned>(std::max(context.cores / frames, 1))));
}

}  // namespace

bool TaskRunner::is_over() const {
  const std::scoped_lock lock(mutex_);
  return over_;
}

bool TaskRunner::try_claim(int limit) {
  const std::scoped_lock lock(mutex_);
  const bool has_source = may_add_sources_ || !idle_sources_.empty();
  if (admitting_ || !has_frames_left() || !has_source || next_frame_ - delivered_ >= limit) {
    return false;
  }
  admitting_ = true;
  ++next_frame_;
  return true;
}

void TaskRunner::work(const std::function<void()>& on_vacancy) {
  do {
    const std::int64_t position = next_frame_ - 1;  // no other is claimed until this is admitted
    Outcome outcome;
    try {
      process(position, outcome, on_vacancy);
    } catch (...) {
      outcome.failure = std::current_exception();
      const std::scoped_lock lock(mutex_);
      failing_ = true;
    }
    deliver(position, std::move(outcome));
  } while (is_video_ && go_on());
}

bool TaskRunner::go_on() {
  if (is_over()) return false;
  // Values are reported in the order of the inputs, so a later clip may have to wait.
  const Reporter& reporter = context_.reporter;
  while (!reporter.has_room_for(index_) && !reporter.is_stopped()) {
    video_lease_.reset();  // the task that it waits for may need the memory
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return try_claim(1);
}

void TaskRunner::open() {
  std::unique_ptr<Source> source = task_.emplace(context_, index_).open_source();
  const std::scoped_lock lock(mutex_);
  frames_ = is_video_ ? std::numeric_limits<std::int64_t>::max() : task_->pages().size();
  idle_sources_.push_back(std::move(source));
}

std::unique_ptr<Source> TaskRunner::take_source() {
  std::unique_lock lock(mutex_);
  if (idle_sources_.empty()) {
    ++sources_;
    lock.unlock();
    return task_->open_source();
  }
  std::unique_ptr<Source> source = std::move(idle_sources_.back());
  idle_sources_.pop_back();
  return source;
}

MemoryBudget::Lease TaskRunner::lease_for(const FramePlan& plan) {
  if (!is_video_) return context_.memory.reserve(plan.bytes());
  if (!video_lease_ || plan.bytes() != video_bytes_) {
    video_lease_.reset();
    video_bytes_ = plan.bytes();
    video_lease_ = context_.memory.reserve(video_bytes_);
  }
  return nullptr;
}

void TaskRunner::process(std::int64_t position, Outcome& outcome,
                         const std::function<void()>& on_vacancy) {
  const auto update = [&](auto change) {
    std::unique_lock lock(mutex_);
    change();
    const bool is_vacant = has_frames_left() && !is_video_;
    lock.unlock();
    if (is_vacant) on_vacancy();
  };

  if (position == 0) open();
  std::unique_ptr<Source> source = take_source();
  Reader* const pages = source->pages();
  if (pages != nullptr && pages->position() != task_->pages()[position])
    pages->seek(task_->pages()[position]);
  std::optional<FramePlan> plan = task_->plan(*source);
  if (plan) outcome.lease = lease_for(*plan);
  context_.reporter.throw_if_stopped();
  update([&] {
    admitting_ = false;
    may_add_sources_ =
        pages != nullptr && sources_ < sources_for(plan->work->input_format(), pages->stack());
  });

  const std::string label = label_of(source->file());
  const auto buffer = [&](const Format& format) {
    return about(label, [&] { return context_.memory.buffer(format); });
  };
  std::optional<MemoryBudget::Buffer> input;
  std::optional<Frame> frame;
  if (plan) frame = source->read(input.emplace(buffer(plan->work->input_format())).view);
  update([&] {
    idle_sources_.push_back(std::move(source));
    if (!frame) frames_ = position + 1;
  });
  if (!frame) return;

  if (pages != nullptr)
    frame->progress =
        static_cast<double>(position + 1) / static_cast<double>(task_->pages().size());
  input->view.set_meaning(frame->meaning);
  const FrameWork& work = *plan->work;
  FrameResult& result = outcome.result.emplace(std::move(*frame), std::move(plan->metadata));
  if (work.only_copies()) {
    result.images.push_back(std::move(*input));
    return;
  }
  std::vector<View> images;
  for (const Format& format :
       about(label, [&] { return work.image_formats(input->view.format()); }))
    images.push_back(result.images.emplace_back(buffer(format)).view);
  result.measurements = about(label, [&] {
    return work.run(input->view, result.frame.index, images, share_of_cores(context_),
                    plan->operands);
  });
}

void TaskRunner::deliver(std::int64_t position, Outcome outcome) {
  std::unique_lock lock(mutex_);
  early_.emplace(position, std::move(outcome));
  if (std::exchange(delivering_, true)) return;
  for (; early_.contains(delivered_); ++delivered_) {
    auto next = early_.extract(delivered_);
    const bool is_last = delivered_ + 1 == frames_;
    lock.unlock();
    if (!failure_) failure_ = next.mapped().failure;
    try {
      if (!failure_ && next.mapped().result) task_->deliver(std::move(*next.mapped().result));
      if (!failure_ && is_last) task_->commit();
    } catch (...) {
      failure_ = std::current_exception();
    }
    next = {};
    lock.lock();
    failing_ = failing_ || failure_;
  }
  delivering_ = false;
  if (delivered_ < next_frame_ || has_frames_left()) return;
  over_ = true;
  const auto sources = std::move(idle_sources_);
  lock.unlock();
  task_.reset();
  video_lease_.reset();
  context_.reporter.finish(index_, failure_);
}

}  // namespace pixfuse::jobs
