// The commands. Each has a file of its own, in which it declares its flags.
#pragma once

#include <functional>

#include "flags.hpp"
#include "status.hpp"

namespace pixfuse::cli {

/// Carries a command out, once its flags are parsed. It owns what they were stored in.
using Action = std::function<Status()>;

struct Command {
  const char* name;
  const char* summary;
  Action (*declare)(Flags& flags);
};

Action run_command(Flags& flags);
Action live_command(Flags& flags);
Action info_command(Flags& flags);

Action focus_command(Flags& flags);
Action sharpness_command(Flags& flags);
Action autofocus_command(Flags& flags);

Action explain_command(Flags& flags);
Action bench_command(Flags& flags);
Action steps_command(Flags& flags);
Action devices_command(Flags& flags);

/// In the order of the help.
inline constexpr Command kCommands[] = {
    {"run", "Process or measure image files and folders", run_command},
    {"live", "Show a pipeline on a camera, stream or clip", live_command},
    {"info", "Show the size, axes, scale and metadata of files", info_command},
    {"focus", "Find the sharpest frame of a sweep", focus_command},
    {"sharpness", "List photos, the blurriest first", sharpness_command},
    {"autofocus", "Drive a stage to focus", autofocus_command},
    {"explain", "Show how a pipeline would run; needs no GPU", explain_command},
    {"bench", "Time a pipeline against the speed of memory", bench_command},
    {"steps", "List the steps, or describe one", steps_command},
    {"devices", "List the CPU, GPUs and cameras, or say why there is no GPU", devices_command},
};

}  // namespace pixfuse::cli
