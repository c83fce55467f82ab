#pragma once

#include <optional>
#include <set>
#include <string>

#include "measurement_printer.hpp"
#include "progress.hpp"
#include "run/request.hpp"
#include "status.hpp"

namespace pixfuse::cli {

/// Prints what a job tells: its plan, values, notes and errors, a progress bar, and a summary.
class JobPrinter {
 public:
  JobPrinter(const RunRequest& request, bool measures)
      : request_(request), prints_table_(measures && !request.style.json && !request.job.dry_run) {}

  /// They refer to this object.
  [[nodiscard]] JobEvents events();

  /// What the errors so far call for.
  [[nodiscard]] Status status() const { return status_; }

 private:
  void plan(const JobFile& file);
  void note(const JobFile& file, const std::string& text);
  void error(const JobFile& file, const Error& error);
  void progress(const JobStatus& status);
  void finish(const JobStatus& status);
  void print_summary(const JobStatus& status, const std::string& skipped) const;
  void print_plan_header();
  void clear_bar();

  const RunRequest& request_;
  bool prints_table_;
  bool has_first_input_ = false;
  PlaceColumns places_;
  Status status_ = Status::done;
  bool has_plan_header_ = false;
  std::size_t file_width_ = 0;
  bool has_video_ = false;
  std::set<std::string> notes_seen_;

  // From when the work starts.
  std::optional<MeasurementPrinter> values_;
  std::optional<ProgressBar> bar_;
};

}  // namespace pixfuse::cli
