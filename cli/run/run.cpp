// `pixfuse run`: takes each input through the pipeline, and writes or prints the result.
#include "run/run.hpp"

#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <memory>

#include "commands.hpp"
#include "interrupt.hpp"
#include "json.hpp"
#include "pixfuse/threads.hpp"
#include "run/memory_limit.hpp"
#include "run/overwrite_checks.hpp"
#include "run/scheduler.hpp"
#include "safe_text.hpp"
#include "video/clip_inputs.hpp"

namespace pixfuse::cli {
namespace {

constexpr int kMostWorkers = 256;
constexpr std::chrono::milliseconds kGrace{1000};

/// What became of the inputs that were never started.
struct Skipped {
  std::size_t done_before = 0;
  std::string passed_over;

  [[nodiscard]] std::string text() const {
    return (done_before > 0 ? "; " + std::to_string(done_before) + " done before" : "") +
           (passed_over.empty() ? "" : "; " + passed_over);
  }
};

void check_decoding(const RunRequest& request) {
  const Device::Kind kind = request.options.device.kind();
  if (request.decoding == Decoding::gpu && kind != Device::Kind::automatic &&
      kind != Device::Kind::cuda) {
    refuse("--decode gpu leaves the pixels on the GPU; drop it, or drop --device");
  }
}

void note_idle_decoding(Decoding decoding, const Tasks& tasks, const Drafts& drafts) {
  if (decoding == Decoding::exact || tasks.size() == 0) return;
  bool only_video = true;
  for (std::size_t index = 0; only_video && index < tasks.size(); ++index) {
    only_video = tasks.involves_video(index);
  }
  if (only_video) {
    complain("note: --decode does nothing for clips, or for images that become one");
  } else if (decoding == Decoding::draft && !drafts.apply()) {
    complain("note: --decode draft does nothing unless the pipeline starts with resize");
  }
}

/// By name alone, so that shards agree however they list, and whatever else the folder holds.
void keep_shard(Tasks& tasks, const Shard& shard) {
  tasks.remove_if([&](std::size_t index) {
    return of_text(tasks.inputs()[index].name()) % shard.count != shard.index;
  });
}

void print_dry_run(const RunRequest& request, const Tasks& tasks, const Skipped& skipped) {
  if (request.style.csv) std::cout << "file,output\n";
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    const Task task = tasks[index];
    if (request.style.json) {
      Json::Members members{{"file", Json::string(task.input)}};
      if (!task.output.empty()) members.emplace_back("output", Json::string(task.output));
      std::cout << Json::object(members).text() << '\n';
    } else if (request.style.csv) {
      std::cout << csv_text(task.input) << ',' << csv_text(task.output) << '\n';
    } else {
      std::cout << printable(task.input + (task.output.empty() ? "" : " -> " + task.output))
                << '\n';
    }
  }
  if (!request.quiet) complain(std::to_string(tasks.size()) + " would be done" + skipped.text());
}

void print_summary(const RunContext& context, const Skipped& skipped) {
  const std::size_t total = context.tasks.size();
  if (context.request.quiet || (!context.tasks.is_collection() && skipped.done_before == 0)) return;
  if (total == 0) return complain("there is nothing to do" + skipped.text());
  const Reporter::Totals& totals = context.reporter.totals();
  const double seconds = context.reporter.seconds();
  std::string line = std::to_string(totals.done) + " of " + std::to_string(total) +
                     (total == 1 ? " input was" : " inputs were") + " done in " +
                     duration_text(seconds);
  if (totals.done > 0)
    line += ", " + rate_text(static_cast<double>(totals.done) / seconds) + " a second";
  if (totals.failed > 0) line += "; " + std::to_string(totals.failed) + " failed";
  complain((interrupted() ? "interrupted: " : "") + line + skipped.text());
}

/// By default a few more than the cores, since some are waiting for a disk at any time.
int worker_count(int threads, int cores) {
  return std::min(threads > 0 ? threads : cores + (cores + 3) / 4, kMostWorkers);
}

/// This thread prints, while the workers do the rest.
Status carry_out(const RunContext& context, const Skipped& skipped, BatchTuning tuning) {
  const Options& options = context.request.options;
  if (options.device.kind() == Device::Kind::cuda) tuning.device = options.device;
  const bool batches = context.request.decoding == Decoding::gpu;
  Reporter& reporter = context.reporter;

  catch_interrupts();
  Scheduler scheduler(context, worker_count(options.threads, context.cores),
                      batches ? std::optional(tuning) : std::nullopt);
  while (!reporter.is_stopped() && reporter.print_ready()) scheduler.wake();
  bool ended = scheduler.wait_for(kGrace);
  while (!ended && !interrupted()) ended = scheduler.wait_for(kGrace);
  reporter.print_rest();
  print_summary(context, skipped);
  // A worker may be waiting for a pipe, or deep in one huge image. Its output has no name yet.
  if (!ended) _exit(interrupted_exit_status());

  // If the pipeline suited any input, then the command was not wrong.
  const Reporter::Totals& totals = reporter.totals();
  return totals.done > 0 ? std::min(totals.status, Status::failed) : totals.status;
}

}  // namespace

Status run(const RunRequest& request, BatchTuning tuning) {
  check_decoding(request);
  economise_address_space();
  const LoadedPipeline loaded(request.pipeline, request.settings, request.options, request.layout);
  InputList inputs = list_images_and_clips(request);
  Tasks tasks(request, inputs, loaded.pipeline().measures());
  Ledger ledger(request, loaded, tasks);
  if (const std::size_t count = ledger.pass_over_outputs(tasks))
    inputs.passed_over["written before"] = count;
  // Before sharding, or two shards could write one file.
  check_nothing_is_lost(tasks, loaded.image_files(), request.in_place);

  Status status = Status::done;
  for (const Error& error : inputs.failures) status = report(error);
  Skipped skipped{.passed_over = inputs.passed_over_text()};
  if (tasks.size() == 0)
    throw Error(Category::file, "there is no image among the inputs" + skipped.text());
  keep_shard(tasks, request.shard);
  skipped.done_before = ledger.skip_done(tasks);
  if (request.dry_run) {
    print_dry_run(request, tasks, skipped);
    return status;
  }

  const Drafts drafts(loaded.pipeline());
  if (!request.quiet) note_idle_decoding(request.decoding, tasks, drafts);
  if (!tasks.output_folder().empty()) create_folder(tasks.output_folder());
  ledger.begin();
  return_freed_memory();
  Reporter reporter(request, tasks);
  MemoryBudget memory(request.max_memory.value_or(usable_memory() / 4 * 3));
  const int threads = request.options.threads;
  const int cores = threads > 0 ? std::min(threads, available_threads()) : available_threads();
  const RunContext context{request, loaded, tasks, ledger, drafts, reporter, memory, cores};
  return std::max(status, carry_out(context, skipped, tuning));
}

Action run_command(Flags& flags) {
  const auto request = std::make_shared<RunRequest>();
  add_run_flags(flags, *request);
  return [request] { return run(*request); };
}

}  // namespace pixfuse::cli
