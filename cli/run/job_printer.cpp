#include "run/job_printer.hpp"

#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <utility>

#include "interrupt.hpp"
#include "json.hpp"
#include "pixfuse/internal/axes.hpp"
#include "process_setup.hpp"
#include "safe_text.hpp"

namespace pixfuse::cli {
namespace {

constexpr std::size_t kMostNotes = 100;

}  // namespace

JobEvents JobPrinter::events() {
  const auto values = [this, shares_terminal = isatty(STDOUT_FILENO) != 0](
                          const JobFrame& frame, std::span<const Measurements> measurements) {
    if (shares_terminal) clear_bar();
    values_->print(frame, measurements);
    if (!std::cout) stop_flag() = true;
  };
  return {.on_plan = std::bind_front(&JobPrinter::plan, this),
          .on_values = values,
          .on_note = std::bind_front(&JobPrinter::note, this),
          .on_error = std::bind_front(&JobPrinter::error, this),
          .on_progress = std::bind_front(&JobPrinter::progress, this),
          .on_finish = std::bind_front(&JobPrinter::finish, this)};
}

void JobPrinter::print_plan_header() {
  if (request_.style.csv && !std::exchange(has_plan_header_, true)) std::cout << "file,output\n";
}

void JobPrinter::plan(const JobFile& file) {
  file_width_ = std::max(file_width_, width_of(file.input));
  has_video_ = has_video_ || file.is_video;
  // A table has one header, so the axes of its later inputs must be known before the first row.
  if (prints_table_ && std::exchange(has_first_input_, true) && !file.is_video)
    places_.make_room_for(jobs::axes_of(file.input, request_.read));
  if (!request_.job.dry_run) return;
  print_plan_header();
  if (request_.style.json) {
    Json::Members members{{"file", Json::string(file.input)}};
    if (!file.output.empty()) members.emplace_back("output", Json::string(file.output));
    std::cout << Json::object(members).text() << '\n';
  } else if (request_.style.csv) {
    std::cout << csv_text(file.input) << ',' << csv_text(file.output) << '\n';
  } else {
    std::cout << printable(file.input + (file.output.empty() ? "" : " -> " + file.output)) << '\n';
  }
}

/// A note that applies to many files prints once.
void JobPrinter::note(const JobFile& file, const std::string& text) {
  if (request_.quiet || notes_seen_.size() == kMostNotes || !notes_seen_.insert(text).second)
    return;
  clear_bar();
  complain("note: " + (file.input.empty() ? "" : jobs::label_of(file.input) + ": ") + text);
}

void JobPrinter::error(const JobFile& file, const Error& error) {
  if (file.output == jobs::kStandardStream && !std::cout) return;  // `main` reports that
  clear_bar();
  status_ = std::max(status_, report(error));
}

void JobPrinter::progress(const JobStatus& status) {
  if (!bar_) {
    // Until now there was nothing to discard, and a signal could simply end the process.
    catch_interrupts();
    return_freed_memory();
    values_.emplace(request_.style, file_width_, has_video_, places_);
    bar_.emplace(status.total, "files", request_.quiet);
  }
  bar_->show(status.progress);
}

void JobPrinter::finish(const JobStatus& status) {
  const std::string passed_over = jobs::passed_over_text(status.passed_over);
  const std::string skipped =
      (status.failed > 0 ? "; " + std::to_string(status.failed) +
                               (request_.job.dry_run ? " would fail" : " failed")
                         : "") +
      (status.done_before > 0 ? "; " + std::to_string(status.done_before) + " done before" : "") +
      (passed_over.empty() ? "" : "; " + passed_over);
  clear_bar();
  if (request_.job.dry_run) print_plan_header();
  if (!request_.quiet) print_summary(status, skipped);
  // If the pipeline suited any input, then the command was not wrong.
  if (status.done > 0) status_ = std::min(status_, Status::failed);
  if (!interrupted()) return;
  // A worker that is still there may never end, and has nothing to finish.
  std::cout.flush();
  _exit(interrupted_exit_status());
}

void JobPrinter::print_summary(const JobStatus& status, const std::string& skipped) const {
  if (request_.job.dry_run) {
    return complain(std::to_string(status.total - status.failed) + " would be done" + skipped);
  }
  if (!status.is_collection && status.done_before == 0) return;
  if (status.total == 0) return complain("there is nothing to do" + skipped);
  const double seconds = bar_->seconds();
  std::string line = std::to_string(status.done) + " of " + std::to_string(status.total) +
                     (status.total == 1 ? " input was" : " inputs were") + " done in " +
                     duration_text(seconds);
  if (status.done > 0)
    line += ", " + rate_text(static_cast<double>(status.done) / seconds) + " a second";
  complain((interrupted() ? "interrupted: " : "") + line + skipped);
}

void JobPrinter::clear_bar() {
  if (bar_) bar_->clear();
}

}  // namespace pixfuse::cli
