#include "focus/sweeps.hpp"

#include <filesystem>
#include <map>

#include "interrupt.hpp"
#include "pixfuse/video.hpp"

namespace pixfuse::cli {
namespace {

namespace fs = std::filesystem;

/// A file that cannot be opened counts as one frame, and fails again when that is read.
struct Survey {
  bool video = false;
  Stack stack = {};
};

Survey survey(const PhotoFile& file, const ReadOptions& options) try {
  if (file.is_video()) return {.video = true};
  return {.stack = file.open(options).stack()};
} catch (const Error&) {
  return {};
}

std::string choices(std::int64_t count) { return "from 0 to " + std::to_string(count - 1); }

std::int64_t channel_in(const std::string& path, const Stack& stack, const SweepRules& rules) {
  if (stack.channels == 1) return 0;
  if (!rules.channel || *rules.channel >= stack.channels) {
    refuse(path + " has " + std::to_string(stack.channels) +
           " channels; pick one with --channel, " + choices(stack.channels));
  }
  return *rules.channel;
}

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

/// The pages from `first` on, at the stride that leads to `second`.
SweepPart pages_along(const PhotoFile& file, const Stack& stack, const Stack::Place& first,
                      const Stack::Place& second, std::int64_t count) {
  const std::int64_t start = stack.page_at(first);
  return {file, false, start, count > 1 ? stack.page_at(second) - start : 1, count};
}

/// The sweeps that a file holds, were it alone.
std::vector<Sweep> sweeps_in(const std::string& path, const SweepRules& rules) {
  const PhotoFile file(path);
  const Survey found = survey(file, rules.read);
  const Stack& stack = found.stack;
  Sweep sweep{path, fs::path(path).stem(), {{file, found.video}}, stack.channels > 1};
  if (found.video) return {sweep};

  const std::int64_t channel = channel_in(path, stack, rules);
  if (stack.planes == 1 && (rules.along_time || stack.kind == Stack::Kind::animation)) {
    sweep.parts = {pages_along(file, stack, {0, channel, 0}, {0, channel, 1}, stack.times)};
    return {sweep};
  }
  const std::vector<std::int64_t> times = times_in(path, stack, rules);
  std::vector<Sweep> sweeps;
  for (const std::int64_t time : times) {
    Sweep& one = sweeps.emplace_back(sweep);
    one.parts = {pages_along(file, stack, {0, channel, time}, {1, channel, time}, stack.planes)};
    if (times.size() == 1) continue;
    one.name += " (time " + std::to_string(time) + ')';
    one.short_name += "-t" + std::to_string(time);
  }
  return sweeps;
}

bool is_one_frame(const Sweep& sweep) {
  return !sweep.parts.front().video && sweep.parts.front().count == 1;
}

/// Named for the folder that holds a file.
Sweep folder_sweep(const Input& input) {
  const fs::path folder = fs::path(input.path).parent_path();
  const fs::path named = (fs::absolute(input.path).lexically_normal()).parent_path();
  return {folder.empty() ? "." : folder, named.filename(), {}};
}

void join(Sweep& sweep, const Sweep& more) {
  sweep.parts.insert(sweep.parts.end(), more.parts.begin(), more.parts.end());
  sweep.channel_picks_pages = sweep.channel_picks_pages || more.channel_picks_pages;
}

Sweep one_sweep(const InputList& inputs, const SweepRules& rules) {
  if (inputs.files.size() == 1) return sweeps_in(inputs.files.front().path, rules).front();
  Sweep sweep = folder_sweep(inputs.files.front());
  int stacks = 0;
  for (const Input& input : inputs.files) {
    const Sweep more = sweeps_in(input.path, rules).front();
    stacks += is_one_frame(more) ? 0 : 1;
    join(sweep, more);
  }
  if (stacks > 1) {
    complain(std::to_string(stacks) + " stacks are joined into one sweep; --each keeps them apart");
  }
  return sweep;
}

/// Errors of reading go to `lose`; those of `take` are not caught.
template <class Read>
bool attempt(Read read, const std::function<void(const Error&)>& lose) try {
  throw_if_interrupted();
  read();
  return true;
} catch (const Error& error) {
  lose(error);
  return false;
}

VideoReadOptions video_options(const ReadOptions& options, std::int64_t first = 0) {
  return {.first = first, .orient = options.orient, .max_pixels = options.max_pixels};
}

}  // namespace

std::vector<Sweep> plan_sweeps(const InputList& inputs, const SweepRules& rules) {
  if (!rules.each) return {one_sweep(inputs, rules)};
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

std::vector<FrameOrigin> read_sweep(const Sweep& sweep, const ReadOptions& options,
                                    const std::function<void(const ConstView&)>& take,
                                    const std::function<void(const Error&)>& lose) {
  std::vector<FrameOrigin> origins;
  std::optional<Image> page;  // one buffer serves all pages of a format
  for (const SweepPart& part : sweep.parts) {
    if (part.video) {
      std::optional<VideoReader> reader;
      std::optional<VideoFrame> frame;
      const auto read = [&] {
        if (!reader) reader.emplace(part.file.path(), video_options(options));
        frame = reader->read();
      };
      for (std::int64_t index = 0;; ++index) {
        const bool read_one = attempt(read, lose);
        if (read_one && !frame) break;
        origins.push_back({&part, index});
        if (!read_one) break;
        take(frame->image);
      }
      continue;
    }
    std::optional<Reader> reader;
    for (std::int64_t i = 0; i < part.count; ++i) {
      origins.push_back({&part, part.first + i * part.stride});
      const auto read = [&] {
        if (!reader) reader = part.file.open(options);
        reader->seek(origins.back().page);
        const Format format = reader->peek().format;
        if (!page || page->format() != format) page.emplace(format);
        reader->read(*page);
      };
      if (attempt(read, lose)) take(*page);
    }
  }
  return origins;
}

Page read_again(const FrameOrigin& origin, const ReadOptions& options) {
  const PhotoFile& file = origin.part->file;
  if (!origin.part->video) {
    Reader reader = file.open(options);
    reader.seek(origin.page);
    return reader.read();
  }
  VideoReader reader(file.path(), video_options(options, origin.page));
  Page page{Image(reader.format()), {}};
  if (!reader.read(page.image)) throw Error(Category::file, file.path() + " has become shorter");
  return page;
}

}  // namespace pixfuse::cli
