#include "pick_flags.hpp"

namespace pixfuse::cli {
namespace {

void add_index_flag(Flags& flags, const std::string& flag, std::optional<std::int64_t>& index,
                    const std::string& help) {
  flags.value(flag, "N", help, [flag, &index](const std::string& text) {
    index = whole_number<std::int64_t>(text, 0);
    if (!index) refuse(flag + " takes a whole number from 0 up, not '" + text + "'");
  });
}

ChannelKey parse_channel(const std::string& text) {
  if (text.empty()) refuse("--channel takes a name, or a whole number from 0 up");
  const auto number = whole_number(text, std::numeric_limits<std::int64_t>::min());
  if (number && *number < 0)
    refuse("--channel takes a name, or a whole number from 0 up, not '" + text + "'");
  return number ? ChannelKey(*number) : ChannelKey(text);
}

}  // namespace

void add_pick_flags(Flags& flags, ReadOptions& read) {
  flags.choice("--palette", read.palette,
               {{"colours", Palette::colours}, {"indices", Palette::indices}},
               "What is read of an image with a palette; its colours by default");
  flags.choice("--type", read.type, {{"f32", Type::f32}},
               "Let 32-bit integers and 64-bit floats be rounded as they are read");
  flags.value("--nodata", "NUMBER|nan", "For the samples that a TIFF marks as missing",
              [&](const std::string& text) {
                read.nodata =
                    text == "nan" ? std::numeric_limits<double>::quiet_NaN() : real_number(text);
                if (!read.nodata) refuse("--nodata takes a number or nan, not '" + text + "'");
              });
  add_index_flag(flags, "--series", read.series, "Only this series of a file, from 0");
  flags.number<std::int64_t>("--level", read.level, "Of a pyramid; 0, the largest, by default", 0);
  flags.value("--channel", "N|NAME", "Only this channel of a stack, or this colour; from 0",
              [&](const std::string& text) { read.channel = parse_channel(text); });
  add_index_flag(flags, "--plane", read.plane, "Only this plane or page, from 0");
}

void add_time_flag(Flags& flags, ReadOptions& read) {
  add_index_flag(flags, "--time", read.time, "Only this time point, or frame of an animation");
}

}  // namespace pixfuse::cli
