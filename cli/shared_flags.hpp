// The groups of flags that several commands have.
#pragma once

#include <string>
#include <vector>

#include "flags.hpp"
#include "pixfuse/format.hpp"
#include "pixfuse/io.hpp"
#include "pixfuse/options.hpp"

namespace pixfuse::cli {

/// How results are printed.
struct PrintStyle {
  bool json = false;
  bool csv = false;
};

/// PIPELINE and `--set`, for a `LoadedPipeline`.
void add_pipeline_flags(Flags& flags, std::string& pipeline, std::vector<std::string>& settings);
/// `--set` alone. Each setting is `name=NUMBER` or `name=@FILE`.
void add_set_flag(Flags& flags, std::vector<std::string>& settings);
/// `--device`, `--threads`, `--max-pixels` and `--max-memory`.
void add_engine_flags(Flags& flags, Options& options);
/// `--keep` and `--strip`.
void add_metadata_flags(Flags& flags, bool& keep_exif, bool& keep_all, bool& strip_gps);

void add_overwrite_flag(Flags& flags, bool& overwrite);

/// `--json` and `--csv`. `results` names what they print, as in "measurements".
void add_print_flags(Flags& flags, PrintStyle& style, const std::string& results);
/// `--layout`.
void add_layout_flag(Flags& flags, ArrayLayout& layout);
void add_orient_flag(Flags& flags, bool& orient);

/// Sets the width and height from `WxH`, which was given to `flag`.
void parse_size(const std::string& flag, const std::string& text, Format& format);

}  // namespace pixfuse::cli
