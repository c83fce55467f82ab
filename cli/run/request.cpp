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

FrameRange parse_frames(const std::string& text) {
  const auto bound = [](const std::string& digits, std::int64_t open) {
    return digits.empty() ? open : whole_number<std::int64_t>(digits, 0).value_or(-1);
  };
  const std::size_t colon = text.find(':');
  const FrameRange range{bound(text.substr(0, colon), 0),
                         colon == text.npos ? -1 : bound(text.substr(colon + 1), FrameRange().end)};
  if (range.first < 0 || range.end <= range.first) {
    refuse("--frames takes A:B, from frame A to before B, as in 10:20, :20 or 10:; not '" + text +
           "'");
  }
  return range;
}

void add_video_flags(Flags& flags, RunRequest& request) {
  Job& job = request.job;
  flags.heading("Video");
  flags.value("--frames", "A:B", "Only from frame A to before B, counted from 0",
              [&](const std::string& text) { job.frames = parse_frames(text); });
  add_fps_flag(flags, job.fps, "Of the clip that is written; as the input, or 25 for images");
}

void add_reading_flags(Flags& flags, RunRequest& request) {
  Job& job = request.job;
  flags.heading("Reading");
  add_input_flags(flags, request.inputs, "Files or folders; - is standard input");
  add_orient_flag(flags, job.orient);
  flags.choice("--decode", job.decoding,
               {{"exact", Decoding::exact}, {"draft", Decoding::draft}, {"gpu", Decoding::gpu}},
               "For JPEG. draft and gpu are faster, and their pixels differ slightly");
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
