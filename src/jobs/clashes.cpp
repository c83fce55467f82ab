#include "jobs/clashes.hpp"

#include <unistd.h>

#include <algorithm>

#include "jobs/errors.hpp"
#include "pixfuse/internal/outputs.hpp"
#include "video/frame_picks.hpp"

namespace pixfuse::jobs {
namespace {

std::optional<std::pair<dev_t, ino_t>> id_of(const std::string& path, int standard_descriptor) {
  struct stat status {};
  const int failure =
      path == kStandardStream ? fstat(standard_descriptor, &status) : stat(path.c_str(), &status);
  if (failure != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return std::pair(status.st_dev, status.st_ino);
}

void check_outputs_differ(const Tasks& tasks, const NumberedFrames& frames) {
  const std::size_t each = tasks.destinations().size();
  const auto route_at = [&](std::size_t slot) {
    std::vector<Route> routes = tasks.routes(slot / each);
    return routes.empty() ? Route() : std::move(routes[slot % each]);
  };
  const auto output_at = [&](std::size_t slot) {
    const Route route = route_at(slot);
    if (const std::string* clip = route.output.empty() ? nullptr : frames.clip_that_names(route))
      refuse(route.destination->prefix(), route.input, " and a frame of ", *clip,
             " would both become ", route.output);
    return route.output;
  };
  const auto clash = find_clash(tasks.size() * each, output_at);
  if (!clash) return;
  const auto label = [&](const Route& route) {
    return each == 1 ? route.input
                     : concat(route.job().pipeline.output_names().front(), " of ", route.input);
  };
  const Route second = route_at(clash->second);
  refuse(label(route_at(clash->first)), " and ", label(second), " would both become ",
         second.output);
}

/// The files that the route could replace.
std::vector<std::string> targets_of(const Route& route, const NumberedFrames& frames) {
  if (!route.numbered) return {route.output};
  const NumberedName name = *NumberedName::parse(route.output);
  std::vector<std::string> paths;
  for (const std::int64_t frame : frames.existing(route.output)) paths.push_back(name.of(frame));
  return paths;
}

/// The first frame whose name is a stranger's, and that the clip is known to reach.
std::optional<std::string> stranger_among_frames(const Input& input, const Route& route,
                                                 const Output& output, const JobContext& context) {
  const FrameRange range = context.job.frames.value_or(FrameRange());
  // Which frames these pick shows only when the clip is read. Then, too, no stranger is replaced.
  if (video::has_times(range) || range.sample > 0) return std::nullopt;
  for (const std::int64_t frame : context.frames.existing(route.output)) {
    if (frame < range.first || frame >= range.end || (frame - range.first) % range.step != 0)
      continue;
    const Output numbered = output_of_frame(output, frame);
    if (may_replace(numbered, FileState(numbered.path))) continue;
    // A pipe cannot be read twice, so there the frame fails when its turn comes.
    if (route.input == kStandardStream || !FileState(route.input).is_file()) break;
    try {
      // Only decoding counts frames exactly.
      read_frame(InputFile(input, context.memory.limit()), frame, context.source_options());
      return numbered.path;
    } catch (const Error&) {  // it ends before that frame, or its task will fail there
    }
    break;
  }
  return std::nullopt;
}

}  // namespace

FileIndex::FileIndex(std::size_t count, const PathAt& path_at) {
  files_.reserve(count);
  for (std::size_t index = 0; index < count; ++index) {
    if (const auto id = id_of(path_at(index), STDIN_FILENO)) files_.emplace_back(*id, index);
  }
  std::ranges::sort(files_);
}

std::optional<std::size_t> FileIndex::find(const std::string& output) const {
  const auto id = files_.empty() ? std::nullopt : id_of(output, STDOUT_FILENO);
  if (!id) return std::nullopt;
  const auto found = std::ranges::lower_bound(files_, std::pair(*id, std::size_t{0}));
  return found != files_.end() && found->first == *id ? std::optional(found->second) : std::nullopt;
}

std::optional<std::pair<std::size_t, std::size_t>> find_clash(std::size_t count,
                                                              const PathAt& path_at) {
  std::vector<std::pair<Fingerprint, std::size_t>> places;
  places.reserve(count);
  for (std::size_t index = 0; index < count; ++index) {
    const std::string path = path_at(index);
    if (!path.empty()) places.emplace_back(of_text(real_path(path).native()), index);
  }
  std::ranges::sort(places);
  for (std::size_t i = 1; i < places.size(); ++i) {
    const std::pair both(places[i - 1].second, places[i].second);
    if (places[i - 1].first == places[i].first &&
        real_path(path_at(both.first)) == real_path(path_at(both.second))) {
      return both;
    }
  }
  return std::nullopt;
}

void check_no_clashes(const Tasks& tasks, const NumberedFrames& frames, const Job& job) {
  if (!tasks.stores()) return;
  check_outputs_differ(tasks, frames);

  const std::vector<Input>& joined = tasks.joined();
  const auto input_at = [&](std::size_t i) {
    return (joined.empty() ? tasks.input(i) : joined[i]).path;
  };
  const FileIndex inputs(joined.empty() ? tasks.size() : joined.size(), input_at);
  std::vector<std::string> operand_paths;
  for (const auto& [name, path] : job.operand_files) operand_paths.push_back(path);
  const FileIndex operands(operand_paths.size(), [&](std::size_t i) { return operand_paths[i]; });

  const bool may_go_in_place =
      !job.in_place && job.outputs.empty() && tasks.destinations().size() == 1;
  const auto check_route = [&](const Route& route) {
    for (const std::string& target : targets_of(route, frames)) {
      if (const auto operand = operands.find(target)) {
        refuse("writing ", target, " would overwrite the operand ", operand_paths[*operand],
               "; choose another output, or leave that file out of the inputs");
      }
      // Its id proves nothing: another shard may have replaced it, and been given a used one.
      const auto input = route.replaces_input ? std::nullopt : inputs.find(target);
      if (!input) continue;
      const bool is_own = !route.numbered && joined.empty() &&
                          id_of(target, STDOUT_FILENO) == id_of(route.input, STDIN_FILENO);
      // A hard link's other name keeps the original. A stream would not, and gets no care in place.
      if (is_own && job.in_place && route.input != kStandardStream && target != kStandardStream) {
        continue;
      }
      refuse("writing ", target, " would overwrite the input ",
             is_own ? route.input : input_at(*input), "; choose another output",
             is_own && may_go_in_place ? ", or add --in-place" : "");
    }
  };
  for (std::size_t index = 0; index < tasks.size(); ++index)
    std::ranges::for_each(tasks.routes(index), check_route);
}

void refuse_strangers(const std::string& first, std::size_t count) {
  refuse(first, count == 1 ? " is" : concat(" and ", count - 1, " more are"),
         " in the way: pixfuse did not write ", count == 1 ? "it" : "them", " as ",
         count == 1 ? "an output, or it has" : "outputs, or they have",
         " been changed; choose another output, or add --overwrite");
}

void check_no_strangers(Tasks& tasks, const JobContext& context) {
  std::string first;
  std::size_t count = 0;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    for (const Route& route : tasks.routes(index)) {
      if (!route.is_derived()) continue;
      const Output output = context.output_of(index, route);
      std::optional<std::string> stranger;
      if (route.numbered) {
        stranger = stranger_among_frames(tasks.input(index), route, output, context);
      } else if (const FileState older(route.output); may_replace(output, older)) {
        tasks.set_checked(index, route, older.version());
      } else {
        stranger = route.output;
      }
      if (stranger && count++ == 0) first = *stranger;
    }
  }
  if (count > 0) refuse_strangers(first, count);
}

}  // namespace pixfuse::jobs
