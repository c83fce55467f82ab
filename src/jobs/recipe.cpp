#include "jobs/recipe.hpp"

#include <bit>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/fail.hpp"
#include "pixfuse/internal/axes.hpp"

namespace pixfuse::jobs {
namespace {

/// As JSON, where a whole number has no point.
std::string recipe_number(double value) {
  const bool whole = value == std::trunc(value) && std::abs(value) < 0x1p63;
  return whole ? std::to_string(static_cast<std::int64_t>(value)) : nlohmann::json(value).dump();
}

std::string recipe_channel(const ChannelKey& key) {
  const auto* name = std::get_if<std::string>(&key);
  return name != nullptr ? concat("named ", of_text(*name)) : concat(std::get<std::int64_t>(key));
}

std::string recipe_frames(const FrameRange& range) {
  std::string text = concat(range.first, ':', range.end);
  if (range.first_time) text += " from " + recipe_number(*range.first_time);
  if (range.end_time) text += " to " + recipe_number(*range.end_time);
  if (range.step != 1) text += concat(" step ", range.step);
  if (range.sample != 0) text += concat(" sample ", range.sample);
  return text;
}

/// An operand's file holds these already.
std::string recipe_axes(const Stack& stack) {
  std::string text = concat(' ', has_axes(stack), ' ', stack.order, ' ', stack.channels, ' ',
                            stack.planes, ' ', stack.times);
  for (const Stack::Channel& channel : stack.channel_list)
    text += ' ' + recipe_channel(channel.name);
  return text;
}

Fingerprint of_pixels(const ConstView& image) {
  Image packed(image.format(), image.frames());
  copy(image, packed);
  const std::string_view bytes(reinterpret_cast<const char*>(packed.view().data()),
                               image.frames() * image.format().frame_bytes());
  return of_text(concat(to_string(image.format()), ' ', of_text(bytes)));
}

}  // namespace

Fingerprint recipe_of(const Job& job) {
  std::map<std::string, std::string> values;
  for (const Variable& variable : job.options.variables) {
    const auto* image = std::get_if<ConstView>(&variable.value);
    if (const auto* number = std::get_if<double>(&variable.value)) {
      values[variable.name] = recipe_number(*number);
    } else if (const auto* array = std::get_if<NumberArray>(&variable.value)) {
      values[variable.name] = concat(array->rows, array->is_per_frame ? " rows each " : " rows ",
                                     nlohmann::json(array->values).dump());
    } else if (const auto file = job.operand_files.find(variable.name);
               file != job.operand_files.end()) {
      values[variable.name] = concat('@', FileState(file->second).content());
    } else if (image != nullptr) {
      values[variable.name] = concat('@', of_pixels(*image));
      if (const auto stack = job.operand_stacks.find(variable.name);
          stack != job.operand_stacks.end())
        values[variable.name] += recipe_axes(stack->second);
    }
  }
  // A default adds nothing, so that a new option leaves older journals valid.
  const auto add = [&](const char* flag, auto value, auto usual) {
    if (value != usual) values[flag] = std::to_string(static_cast<int>(value));
  };
  add("--layout", job.layout, ArrayLayout::automatic);
  add("--decode", job.decoding == Decoding::cpu ? Decoding::exact : job.decoding, Decoding::exact);
  add("--orient", job.orient, true);
  add("--keep", job.keep_all ? 2 : static_cast<int>(job.keep_exif), 0);
  add("--strip", job.strip_gps, false);
  add("--palette", job.palette, Palette::colours);
  if (job.type) values["--type"] = to_string(*job.type);
  if (job.nodata) values["--nodata"] = concat(std::bit_cast<std::uint64_t>(*job.nodata));
  if (job.series) values["--series"] = concat(*job.series);
  if (job.level != 0) values["--level"] = concat(job.level);
  if (job.plane) values["--plane"] = concat(*job.plane);
  if (job.time) values["--time"] = concat(*job.time);
  if (job.channel) values["--channel"] = recipe_channel(*job.channel);
  if (!job.save.empty()) values["--save"] = job.save;
  if (job.fps > 0) values["--fps"] = recipe_number(job.fps);
  if (job.frames) values["--frames"] = recipe_frames(*job.frames);

  std::string text = job.pipeline.text();
  for (const auto& [name, value] : values) text += concat('\n', name, ' ', value);
  return of_text(text);
}

}  // namespace pixfuse::jobs
