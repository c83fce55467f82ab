#include "workload.hpp"

#include "shared_flags.hpp"

namespace pixfuse::cli {

void add_workload_flags(Flags& flags, Workload& workload) {
  add_pipeline_flags(flags, workload.pipeline, workload.settings);
  flags.value("--size", "WxH", "Of the input; 3840x2160 by default",
              [&](const std::string& text) { parse_size("--size", text, workload.input); });
  flags.number("--channels", workload.input.channels, "Of the input; 3 by default", 1, 4);
  flags.choice("--type", workload.input.type,
               {{"u8", Type::u8}, {"u16", Type::u16}, {"f32", Type::f32}},
               "Of the input; u8 by default");
  flags.toggle("--json", workload.json, "Print one JSON object");
  add_engine_flags(flags, workload.options);
}

}  // namespace pixfuse::cli
