#include "jobs/scheduler.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

namespace pixfuse::jobs {
namespace {

constexpr off_t kReadAheadBytes = 16 << 20;
/// Codecs have threads of their own, so one clip keeps many cores busy.
constexpr int kCoresPerClip = 8;

/// Has the system fetch a file while the workers are busy with those before it.
void read_ahead(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return;
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return;
  posix_fadvise(descriptor, 0, kReadAheadBytes, POSIX_FADV_WILLNEED);
  close(descriptor);
}

}  // namespace

Scheduler::Scheduler(const JobContext& context, int workers,
                     const std::optional<BatchTuning>& batches)
    : context_(context), workers_(workers) {
  if (batches) batches_.emplace(context, workers, *batches);
  const std::scoped_lock lock(mutex_);
  try {
    for (; alive_ < workers; ++alive_) threads_.emplace_back([this] { serve(); });
  } catch (const std::system_error&) {
    if (alive_ == 0) throw;  // fewer threads only make the work slower
  }
}

Scheduler::~Scheduler() {
  context_.reporter.stop();
  wake();  // each worker that ends wakes the rest
}

void Scheduler::wake() {
  const std::scoped_lock lock(mutex_);
  changed_.notify_one();
}

bool Scheduler::wait_for(std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  changed_.notify_all();
  return ended_.wait_for(lock, patience, [&] { return alive_ == 0; });
}

void Scheduler::serve() {
  std::unique_lock lock(mutex_);
  while (!context_.reporter.is_stopped()) {
    if (Work work = find_work()) {
      ++busy_;
      lock.unlock();
      work();
      work = nullptr;
      lock.lock();
      --busy_;
    } else if (is_exhausted()) {
      break;
    } else {
      changed_.wait(lock);
    }
  }
  --alive_;
  changed_.notify_all();
  ended_.notify_all();
}

bool Scheduler::is_exhausted() const {
  return next_task_ == context_.tasks.size() && declined_.empty() && open_files_.empty() &&
         busy_ == 0;
}

Scheduler::Work Scheduler::find_work() {
  open_files_.remove_if([](const auto& runner) { return runner->is_over(); });
  if (Work work = help_open_file(1)) return work;
  if (Work work = start_task()) {
    changed_.notify_one();  // there may be room for more than one
    return work;
  }
  // Twice the workers, so that they need not idle while a page waits for its turn to be written.
  const int files = std::max(static_cast<int>(open_files_.size()), 1);
  return help_open_file(std::max(2 * workers_ / files, 2));
}

Scheduler::Work Scheduler::help_open_file(int pages_at_once) {
  for (const auto& runner : open_files_) {
    if (context_.reporter.has_room_for(runner->index()) && runner->try_claim(pages_at_once)) {
      return page_of(runner);
    }
  }
  return nullptr;
}

Scheduler::Work Scheduler::start_task() {
  const Tasks& tasks = context_.tasks;
  const bool was_declined = !declined_.empty();
  const std::size_t index = was_declined ? *declined_.begin() : next_task_;
  if (index == tasks.size() || !context_.reporter.has_room_for(index)) return nullptr;
  const bool is_video = tasks.involves_video(index);
  if (is_video && clips_ > context_.cores / kCoresPerClip) return nullptr;
  // A clip keeps its worker, and may wait for earlier files, so those must have another.
  if (is_video && !open_files_.empty() && clips_ + 1 >= workers_) return nullptr;
  if (batches_ && !was_declined && !is_video) {
    next_task_ = index + batches_->batch_size(index);
    return [this, index, end = next_task_] { run_batch(index, end); };
  }
  was_declined ? declined_.erase(index) : ++next_task_;
  if (is_video) {
    ++clips_;
    return [this, index] { run_video(index); };
  }

  const auto& runner = open_files_.emplace_back(std::make_shared<TaskRunner>(context_, index));
  runner->try_claim(1);
  return [&tasks, ahead = index + workers_, first_page = page_of(runner)] {
    if (ahead < tasks.size()) read_ahead(tasks.input(ahead).path);
    first_page();
  };
}

Scheduler::Work Scheduler::page_of(const std::shared_ptr<TaskRunner>& runner) {
  return [this, runner] { runner->work([this] { wake(); }); };
}

void Scheduler::run_video(std::size_t index) {
  TaskRunner runner(context_, index);
  runner.try_claim(1);
  runner.work([] {});
  const std::scoped_lock lock(mutex_);
  --clips_;
}

void Scheduler::run_batch(std::size_t first, std::size_t end) {
  const std::vector<std::size_t> declined = batches_->run(first, end);
  const std::scoped_lock lock(mutex_);
  declined_.insert(declined.begin(), declined.end());
}

}  // namespace pixfuse::jobs
