// A job from start to end: list, check, skip what is done, and then work.
#include "jobs/job.hpp"

#include <algorithm>
#include <chrono>
#include <set>

#include "core/path.hpp"
#include "jobs/clashes.hpp"
#include "jobs/earlier_runs.hpp"
#include "jobs/image_jobs.hpp"
#include "jobs/in_place.hpp"
#include "jobs/job_inputs.hpp"
#include "jobs/scheduler.hpp"
#include "pixfuse/internal/axes.hpp"
#include "pixfuse/memory.hpp"
#include "pixfuse/threads.hpp"

namespace pixfuse::jobs {
namespace {

constexpr int kMostWorkers = 256;
/// How long a cancelled job waits for its workers, before it says that it has finished.
constexpr std::chrono::milliseconds kGrace{1000};

void check_job(const Job& job) {
  const Device::Kind kind = job.options.device.kind();
  if (job.decoding == Decoding::gpu && kind != Device::Kind::automatic &&
      kind != Device::Kind::cuda) {
    refuse("--decode gpu leaves the pixels on the GPU; drop it, or drop --device");
  }
  if (job.options.threads < 0) refuse("threads must be 0 (all) or more, not ", job.options.threads);
  if (job.options.max_memory < 1) refuse("max_memory must be at least 1 byte");
  if (job.shard >= job.shards) refuse("there is no shard ", job.shard, " among ", job.shards);
  if (job.frames && (job.frames->first < 0 || job.frames->end <= job.frames->first)) {
    refuse("a range of frames starts at 0 or later, and before its end");
  }
  if (job.allow_loss && !job.in_place)
    refuse("--allow-loss is for --in-place; add that, or drop it");
  if (job.in_place && has_picks(picks_of(job))) {
    refuse("in place, what --series, --level, --channel, --plane or --time leaves out would be ",
           "lost; write the result elsewhere with -o");
  }
  if (job.outputs.empty()) return;
  if (!job.output.empty()) refuse("give output or outputs, not both");
  if (job.outputs.size() != job.inputs.size()) {
    refuse("there are ", job.inputs.size(), " paths, but ", job.outputs.size(), " outputs");
  }
}

/// So that each can be called.
void fill_in(JobEvents& events) {
  const auto fill = [](auto&... event) {
    ((event ? void() : void(event = [](const auto&...) {})), ...);
  };
  fill(events.on_plan, events.on_values, events.on_note, events.on_error, events.on_progress,
       events.on_finish);
}

void pass_over(Tasks& tasks, InputList& list, Provenance& provenance, const Job& job,
               const JobEvents& events) {
  if (const std::size_t count = pass_over_results(tasks, list, provenance))
    list.passed_over["written before"] = count;
  const auto note = [&](const std::string& link) {
    events.on_note({link, ""}, "it is passed over, since a link leads out of the folder to it");
  };
  if (const std::size_t count = job.in_place ? pass_over_links(tasks, note) : 0)
    list.passed_over["linked"] = count;
}

[[noreturn]] void fail_without_inputs(const PassedOver& passed_over) {
  fail(Category::file, "there is no image among the inputs", passed_over.empty() ? "" : "; ",
       passed_over_text(passed_over),
       passed_over.contains("written before") ? "; to take results as inputs, name their folder"
                                              : "");
}

/// By name alone, so that shards agree however they list, and whatever else the folder holds.
void keep_shard(Tasks& tasks, const Job& job) {
  tasks.remove_if([&](std::size_t index) {
    return of_text(tasks.input(index).name()) % job.shards != job.shard;
  });
}

void note_idle_decoding(const JobContext& context, const JobEvents& events) {
  const Tasks& tasks = context.tasks;
  const Decoding decoding = context.job.decoding;
  if (decoding == Decoding::exact || decoding == Decoding::cpu || tasks.size() == 0) return;
  bool only_video = true;
  for (std::size_t index = 0; only_video && index < tasks.size(); ++index) {
    only_video = tasks.involves_video(index);
  }
  if (only_video) {
    events.on_note({}, "--decode does nothing for clips, or for images that become one");
  } else if (decoding == Decoding::draft && !context.drafts.apply()) {
    events.on_note({}, "--decode draft does nothing unless every result starts with resize");
  }
}

/// For a dry run: throws what a task in place would.
void rehearse_in_place(const JobContext& context, std::size_t index, const JobEvents& events) {
  const std::optional<Route> route = context.tasks.route_in_place(index);
  if (!route) return;
  const Job& job = route->job();
  about(route->input, [&] { check_replaceable(route->input); });
  const InputFile file(context.tasks.input(index), context.memory.limit());
  const auto source = Source::open(file, context.source_options(/*is_replaced=*/true));
  std::vector<std::string> losses = losses_of(*source, job);
  if (losses.empty() || job.allow_loss) {
    if (const auto loss = frame_loss_of(*source, job)) losses.push_back(*loss);
  }
  const auto note = about(route->input, [&] { return judge_losses(losses, job); });
  if (note) events.on_note(context.tasks.file(index), *note);
}

void announce(const JobContext& context, const JobEvents& events, JobStatus& status) {
  const Tasks& tasks = context.tasks;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    try {
      if (context.job.dry_run) rehearse_in_place(context, index, events);
    } catch (const Error& error) {
      ++status.failed;
      events.on_error(tasks.file(index), error);
      continue;
    }
    const std::vector<Route> routes = tasks.routes(index);
    if (routes.empty()) events.on_plan(tasks.file(index));
    for (const Route& route : routes) {
      if (tasks.joined().empty())
        events.on_plan({route.input, route.output, tasks.involves_video(index)});
      for (const Input& image : tasks.joined()) events.on_plan({image.path, route.output, true});
    }
  }
}

/// The first thing that a job writes.
void prepare_journals(const JobContext& context, const DueRecords& due) {
  const Tasks& tasks = context.tasks;
  std::set<std::string> folders;
  for (const Destination& destination : tasks.destinations()) {
    if (!destination.folder().empty()) create_folder(destination.folder());
    folders.insert(destination.folder());
  }
  for (const auto& [journal, entries] : due) journal->append(entries, Journal::Sync::now);
  for (std::size_t index = 0; folders.contains("") && index < tasks.size(); ++index) {
    for (const Route& route : tasks.routes(index)) folders.insert(route.key().folder);
  }
  folders.erase("");
  for (const std::string& each : folders) context.provenance.journal(each).tidy();
  context.provenance.forget();
}

/// By default a few more than the cores, since some are waiting for a disk at any time.
int worker_count(int threads, int cores) {
  return std::min(threads > 0 ? threads : cores + (cores + 3) / 4, kMostWorkers);
}

/// This thread tells the caller, while the workers do the rest.
void carry_out(const JobContext& context, const JobEvents& events, const JobStatus& status,
               std::optional<BatchTuning> tuning) {
  const Options& options = context.job.options;
  Reporter& reporter = context.reporter;

  events.on_progress(status);
  if (const std::optional<Device> gpu = tuning ? std::nullopt : decoding_gpu(context))
    tuning = {.device = *gpu};
  Scheduler scheduler(context, worker_count(options.threads, context.cores), tuning);
  while (!reporter.is_stopped() && reporter.tell_ready()) scheduler.wake();
  while (!scheduler.wait_for(kGrace) && !reporter.is_cancelled()) continue;
  reporter.tell_rest();
  // A worker may be waiting for a pipe, or deep in one huge image. Its output has no name yet.
  events.on_finish(status);
}

void run_checked(Job& job, const JobEvents& events, const std::optional<BatchTuning>& tuning,
                 JobStatus& status) {
  std::vector<std::string> paths = std::exchange(job.inputs, {});
  const std::vector<Job> images = image_jobs(job);
  InputList list = list_job_inputs(job, paths, images);
  paths = std::vector<std::string>();
  Tasks tasks(job, images, list);
  status.is_collection = tasks.is_collection();
  const auto writes_files = [](const Job& image) { return image.output != kStandardStream; };
  if (job.resume && std::ranges::none_of(images, writes_files)) {
    refuse("--resume skips the files that are written already, but this run writes none; drop it");
  }
  Provenance provenance;
  pass_over(tasks, list, provenance, job, events);
  status.passed_over = list.passed_over;
  const NumberedFrames frames(tasks);
  check_no_clashes(tasks, frames, job);  // before sharding, or two shards could write one file
  for (const Error& error : list.failures) events.on_error({}, error);
  if (tasks.size() == 0) fail_without_inputs(list.passed_over);
  keep_shard(tasks, job);

  DueRecords due;
  if (job.in_place) status.done_before += skip_replaced(tasks, job, list, provenance, due, events);
  if (job.resume) status.done_before += skip_up_to_date(tasks, job, provenance);
  status.total = tasks.size();

  const Drafts drafts(job.decoding == Decoding::draft ? job.pipeline : Pipeline(), job.options);
  Reporter reporter(job, tasks, events, status);
  MemoryBudget memory(job.options.max_memory);
  const int threads = job.options.threads;
  const int cores = threads > 0 ? std::min(threads, available_threads()) : available_threads();
  const JobContext context{job, tasks, frames, drafts, provenance, reporter, memory, cores};
  check_no_strangers(tasks, context);
  announce(context, events, status);
  if (job.dry_run) return events.on_finish(status);

  note_idle_decoding(context, events);
  prepare_journals(context, std::exchange(due, {}));
  carry_out(context, events, status, tuning);
}

}  // namespace

JobStatus run(Job job, JobEvents events, const std::optional<BatchTuning>& tuning) {
  check_job(job);
  if (job.options.max_memory == kUnlimitedMemory) job.options.max_memory = default_max_memory();
  fill_in(events);
  JobStatus status;
  try {
    run_checked(job, events, tuning, status);
  } catch (const Cancelled&) {
    events.on_finish(status);
  }
  return status;
}

}  // namespace pixfuse::jobs

pixfuse::JobStatus pixfuse::run_job(Job job, const JobEvents& events) {
  return within_memory([&] {
    checked_path(job.output);
    for (const std::string& path : job.inputs) checked_path(path);
    for (const std::string& path : job.outputs) checked_path(path);
    for (const auto& [name, output] : job.named_outputs) checked_path(output.path);
    return jobs::run(std::move(job), events, {});
  });
}
