// The flags that say what is read of a file.
#pragma once

#include <optional>

#include "flags.hpp"
#include "pixfuse/io.hpp"

namespace pixfuse::cli {

/// `--palette`, `--type`, `--nodata`, `--series`, `--level`, `--channel` and `--plane`.
void add_pick_flags(Flags& flags, ReadOptions& read);
/// Apart, since `focus` has a `--time` that takes more.
void add_time_flag(Flags& flags, ReadOptions& read);

}  // namespace pixfuse::cli
