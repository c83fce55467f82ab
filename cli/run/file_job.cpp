#include "run/file_job.hpp"

#include <cmath>
#include <span>
#include <utility>

#include "text_file.hpp"

namespace pixfuse::cli {
namespace {

/// Each reader of a stack first scans the headers of all its pages, one reader after another. With
/// n readers a page so costs n scans and 1/n of its decoding, which is least at the root of the
/// ratio.
int readers_for(const Format& page) {
  constexpr double kBytesDecodedInAScan = 16 << 10;
  return static_cast<int>(
      std::sqrt(static_cast<double>(page.frame_bytes()) / kBytesDecodedInAScan));
}

std::string read_standard_input(const MemoryBudget& memory) {
  std::string bytes = read_all(stdin, memory.limit());
  memory.check(std::ssize(bytes));
  return bytes;
}

}  // namespace

bool FileJob::is_over() const {
  const std::scoped_lock lock(mutex_);
  return over_;
}

bool FileJob::try_claim(int limit) {
  const std::scoped_lock lock(mutex_);
  const bool has_reader = may_add_readers_ || !idle_readers_.empty();
  if (admitting_ || !has_pages_left() || !has_reader || next_page_ - delivered_ >= limit) {
    return false;
  }
  admitting_ = true;
  ++next_page_;
  return true;
}

void FileJob::do_page(const std::function<void()>& on_vacancy) {
  const std::int64_t page = next_page_ - 1;  // no other is claimed until this one is admitted
  Outcome outcome;
  try {
    process(page, outcome, on_vacancy);
  } catch (...) {
    outcome.failure = std::current_exception();
    const std::scoped_lock lock(mutex_);
    failing_ = true;
  }
  deliver(page, std::move(outcome));
}

void FileJob::open() {
  task_ = context_.tasks[index_];
  destination_.emplace(context_, index_, task_);
  if (task_.input == kStandardStream) {
    piped_bytes_ = for_input(task_, [&] { return read_standard_input(context_.memory); });
  }
  Reader reader = open_reader();
  stack_ = reader.stack();
  const std::scoped_lock lock(mutex_);
  pages_ = reader.pages();
  idle_readers_.push_back(std::move(reader));
}

Reader FileJob::open_reader() const {
  const bool drafts = context_.request.decoding == Decoding::draft;
  const ReadOptions options = context_.read_options(drafts ? Decoding::draft : Decoding::exact);
  if (task_.input != kStandardStream) return Reader(std::filesystem::path(task_.input), options);
  return for_input(task_, [&] { return Reader(std::as_bytes(std::span(piped_bytes_)), options); });
}

Reader FileJob::take_reader() {
  std::unique_lock lock(mutex_);
  if (idle_readers_.empty()) {
    ++readers_;
    lock.unlock();
    return open_reader();
  }
  Reader reader = std::move(idle_readers_.back());
  idle_readers_.pop_back();
  return reader;
}

void FileJob::process(std::int64_t page, Outcome& outcome,
                      const std::function<void()>& on_vacancy) {
  const auto update = [&](auto change) {
    std::unique_lock lock(mutex_);
    change();
    const bool is_vacant = has_pages_left();
    lock.unlock();
    if (is_vacant) on_vacancy();
  };
  if (page == 0) open();
  Reader reader = take_reader();
  if (reader.position() != page) reader.seek(page);
  PagePlan plan = plan_page(context_, task_, reader, *destination_);
  outcome.lease = context_.memory.reserve(plan.bytes);
  outcome.metadata = std::move(plan.metadata);
  context_.reporter.throw_if_stopped();
  // A pipe cannot be opened twice, and an animation's frame is drawn over the one before.
  std::error_code ignored;
  const bool shares = pages_ > 1 && stack_.kind != Stack::Kind::animation &&
                      !std::filesystem::is_other(task_.input, ignored);
  update([&] {
    admitting_ = false;
    may_add_readers_ = shares && readers_ < readers_for(plan.input);
  });

  MemoryBudget::Buffer input = for_input(task_, [&] { return context_.memory.buffer(plan.input); });
  for_reading(task_, [&] { return reader.read(input.view); });
  update([&] { idle_readers_.push_back(std::move(reader)); });

  outcome.result = for_input(task_, [&] {
    return compute_page(context_, index_, plan, std::move(input), !task_.output.empty());
  });
}

void FileJob::deliver(std::int64_t page, Outcome outcome) {
  std::unique_lock lock(mutex_);
  early_.emplace(page, std::move(outcome));
  if (std::exchange(delivering_, true)) return;
  for (; early_.contains(delivered_); ++delivered_) {
    auto next = early_.extract(delivered_);
    lock.unlock();
    try {
      if (!failure_) write(next.key(), next.mapped());
    } catch (...) {
      failure_ = std::current_exception();
    }
    next = {};
    lock.lock();
    failing_ = failing_ || failure_;
  }
  delivering_ = false;
  if (delivered_ < next_page_ || has_pages_left()) return;
  over_ = true;
  lock.unlock();
  destination_.reset();
  context_.reporter.finish(index_, failure_);
}

void FileJob::write(std::int64_t page, Outcome& outcome) {
  if (outcome.failure) std::rethrow_exception(outcome.failure);
  context_.reporter.throw_if_stopped();
  auto& [image, measurements] = outcome.result;
  if (image) destination_->add(image->view, outcome.metadata, stack_);
  if (measurements) context_.reporter.measured(index_, {page, std::move(*measurements)});
  context_.reporter.advance(index_, 1 / static_cast<double>(pages_));
  if (page + 1 == pages_) destination_->commit();
}

}  // namespace pixfuse::cli
