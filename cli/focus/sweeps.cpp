#include "focus/sweeps.hpp"

#include <filesystem>
#include <map>

#include "focus/name_order.hpp"
#include "focus/outputs.hpp"
#include "focus/scoring.hpp"
#include "interrupt.hpp"
#include "pixfuse/internal/axes.hpp"
#include "status.hpp"

namespace pixfuse::cli {
namespace {

namespace fs = std::filesystem;

using jobs::Input;
using jobs::InputFile;
using jobs::InputList;

/// Nothing for a file that cannot be read. It counts as one frame, and fails again in its turn.
std::optional<Reader> open_picking(const InputFile& file, const SweepRules& rules) try {
  ReadOptions options = rules.source.read;
  options.series = rules.picks.series;
  options.level = rules.picks.level;
  options.channel = rules.picks.channel;
  options.plane = rules.picks.plane;
  return file.open(options);
} catch (const Error& error) {
  if (error.category() == Category::argument) throw;
  return std::nullopt;
}

std::string choices(std::int64_t count) { return "from 0 to " + std::to_string(count - 1); }

std::vector<std::int64_t> times_in(const std::string& path, const Stack& stack,
                                   const SweepRules& rules) {
  const std::int64_t time = rules.time.value_or(0);
  const bool chosen = rules.time || stack.times == 1;
  if (chosen && time < stack.times) return {time};
  if (chosen || !rules.each) {
    refuse(path + " has " + std::to_string(stack.times) + " time point" +
           (stack.times == 1 ? "" : "s") + "; pick one with --time, " + choices(stack.times) +
           (chosen              ? ""
            : stack.planes == 1 ? ", or give --time all if they are the sweep"
                                : ", or judge each with --each"));
  }
  std::vector<std::int64_t> times;
  for (std::int64_t each = 0; each < stack.times; ++each) times.push_back(each);
  return times;
}

/// The part with the pages from `first` on, at the stride that leads to `second`.
SweepPart pages_along(SweepPart part, const Stack& stack, const Stack::Place& first,
                      const Stack::Place& second, std::int64_t count) {
  part.first = stack.page_at(first);
  part.stride = count > 1 ? stack.page_at(second) - part.first : 1;
  part.count = count;
  return part;
}

/// The sweeps of one series. `sweep` has one part, whose pages are still to be chosen.
std::vector<Sweep> sweeps_in_series(Sweep sweep, const Reader& reader, const Series& picked,
                                    const SweepRules& rules) {
  const auto [series, first] = reader.place_of(picked.first_page);
  const Stack& stack = reader.series()[series].stack;
  SweepPart part = sweep.parts.front();
  part.level = rules.picks.level;
  if (reader.series().size() > 1) part.series = series;
  if (reader.picked_series().size() > 1) {
    sweep.name += " (series " + std::to_string(series) + ')';
    sweep.short_name += "-s" + std::to_string(series);
  }
  if (picked.stack.channels > 1) refuse(sweep.name + " has " + jobs::channels_on_offer(stack));
  // A colour is picked for scoring only, so that the best frame keeps the others.
  const std::optional<ChannelKey>& key = rules.picks.channel;
  if (stack.channels == 1 && key && !colour_of(*key)) part.sample = key;
  sweep.is_channel_picked = stack.channels > 1 || part.sample;

  const std::int64_t planes = picked.stack.planes;
  const std::int64_t plane = first.plane;
  const std::int64_t channel = first.channel;
  if (planes == 1 && (rules.along_time || stack.kind == Stack::Kind::animation)) {
    sweep.parts = {pages_along(part, stack, first, {plane, channel, 1}, stack.times)};
    return {sweep};
  }
  const std::vector<std::int64_t> times = times_in(sweep.name, picked.stack, rules);
  std::vector<Sweep> sweeps;
  for (const std::int64_t time : times) {
    Sweep& one = sweeps.emplace_back(sweep);
    one.parts = {pages_along(part, stack, {plane, channel, time}, {1, channel, time}, planes)};
    if (times.size() == 1) continue;
    one.name += " (time " + std::to_string(time) + ')';
    one.short_name += "-t" + std::to_string(time);
  }
  return sweeps;
}

/// The sweeps that a file holds, were it alone.
std::vector<Sweep> sweeps_in(const std::string& path, const SweepRules& rules) {
  Input input = Input::named(path);
  input.is_clip = jobs::type_of(path).kind == FileType::Kind::video;
  const InputFile file(input, rules.source.read.max_memory);
  const Sweep whole{path, fs::path(path).stem(), {{file}}};
  if (file.is_clip()) {
    jobs::check_picks_of_clip(
        path,
        {.series = rules.picks.series, .level = rules.picks.level, .plane = rules.picks.plane});
    return {whole};
  }
  const std::optional<Reader> reader = open_picking(file, rules);
  if (!reader) return {whole};
  print_notes(path, reader->notes());
  if (reader->picked_series().size() > 1 && !rules.each)
    refuse(path + " has " + jobs::series_on_offer(*reader) + ", or judge each with --each");
  std::vector<Sweep> sweeps;
  for (const Series& picked : reader->picked_series())
    std::ranges::move(sweeps_in_series(whole, *reader, picked, rules), std::back_inserter(sweeps));
  return sweeps;
}

bool is_one_frame(const Sweep& sweep) {
  return !sweep.parts.front().file.is_clip() && sweep.parts.front().count == 1;
}

/// Named for the folder that holds a file.
Sweep folder_sweep(const Input& input) {
  const fs::path folder = fs::path(input.path).parent_path();
  const fs::path named = (fs::absolute(input.path).lexically_normal()).parent_path();
  return {folder.empty() ? "." : folder, named.filename(), {}, false, input.in_folder};
}

void join(Sweep& sweep, const Sweep& more) {
  sweep.parts.insert(sweep.parts.end(), more.parts.begin(), more.parts.end());
  sweep.is_channel_picked = sweep.is_channel_picked || more.is_channel_picked;
}

Sweep one_sweep(const InputList& inputs, const SweepRules& rules) {
  if (inputs.files.size() == 1) return sweeps_in(inputs.files.front().path, rules).front();
  Sweep sweep = folder_sweep(inputs.files.front());
  int stacks = 0;
  for (const Input& input : inputs.files) {
    const Sweep more = sweeps_in(input.path, rules).front();
    sweep.is_folder =
        sweep.is_folder && input.in_folder && input.folder() == inputs.files.front().folder();
    stacks += is_one_frame(more) ? 0 : 1;
    join(sweep, more);
  }
  if (stacks > 1) {
    complain(std::to_string(stacks) + " stacks are joined into one sweep; --each keeps them apart");
  }
  return sweep;
}

std::vector<Sweep> each_sweep(const InputList& inputs, const SweepRules& rules) {
  std::vector<Sweep> sweeps;
  std::map<std::string, std::size_t> of_folder;
  for (const Input& input : inputs.files) {
    for (const Sweep& sweep : sweeps_in(input.path, rules)) {
      if (!is_one_frame(sweep) || !inputs.from_folder_or_list || sweep.name != input.path) {
        sweeps.push_back(sweep);
        continue;
      }
      const Sweep folder = folder_sweep(input);
      const auto [place, fresh] = of_folder.try_emplace(folder.name, sweeps.size());
      if (fresh) sweeps.push_back(folder);
      join(sweeps[place->second], sweep);
    }
  }
  return sweeps;
}

void put_in_order(Sweep& sweep, const Axis& axis) {
  std::vector<std::string> paths;
  for (const SweepPart& part : sweep.parts) paths.push_back(part.file.path());
  std::vector<SweepPart> parts;
  for (const std::size_t i : order_by_number(paths, sweep.is_folder, axis))
    parts.push_back(sweep.parts[i]);
  if (!parts.empty()) sweep.parts = std::move(parts);
}

/// Errors of reading go to `lose`. Those of `take`, and a GPU's, are not caught.
template <class Read>
bool attempt(Read read, const std::function<void(const Error&)>& lose) try {
  throw_if_interrupted();
  read();
  return true;
} catch (const Error& error) {
  if (error.category() == Category::device) throw;
  lose(error);
  return false;
}

}  // namespace

jobs::SourceOptions SweepPart::options(jobs::SourceOptions common) const {
  common.read.series = series;
  common.read.level = level;
  common.read.channel = sample;
  return common;
}

std::vector<Sweep> plan_sweeps(const InputList& inputs, const SweepRules& rules, const Axis& axis) {
  std::vector<Sweep> sweeps =
      rules.each ? each_sweep(inputs, rules) : std::vector{one_sweep(inputs, rules)};
  for (Sweep& sweep : sweeps) put_in_order(sweep, axis);
  return sweeps;
}

std::vector<FrameOrigin> read_sweep(const Sweep& sweep, const jobs::SourceOptions& options,
                                    Device device,
                                    const std::function<void(const ConstView&)>& take,
                                    const std::function<void(const Error&)>& lose) {
  std::vector<FrameOrigin> origins;
  std::optional<Image> image;  // one buffer serves all frames of a format
  for (const SweepPart& part : sweep.parts) {
    std::unique_ptr<jobs::Source> source;
    const bool is_clip = part.file.is_clip();
    for (std::int64_t i = 0; is_clip || i < part.count; ++i) {
      const FrameOrigin origin{&part, part.first + i * part.stride};
      bool has_ended = false;
      const auto read = [&] {
        if (!source) source = jobs::Source::open(part.file, part.options(options));
        if (Reader* pages = source->pages()) pages->seek(origin.page);
        const std::optional<PageInfo> info = source->peek();
        const Device memory = source->memory_for(device);
        if (info && (!image || image->format() != info->format || image->device() != memory))
          image.emplace(info->format, 1, memory);
        has_ended = !info || !source->read_into(*image);
      };
      const bool is_read = attempt(read, lose);
      if (has_ended) break;
      origins.push_back(origin);
      if (is_read) take(*image);
      if (!is_read && is_clip) break;  // it cannot go on after damage
    }
  }
  return origins;
}

}  // namespace pixfuse::cli
