#include "run/overwrite_checks.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "run/fingerprint.hpp"
#include "video/numbered_name.hpp"

namespace pixfuse::cli {
namespace {

/// The same for every name of one file, through hard and symbolic links.
using FileId = std::pair<dev_t, ino_t>;

std::optional<FileId> id_of(const std::string& path, int standard_descriptor) {
  struct stat status {};
  const int failure =
      path == kStandardStream ? fstat(standard_descriptor, &status) : stat(path.c_str(), &status);
  if (failure != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return FileId(status.st_dev, status.st_ino);
}

void check_outputs_differ(const Tasks& tasks) {
  std::vector<std::pair<Fingerprint, std::size_t>> writers;
  writers.reserve(tasks.size());
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    const std::string output = tasks[index].output;
    if (!output.empty()) writers.emplace_back(of_text(real_path(output).native()), index);
  }
  std::ranges::sort(writers);
  for (std::size_t i = 1; i < writers.size(); ++i) {
    if (writers[i - 1].first != writers[i].first) continue;
    const Task first = tasks[writers[i - 1].second];
    const Task second = tasks[writers[i].second];
    if (real_path(first.output) == real_path(second.output)) {
      refuse(first.input + " and " + second.input + " would both become " + second.output);
    }
  }
}

void check_inputs_survive(const Tasks& tasks, bool in_place) {
  std::vector<std::pair<FileId, std::size_t>> readers;
  readers.reserve(tasks.size());
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    const auto id = id_of(tasks.inputs()[index].path, STDIN_FILENO);
    if (id) readers.emplace_back(*id, index);
  }
  std::ranges::sort(readers);
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    const Task task = tasks[index];
    // Its id proves nothing: another shard may have replaced it, and been given a used one.
    if (task.replaces_input) continue;
    const auto id = id_of(task.output, STDOUT_FILENO);
    if (!id) continue;
    const auto reader = std::ranges::lower_bound(readers, std::pair(*id, std::size_t{0}));
    if (reader == readers.end() || reader->first != *id) continue;
    const bool own = id == id_of(task.input, STDIN_FILENO);
    if (own && in_place) continue;
    refuse("writing " + task.output + " would overwrite the input " +
           tasks.inputs()[own ? index : reader->second].path +
           (own ? "; choose another output, or add --in-place" : "; choose another output"));
  }
}

void check_operand_survives(const Tasks& tasks, const std::string& operand) {
  const auto id = id_of(operand, STDIN_FILENO);
  for (std::size_t index = 0; id && index < tasks.size(); ++index) {
    if (const std::string output = tasks[index].output; id == id_of(output, STDOUT_FILENO)) {
      refuse("writing " + output + " would overwrite the operand " + operand +
             "; choose another output, or leave that file out of the inputs");
    }
  }
}

/// For the tasks that write many files, or read many.
void check_video_spares_inputs(const Tasks& tasks, const ImageFiles& operands) {
  std::map<FileId, std::string> replaced;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    const Task task = tasks.involves_video(index) ? tasks[index] : Task{};
    if (!task.numbered && !task.joins) continue;
    for (const std::string& output :
         task.numbered ? NumberedName::parse(task.output)->existing() : std::vector{task.output}) {
      if (const auto id = id_of(output, STDOUT_FILENO)) replaced[*id] = output;
    }
  }
  if (replaced.empty()) return;
  const auto check = [&](const std::string& input) {
    const auto id = id_of(input, STDIN_FILENO);
    if (!id || !replaced.contains(*id)) return;
    refuse("writing " + replaced[*id] + " would overwrite the input " + input +
           "; choose another output");
  };
  for (const Input& input : tasks.joined().empty() ? tasks.inputs() : tasks.joined())
    check(input.path);
  for (const auto& [name, path] : operands) check(path);
}

}  // namespace

void check_nothing_is_lost(const Tasks& tasks, const ImageFiles& operands, bool in_place) {
  if (!tasks.stores()) return;
  check_outputs_differ(tasks);
  check_inputs_survive(tasks, in_place);
  check_video_spares_inputs(tasks, operands);
  for (const auto& [name, path] : operands) check_operand_survives(tasks, path);
}

}  // namespace pixfuse::cli
