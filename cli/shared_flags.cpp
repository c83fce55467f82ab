#include "shared_flags.hpp"

namespace pixfuse::cli {

void add_pipeline_flags(Flags& flags, std::string& pipeline, std::vector<std::string>& settings) {
  flags.positional("PIPELINE", pipeline, "Steps, as in 'gray | box 11', or @FILE");
  add_set_flag(flags, settings);
}

void add_set_flag(Flags& flags, std::vector<std::string>& settings) {
  flags.repeated("--set", "NAME=VALUE", settings,
                 "What $NAME stands for: a number, or @FILE for an image");
}

void add_engine_flags(Flags& flags, Options& options) {
  flags.value("--device", "NAME", "auto (the default), cpu, cuda, cuda:N or reference",
              [&](const std::string& name) { options.device = Device::parse(name); });
  flags.number("--threads", options.threads, "The most CPU threads; 0 (the default) is all", 0);
  flags.number("--max-pixels", options.max_pixels, "The most in a frame; 2^33 by default");
}

void add_print_flags(Flags& flags, PrintStyle& style, const std::string& results) {
  flags.toggle("--json", style.json, "Print " + results + " as JSON");
  flags.toggle("--csv", style.csv, "Print " + results + " as CSV");
  flags.exclude("--csv", "--json");
}

void add_layout_flag(Flags& flags, ArrayLayout& layout) {
  flags.choice("--layout", layout,
               {{"nhw", ArrayLayout::nhw}, {"chw", ArrayLayout::chw}, {"nchw", ArrayLayout::nchw}},
               "The axes of NPY files, if not HW, HWC or NHWC");
}

void add_orient_flag(Flags& flags, bool& orient) {
  flags.toggle("--orient", orient, "Turn images upright; on unless --orient=false");
}

void parse_size(const std::string& flag, const std::string& text, Format& format) {
  const auto side = [&](const std::string& digits) {
    const auto length = whole_number<std::int64_t>(digits, 1);
    if (!length) refuse(flag + " takes WxH, as in 3840x2160, not '" + text + "'");
    return *length;
  };
  const std::size_t cross = text.find_first_of("xX");
  format.width = side(text.substr(0, cross));
  format.height = side(cross == text.npos ? "" : text.substr(cross + 1));
}

}  // namespace pixfuse::cli
