#include "run/tasks.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>
#include <optional>
#include <utility>

namespace pixfuse::cli {
namespace {

namespace fs = std::filesystem;

/// In lower case, with no dot.
std::string plain_extension(std::string extension) {
  if (extension.starts_with('.')) extension.erase(0, 1);
  std::transform(extension.begin(), extension.end(), extension.begin(),
                 [](unsigned char c) { return std::tolower(c); });
  return extension;
}

bool same_format(const std::string& a, const std::string& b) {
  return (a == "jpeg" ? "jpg" : a) == (b == "jpeg" ? "jpg" : b);
}

/// `complaint` is completed by the list of extensions.
void check_writable(const std::string& extension, const std::string& complaint) {
  std::string known;
  for (const std::string& each : writable_extensions()) {
    if (each == extension) return;
    known += (known.empty() ? "" : ", ") + each;
  }
  refuse(complaint + " one of " + known);
}

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return path != kStandardStream && (path.ends_with('/') || fs::is_directory(path, ignored));
}

/// The output has a name of its own, which decides its format.
Task to_file(const std::string& input, const std::string& output, const std::string& format) {
  const std::string extension = extension_of(output);
  check_writable(extension, "cannot write " + output + ": its extension must be");
  if (!format.empty() && !same_format(format, extension)) {
    refuse("--format " + format + " contradicts the name " + output + "; drop one, or use -o DIR/");
  }
  return {input, output, extension};
}

std::string format_for(const std::string& input, const std::string& format) {
  if (!format.empty()) return format;
  check_writable(extension_of(input),
                 "the name '" + input + "' gives no format; add --format with");
  return extension_of(input);
}

Task task_for(const Input& source, const RunRequest& request) {
  const std::string& input = source.path;
  const std::string format = plain_extension(request.format);
  if (request.output == kStandardStream) return {input, request.output, format_for(input, format)};
  if (!request.output.empty() && !is_folder(request.output)) {
    return to_file(input, request.output, format);
  }
  if (input == kStandardStream) refuse("standard input has no name to reuse; give -o FILE or -o -");
  if (request.output.empty()) return to_file(input, input, format);
  fs::path name = source.name();
  if (!format.empty()) name.replace_extension(format);
  return {input, fs::path(request.output) / name, format_for(input, format)};
}

/// The same for every name of one file, through hard and symbolic links.
using FileId = std::pair<dev_t, ino_t>;

std::optional<FileId> id_of(const std::string& path, int standard_descriptor) {
  struct stat status {};
  const int failure =
      path == kStandardStream ? fstat(standard_descriptor, &status) : stat(path.c_str(), &status);
  if (failure != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return FileId(status.st_dev, status.st_ino);
}

void check_outputs_differ(const std::vector<Task>& tasks) {
  std::map<fs::path, const Task*> writers;
  for (const Task& task : tasks) {
    std::error_code error;
    const fs::path target = fs::weakly_canonical(fs::absolute(task.output), error);
    const auto [earlier, is_new] = writers.emplace(error ? fs::path(task.output) : target, &task);
    if (!is_new) {
      refuse(earlier->second->input + " and " + task.input + " would both become " + task.output);
    }
  }
}

void check_inputs_survive(const std::vector<Task>& tasks, bool in_place) {
  std::map<FileId, const Task*> readers;
  for (const Task& task : tasks) {
    if (const auto id = id_of(task.input, STDIN_FILENO)) readers.emplace(*id, &task);
  }
  for (const Task& task : tasks) {
    const auto id = id_of(task.output, STDOUT_FILENO);
    if (!id || !readers.contains(*id)) continue;
    const bool own = id == id_of(task.input, STDIN_FILENO);
    if (own && in_place) continue;
    refuse("writing " + task.output + " would overwrite the input " + readers[*id]->input +
           (own ? "; choose another output, or add --in-place" : "; choose another output"));
  }
}

void check_operands_survive(const std::vector<Task>& tasks, const ImageFiles& operands) {
  for (const auto& [name, path] : operands) {
    const auto id = id_of(path, STDIN_FILENO);
    for (const Task& task : tasks) {
      if (id && id == id_of(task.output, STDOUT_FILENO)) {
        refuse("writing " + task.output + " would overwrite the operand " + path.native() +
               "; choose another output, or leave that file out of the inputs");
      }
    }
  }
}

void check_output_options(const RunRequest& request, const InputList& inputs, bool measures) {
  if (measures && request.output == kStandardStream) {
    refuse("the measurements go to standard output, so the image cannot; give it a file with -o");
  }
  if (!measures && (request.style.json || request.style.csv)) {
    refuse("--json and --csv print measurements; end the pipeline in one, as 'focus gradient'");
  }
  if (request.output.empty() && !request.in_place) {
    refuse(std::string(measures ? "--format is for images" : "this pipeline gives images") +
           "; say where they go, with -o FILE, -o DIR/ or --in-place");
  }
  if (inputs.files.size() > 1 && !request.output.empty() && !is_folder(request.output)) {
    refuse("several inputs need a folder for their outputs, as in -o results/");
  }
  if (request.output == kStandardStream && isatty(STDOUT_FILENO) != 0) {
    refuse("standard output is a terminal; pipe the image on, or name a file");
  }
  if (!request.format.empty()) {
    check_writable(plain_extension(request.format), "cannot write " + request.format + ": use");
  }
}

}  // namespace

std::vector<Task> plan_tasks(const RunRequest& request, const InputList& inputs,
                             const LoadedPipeline& loaded) {
  const bool measures = loaded.pipeline().measures();
  std::vector<Task> tasks;
  tasks.reserve(inputs.files.size());
  if (measures && request.output.empty() && request.format.empty() && !request.in_place) {
    for (const Input& input : inputs.files) tasks.push_back({input.path});
    return tasks;
  }
  check_output_options(request, inputs, measures);
  for (const Input& input : inputs.files) tasks.push_back(task_for(input, request));
  check_outputs_differ(tasks);
  check_inputs_survive(tasks, request.in_place);
  check_operands_survive(tasks, loaded.image_files());

  std::error_code error;
  for (const Task& task : tasks) {
    if (!error && is_folder(request.output))
      fs::create_directories(fs::path(task.output).parent_path(), error);
  }
  if (error) {
    throw Error(Category::file, "cannot create " + request.output + ": " + error.message());
  }
  return tasks;
}

}  // namespace pixfuse::cli
