#include "run/request.hpp"

#include "pick_flags.hpp"
#include "video/video_options.hpp"

namespace pixfuse::cli {
namespace {

constexpr const char* kExamples = R"(Examples:
  pixfuse run 'resize long=512' photos/ -o small/ --format webp --save quality=85
  pixfuse run 'gray | sauvola 31' scans/ -o clean/ --format tiff --save bits=1,compression=g4
  pixfuse run 'median 3' --from list.txt -o out/ --shard 3/16 --resume
  pixfuse run 'gaussian 2' clip.mp4 -o soft.mp4 --frames 100:400 --save crf=18
  pixfuse run 'gray | threshold otsu | output mask | count | output area' scans/ -o mask=masks/
  pixfuse run focus stack.tif --channel DAPI --csv)";

void take_shard(const std::string& text, Job& job) {
  const std::size_t slash = text.find('/');
  const auto index = whole_number<std::uint64_t>(text.substr(0, slash), 0);
  const auto count =
      whole_number<std::uint64_t>(slash == text.npos ? "" : text.substr(slash + 1), 1);
  if (!index || !count || *index >= *count) {
    refuse("--shard takes I/N, where I counts from 0, as in 0/4 to 3/4; not '" + text + "'");
  }
  job.shard = *index;
  job.shards = *count;
}

/// Takes a frame's number, seconds as in `1.5s`, or nothing. False for anything else.
bool take_bound(std::string_view text, std::int64_t& frame, std::optional<double>& time) {
  if (text.empty()) return true;
  if (text.ends_with('s')) {
    time = real_number(text.substr(0, text.size() - 1));
    return time >= 0;
  }
  frame = whole_number<std::int64_t>(text, 0).value_or(-1);
  return frame >= 0;
}

void take_frames(const std::string& text, FrameRange& range) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start <= text.size(); start += parts.back().size() + 1)
    parts.push_back(std::string_view(text).substr(start, text.find(':', start) - start));
  range = {.sample = range.sample};
  if (parts.size() == 3) range.step = whole_number<std::int64_t>(parts[2], 1).value_or(0);
  const bool is_valid = (parts.size() == 2 || parts.size() == 3) && range.step > 0 &&
                        take_bound(parts[0], range.first, range.first_time) &&
                        take_bound(parts[1], range.end, range.end_time) &&
                        range.first < range.end &&
                        (!range.end_time || range.first_time.value_or(0) < *range.end_time);
  if (!is_valid) {
    refuse(
        "--frames takes A:B or A:B:STEP, from A to before B, in frames or seconds, as in "
        "10:20, 10:, ::5 or 1.5s:3s; not '" +
        text + "'");
  }
}

void add_video_flags(Flags& flags, RunRequest& request) {
  Job& job = request.job;
  const auto range = [&job]() -> FrameRange& {
    return job.frames ? *job.frames : job.frames.emplace();
  };
  flags.heading("Video");
  flags.value("--frames", "A:B[:STEP]",
              "Only from A to before B: frames from 0, or seconds as in 1.5s",
              [range](const std::string& text) { take_frames(text, range()); });
  flags.value("--sample", "N", "Only N frames, evenly spaced", [range](const std::string& text) {
    range().sample = whole_number<std::int64_t>(text, 1).value_or(0);
    if (range().sample == 0) refuse("--sample takes a whole number from 1 up, not '" + text + "'");
  });
  add_fps_flag(flags, job.fps, "Of the clip that is written; as the input, or 25 for images");
}

void add_reading_flags(Flags& flags, RunRequest& request) {
  Job& job = request.job;
  flags.heading("Reading");
  add_input_flags(flags, request.inputs, "Files or folders; - is standard input");
  add_orient_flag(flags, job.orient);
  flags.choice("--decode", job.decoding,
               {{"exact", Decoding::exact},
                {"draft", Decoding::draft},
                {"cpu", Decoding::cpu},
                {"gpu", Decoding::gpu}},
               "For JPEG. cpu and gpu say where; draft is faster, with other pixels");
  add_layout_flag(flags, request.read.layout);
  add_pick_flags(flags, request.read);
  add_time_flag(flags, request.read);
}

void add_writing_flags(Flags& flags, RunRequest& request) {
  Job& job = request.job;
  flags.heading("Writing");
  add_output_flags(flags, request.outputs);
  add_metadata_flags(flags, job.keep_exif, job.keep_all, job.strip_gps);
  flags.toggle("--in-place", job.in_place, "Let each result replace its input");
  flags.toggle("--allow-loss", job.allow_loss,
               "In place, even if the result cannot hold all of it");
  add_overwrite_flag(flags, job.overwrite);
  add_print_flags(flags, request.style, "measurements");
}

void add_running_flags(Flags& flags, RunRequest& request) {
  Job& job = request.job;
  flags.heading("Running");
  flags.toggle("--resume", job.resume, "Skip what an earlier run has done, unless it is stale");
  flags.value("--shard", "I/N", "Do only part I of N, counted from 0",
              [&](const std::string& text) { take_shard(text, job); });
  flags.toggle("--dry-run", job.dry_run, "Print what would be done, and change nothing");
  flags.toggle("-q,--quiet", request.quiet, "No progress bar, notes or summary; only errors");
  add_engine_flags(flags, job.options);
}

}  // namespace

void add_run_flags(Flags& flags, RunRequest& request) {
  add_pipeline_flags(flags, request.pipeline, request.settings);
  add_reading_flags(flags, request);
  add_writing_flags(flags, request);
  add_video_flags(flags, request);
  add_running_flags(flags, request);
  flags.footer(kExamples);
}

}  // namespace pixfuse::cli
