#include "shared_flags.hpp"

#include "pixfuse/memory.hpp"

namespace pixfuse::cli {
namespace {

/// Every command declares its flags at each start.
std::int64_t memory_by_default() {
  static const std::int64_t bytes = default_max_memory();
  return bytes;
}

}  // namespace

void add_pipeline_flags(Flags& flags, std::string& pipeline, std::vector<std::string>& settings) {
  flags.positional("PIPELINE", pipeline, "Steps, as in 'gray | box 11', or @FILE");
  add_set_flag(flags, settings);
}

void add_set_flag(Flags& flags, std::vector<std::string>& settings) {
  flags.repeated("--set", "NAME=VALUE", settings,
                 "What $NAME stands for: a number, a list such as 1,0/0,1, or @FILE for an image");
}

void add_engine_flags(Flags& flags, Options& options) {
  flags.value("--device", "NAME", "auto (the default), cpu, cuda, cuda:N or reference",
              [&](const std::string& name) { options.device = Device::parse(name); });
  flags.number("--threads", options.threads, "The most CPU threads; 0 (the default) is all", 0);
  flags.number("--max-pixels", options.max_pixels, "The most in a frame; 2^33 by default");
  options.max_memory = memory_by_default();
  flags.value("--max-memory", "SIZE",
              "For all workers, as in 2G; by default 3/4 of what is allowed",
              [&](const std::string& text) {
                const std::optional<std::int64_t> bytes = parse_bytes(text);
                if (!bytes)
                  refuse("--max-memory takes a size such as 512M or 1.5G, not '" + text + "'");
                options.max_memory = *bytes;
              });
}

void add_metadata_flags(Flags& flags, bool& keep_exif, bool& keep_all, bool& strip_gps) {
  flags.value("--keep", "exif|all", "Copy EXIF data, or all metadata; it can hold a location",
              [&](const std::string& what) {
                if (what != "exif" && what != "all")
                  refuse("--keep takes exif|all, not '" + what + "'");
                (what == "all" ? keep_all : keep_exif) = true;
              });
  flags.choice("--strip", strip_gps, {{"gps", true}}, "Leave the location out of what is kept");
}

void add_overwrite_flag(Flags& flags, bool& overwrite) {
  flags.toggle("--overwrite", overwrite, "Let names that pixfuse derives replace any file");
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
