#include "run/request.hpp"

namespace pixfuse::cli {

void add_run_flags(Flags& flags, RunRequest& request) {
  add_pipeline_flags(flags, request.pipeline, request.settings);
  add_input_flags(flags, request.inputs, "Files or folders; - is standard input");
  flags.text("-o,--output", "PATH", request.output, "A file, a folder/, or - for standard output");
  flags.text("--format", "EXTENSION", request.format,
             "For a folder or -; by default, as each input");
  flags.toggle("--in-place", request.in_place, "Let each result replace its input");
  add_print_flags(flags, request.style, "measurements");
  add_layout_flag(flags, request.layout);
  add_engine_flags(flags, request.options);
}

}  // namespace pixfuse::cli
