// `pixfuse live`: a pipeline on a camera, a stream or a playing clip, beside the original.
#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <iostream>
#include <memory>
#include <system_error>

#include "commands.hpp"
#include "pixfuse/internal/inputs.hpp"
#include "video/live_loop.hpp"
#include "video/video_options.hpp"

namespace pixfuse::cli {
namespace {

bool output_is_closed() {
  pollfd pipe{STDOUT_FILENO, POLLOUT, 0};
  return !std::cout && poll(&pipe, 1, 0) == 1 && (pipe.revents & POLLERR) != 0;
}

void check_recording(const LiveRequest& request) {
  if (request.record.empty() && !request.save.empty()) {
    refuse("--save is for a recording; add --record FILE");
  }
  std::error_code ignored;
  const std::string source =
      request.source == jobs::kStandardStream ? "/dev/stdin" : request.source;
  if (std::filesystem::equivalent(source, request.record, ignored)) {
    refuse("recording to " + request.record + " would overwrite the source; choose another name");
  }
  if (request.record != jobs::kStandardStream) return;
  if (request.style.json || request.style.csv) {
    refuse("the measurements go to standard output, so the recording cannot; give it a file");
  }
  if (isatty(STDOUT_FILENO) != 0) {
    refuse("standard output is a terminal; pipe the recording on, or name a file");
  }
}

}  // namespace

Action live_command(Flags& flags) {
  const auto request = std::make_shared<LiveRequest>();
  VideoReadOptions& reading = request->reading;
  add_pipeline_flags(flags, request->pipeline, request->settings);
  flags.positional("SOURCE", request->source,
                   "A camera (0 or /dev/video0), a clip, a stream's address, test, or -");
  add_camera_mode_flags(flags, reading);
  flags.real("--timeout", "SECONDS", reading.timeout,
             "How long a camera or stream may be silent; 10 by default");
  add_orient_flag(flags, reading.orient);
  flags.number("--frames", request->frames, "Stop after this many results");
  flags.text("--record", "FILE", request->record, "Also write the results as a clip");
  flags.text("--save", "NAME=VALUE,...", request->save,
             "Of the recording, as in crf=18,sound=false");
  flags.toggle("--no-window", request->no_window, "Show nothing, and print any measurements");
  add_print_flags(flags, request->style, "measurements");
  add_engine_flags(flags, request->options);
  flags.footer(
      "Keys: q or Escape quits, space pauses, s saves the result as frame-N.png.\n"
      "A pipeline given as @FILE is loaded again whenever the file is saved.\n\n"
      "  pixfuse live 'gray | box 11' 0 --size 1280x720\n"
      "  pixfuse live 'crop 400 | focus' 0      # to focus a lens by hand\n"
      "  pixfuse live @steps.txt test");
  return [request] {
    check_recording(*request);
    request->reading.max_pixels = request->options.max_pixels;
    request->reading.max_memory = request->options.max_memory;
    request->reading.threads = request->options.threads;
    // A closed pipe ends the program quietly, but not before a recording is finished.
    const bool has_file = !request->record.empty() && request->record != jobs::kStandardStream;
    const auto before = has_file ? std::signal(SIGPIPE, SIG_IGN) : SIG_DFL;
    run_live(*request);
    if (has_file) std::signal(SIGPIPE, before);
    if (output_is_closed()) std::raise(SIGPIPE);
    return Status::done;
  };
}

}  // namespace pixfuse::cli
