#include "pixfuse/internal/axes.hpp"

#include <algorithm>

#include "io/picks.hpp"
#include "io/tiff/contents.hpp"
#include "jobs/errors.hpp"
#include "pixfuse/internal/inputs.hpp"

namespace pixfuse::jobs {

bool has_axes(const Stack& stack) {
  if (stack.kind == Stack::Kind::animation) return false;
  return stack.kind != Stack::Kind::pages || stack.channels > 1 || stack.times > 1 ||
         std::ranges::count(stack.axes, 'Z', &Stack::Axis::letter) > 0;
}

FramePlace axes_of(const Reader& reader, const ReadOptions& options) {
  FramePlace axes;
  if (reader.series().size() > 1) axes.series = 0;
  for (const Series& picked : reader.picked_series()) {
    const Stack& stack = reader.series()[reader.place_of(picked.first_page).series].stack;
    if (stack.channels > 1) axes.channel = 0;
    if (stack.planes > 1 && (options.plane || has_axes(stack))) axes.plane = 0;
    if (stack.times > 1 && (options.time || has_axes(stack))) axes.time = 0;
  }
  return axes;
}

FramePlace axes_of(const std::string& input, const ReadOptions& options) try {
  // Only TIFF has axes of its own, and there may be millions of other files.
  const bool may_be_tiff = extension_of(input).starts_with('t') || extension_of(input) == "btf" ||
                           !is_named_like_an_image(input);
  std::error_code ignored;
  if (!(may_be_tiff || options.plane || options.time) || input == kStandardStream ||
      !std::filesystem::is_regular_file(input, ignored))
    return {};
  if (io::Source source(input, options.max_memory);
      !has_picks(options) && io::is_surely_one_page(source))
    return {};
  return axes_of(Reader(input, options), options);
} catch (const Error&) {
  return {};  // its task says what is wrong
}

FramePlace place_along(FramePlace axes, const PagePlace& page) {
  if (axes.series) axes.series = page.series;
  if (axes.channel) axes.channel = page.in_stack.channel;
  if (axes.plane) axes.plane = page.in_stack.plane;
  if (axes.time) axes.time = page.in_stack.time;
  return axes;
}

ReadOptions picks_of(const Job& job) {
  ReadOptions read;
  read.max_pixels = job.options.max_pixels;
  read.max_memory = job.options.max_memory;
  read.layout = job.layout;
  read.series = job.series;
  read.level = job.level;
  read.channel = job.channel;
  read.plane = job.plane;
  read.time = job.time;
  read.palette = job.palette;
  read.type = job.in_place && job.allow_loss ? job.type.value_or(Type::f32) : job.type;
  read.nodata = job.nodata;
  return read;
}

void set_picks(Job& job, const ReadOptions& read) {
  job.layout = read.layout;
  job.series = read.series;
  job.level = read.level;
  job.channel = read.channel;
  job.plane = read.plane;
  job.time = read.time;
  job.palette = read.palette;
  job.type = read.type;
  job.nodata = read.nodata;
}

bool has_picks(const ReadOptions& options) {
  return options.series || options.level != 0 || options.channel || options.plane || options.time;
}

void check_picks_of_clip(const std::string& path, const ReadOptions& read) {
  if (read.channel)
    refuse(label_of(path),
           " is a clip; pick a channel with a step such as 'channels 0', not --channel");
  if (read.time) {
    refuse(label_of(path),
           " is a clip; pick a frame with --frames, as in --frames 5:6, not --time");
  }
  if (read.series.value_or(0) != 0 || read.level != 0 || read.plane.value_or(0) != 0)
    refuse(label_of(path), " is a clip, which has no other --series, --level or --plane than 0");
}

std::string channels_on_offer(const Stack& stack) { return io::offer_channels(stack); }
std::string series_on_offer(const Reader& reader) { return io::offer_series(reader.series()); }

}  // namespace pixfuse::jobs
