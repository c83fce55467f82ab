#include "jobs/clashes.hpp"

#include <unistd.h>

#include <algorithm>

#include "jobs/errors.hpp"
#include "pixfuse/internal/outputs.hpp"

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
  const auto output_at = [&](std::size_t index) {
    const Task task = tasks[index];
    const std::string* clip =
        task.numbered || task.output.empty() ? nullptr : frames.clip_that_names(task.output);
    if (clip != nullptr) {
      refuse(task.input, " and a frame of ", *clip, " would both become ", task.output);
    }
    return task.output;
  };
  if (const auto clash = find_clash(tasks.size(), output_at)) {
    refuse(tasks[clash->first].input, " and ", tasks[clash->second].input, " would both become ",
           tasks[clash->second].output);
  }
}

/// The files that the task could replace.
std::vector<std::string> targets_of(const Task& task, const NumberedFrames& frames) {
  if (!task.numbered) return {task.output};
  const NumberedName name = *NumberedName::parse(task.output);
  std::vector<std::string> paths;
  for (const std::int64_t frame : frames.existing(task.output)) paths.push_back(name.of(frame));
  return paths;
}

/// The first frame whose name is a stranger's, and that the clip is known to reach.
std::optional<std::string> stranger_among_frames(const Input& input, const Task& task,
                                                 const Output& output, const JobContext& context) {
  const FrameRange range = context.job.frames.value_or(FrameRange());
  for (const std::int64_t frame : context.frames.existing(task.output)) {
    if (frame < range.first || frame >= range.end) continue;
    const Output numbered = output_of_frame(output, frame);
    if (may_replace(numbered, FileState(numbered.path))) continue;
    // A pipe cannot be read twice, so there the frame fails when its turn comes.
    if (task.input == kStandardStream || !FileState(task.input).is_file()) break;
    try {
      // Only decoding counts frames exactly.
      read_frame(InputFile(input, context.memory.limit()), frame, context.source_options(task));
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

  for (std::size_t index = 0; index < tasks.size(); ++index) {
    const Task task = tasks[index];
    for (const std::string& target : targets_of(task, frames)) {
      if (const auto operand = operands.find(target)) {
        refuse("writing ", target, " would overwrite the operand ", operand_paths[*operand],
               "; choose another output, or leave that file out of the inputs");
      }
      // Its id proves nothing: another shard may have replaced it, and been given a used one.
      const auto input = task.replaces_input ? std::nullopt : inputs.find(target);
      if (!input) continue;
      const bool is_own = !task.numbered && joined.empty() &&
                          id_of(target, STDOUT_FILENO) == id_of(task.input, STDIN_FILENO);
      // A hard link's other name keeps the original. A stream would not, and gets no care in place.
      if (is_own && job.in_place && task.input != kStandardStream && target != kStandardStream) {
        continue;
      }
      refuse("writing ", target, " would overwrite the input ",
             is_own ? task.input : input_at(*input), "; choose another output",
             is_own && !job.in_place && job.outputs.empty() ? ", or add --in-place" : "");
    }
  }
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
    const Task task = tasks[index];
    if (!task.is_derived()) continue;
    const Output output = context.output_of(index, task);
    std::optional<std::string> stranger;
    if (task.numbered) {
      stranger = stranger_among_frames(tasks.input(index), task, output, context);
    } else if (const FileState older(task.output); may_replace(output, older)) {
      tasks.set_checked(index, older.version());
    } else {
      stranger = task.output;
    }
    if (stranger && count++ == 0) first = *stranger;
  }
  if (count > 0) refuse_strangers(first, count);
}

}  // namespace pixfuse::jobs
