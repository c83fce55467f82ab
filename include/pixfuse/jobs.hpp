// Whole jobs, from files to results: what `pixfuse run` does. docs/folders.md has the rules.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "pixfuse/error.hpp"
#include "pixfuse/frame_range.hpp"
#include "pixfuse/io.hpp"
#include "pixfuse/options.hpp"
#include "pixfuse/pipeline.hpp"

namespace pixfuse {

/// Where the images of one `output` step go. An empty member is as the job's own.
struct JobOutput {
  std::string path = {};  ///< As `Job::output`.
  std::string format = {};
  std::string save = {};
};

/// A member with no comment means what the flag of that name does.
struct Job {
  Pipeline pipeline = {};
  std::vector<std::string> inputs = {};  ///< Images, clips and folders; `-` is standard input.
  std::string output = {};               ///< A file, a folder, or `-` for standard output.
  /// Instead of `output`: a file for each input, all of which are then files too.
  std::vector<std::string> outputs = {};
  /// Whether `inputs` come from a list, so that even one is treated as one of many.
  bool from_list = false;

  /// `max_memory` is for all workers together. Left unlimited, it is `default_max_memory()`.
  Options options = {};
  /// The files that image variables were read from, by name. No output may replace one.
  std::map<std::string, std::filesystem::path> operand_files = {};

  ArrayLayout layout = ArrayLayout::automatic;
  Decoding decoding = Decoding::exact;
  bool orient = true;
  std::optional<FrameRange> frames = {};  ///< With `--sample`.

  std::string format = {};
  std::string save = {};
  double fps = 0;
  bool keep_exif = false;
  bool keep_all = false;
  bool strip_gps = false;

  bool in_place = false;
  bool allow_loss = false;
  bool overwrite = false;
  bool resume = false;
  bool dry_run = false;
  std::uint64_t shard = 0;
  std::uint64_t shards = 1;

  /// Any thread or signal handler may set it. Finished outputs then stay, and no other appears.
  const std::atomic<bool>* cancel = nullptr;

  // What is read of each input, as in `ReadOptions`. Without `series`, all are done.
  std::optional<std::int64_t> series = {};
  std::int64_t level = 0;
  std::optional<ChannelKey> channel = {};
  std::optional<std::int64_t> plane = {};
  std::optional<std::int64_t> time = {};
  Palette palette = Palette::colours;
  std::optional<Type> type = {};
  std::optional<double> nodata = {};

  /// What the frames of image variables are, by name. One with axes meets each input axis by axis.
  std::map<std::string, Stack> operand_stacks = {};

  /// By the names of the pipeline's outputs. If it gives several images, each needs a path here.
  std::map<std::string, JobOutput> named_outputs = {};
};

struct JobFile {
  std::string input;      ///< Empty for what concerns the whole job.
  std::string output;     ///< Empty if nothing is written.
  bool is_video = false;  ///< Whether a clip is read or written, so that frames have times.
};

/// A frame's place along the axes of its file, counted as there, whatever was picked. An axis that
/// the file lacks is empty. So is the one of plain pages or an animation, unless it was picked
/// from.
struct FramePlace {
  std::optional<std::int64_t> series = {};
  std::optional<std::int64_t> channel = {};
  std::optional<std::int64_t> plane = {};
  std::optional<std::int64_t> time = {};

  bool operator==(const FramePlace&) const = default;
};

struct JobFrame {
  std::string input;
  std::int64_t index = 0;           ///< Among the pages that are read, or the frames of a clip.
  std::optional<double> time = {};  ///< In seconds. Pages have none.
  FramePlace place = {};
};

struct JobStatus {
  bool is_collection = false;   ///< Whether the inputs could be several, whatever their number is.
  std::size_t total = 0;        ///< The inputs that this run has to do.
  std::size_t done = 0;         ///< Of those.
  std::size_t failed = 0;       ///< Of those.
  double progress = 0;          ///< From 0 to `total`.
  std::size_t done_before = 0;  ///< The inputs that were left out, since another run did them.
  /// How many entries of folders were no inputs, by their extension or the reason.
  std::map<std::string, std::size_t> passed_over = {};
};

/// Each is called on the thread that called `run_job`, in the order of the inputs. Any may be
/// empty. If one throws, the job is cancelled, and `run_job` passes the exception on.
struct JobEvents {
  /// For each input and each of its outputs, before any work.
  std::function<void(const JobFile&)> on_plan = {};
  /// For each frame, with all that the pipeline measures, in the order of the steps.
  std::function<void(const JobFrame&, std::span<const Measurements>)> on_values = {};
  std::function<void(const JobFile&, const std::string& note)> on_note = {};
  /// The other inputs are still done, unless the disk is full or the GPU has failed.
  std::function<void(const JobFile&, const Error&)> on_error = {};
  /// When the work starts, and then at least twenty times a second.
  std::function<void(const JobStatus&)> on_progress = {};
  /// After all else. A cancelled job does not wait with it for a worker that a pipe holds up.
  std::function<void(const JobStatus&)> on_finish = {};
};

/// Takes each input through the pipeline, on all cores. It throws, before any work, if the job is
/// wrong or would overwrite a file that it must not. An output appears whole or not at all.
JobStatus run_job(Job job, const JobEvents& events = {});

}  // namespace pixfuse
