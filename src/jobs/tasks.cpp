#include "jobs/tasks.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "jobs/errors.hpp"
#include "jobs/numbered_name.hpp"
#include "jobs/saving.hpp"

namespace pixfuse::jobs {
namespace {

namespace fs = std::filesystem;

bool same_format(const std::string& a, const std::string& b) {
  const auto shortest = [](const std::string& e) {
    return e == "jpeg" ? "jpg" : e == "tiff" ? "tif" : e;
  };
  return shortest(a) == shortest(b);
}

const std::vector<std::string>& known_extensions() {
  static const std::vector<std::string> kKnown = [] {
    std::vector<std::string> known = writable_extensions();
    std::ranges::copy(video_extensions(), std::back_inserter(known));
    return known;
  }();
  return kKnown;
}

bool is_writable(const std::string& extension) {
  return std::ranges::count(known_extensions(), extension) > 0;
}

/// `complaint` is completed by the list of extensions.
[[noreturn]] void refuse_extension(const std::string& complaint) {
  std::string known;
  for (const std::string& each : known_extensions()) known += (known.empty() ? "" : ", ") + each;
  refuse(complaint + " one of " + known);
}

/// In a folder of mixed formats, it is enough that the options suit one.
void check_saving(const std::string& text, std::set<std::string> extensions) {
  if (std::ranges::any_of(extensions, is_video_extension)) parse_video_settings(text);
  std::erase_if(extensions, is_video_extension);
  if (extensions.empty()) return;
  const WriteOptions options = WriteOptions::parse(text);
  for (const std::string& extension : extensions) {
    try {
      return check_writable(extension, options);
    } catch (const Error&) {
      if (extension == *extensions.rbegin()) throw;
    }
  }
}

/// As `.pdf` or `.zip` is, and `.2024` or `.v2` is not.
bool is_named_like_a_file(const std::string& path) {
  const std::string extension = extension_of(path);
  const std::size_t digits_from = extension.starts_with('v') ? 1 : 0;
  return extension.size() >= 2 && extension.size() <= 4 &&
         std::ranges::all_of(extension, [](unsigned char c) { return std::isalnum(c); }) &&
         extension.find_first_not_of("0123456789", digits_from) != extension.npos;
}

/// A collection's output needs no slash, unless it is named like a file.
bool names_a_folder(const std::string& output, bool is_collection) {
  if (output.empty() || output == kStandardStream) return false;
  std::error_code ignored;
  if (output.ends_with('/') || fs::is_directory(output, ignored)) return true;
  if (!is_collection || fs::exists(output, ignored) || is_writable(extension_of(output))) {
    return false;
  }
  if (is_named_like_a_file(output)) {
    refuse(
        "-o ", output, " names a file, and pixfuse writes no .", extension_of(output),
        "; for a folder of results, end the name in a slash, and pick their format with --format");
  }
  return true;
}

/// For one picture, a `%d` in the output's name is just text.
bool may_have_frames(const Input& input, const Job& job) {
  std::error_code ignored;
  if (input.is_clip || input.path == kStandardStream || fs::is_fifo(input.path, ignored))
    return true;
  try {
    return Reader(input.path, {.max_pixels = job.options.max_pixels, .layout = job.layout})
               .pages() > 1;
  } catch (const Error&) {
    return false;  // its task says what is wrong
  }
}

/// The output has a name of its own, which decides its format.
Task to_file(const std::string& input, const std::string& output, const std::string& format) {
  const std::string extension = extension_of(output);
  if (!is_writable(extension))
    refuse_extension("cannot write " + output + ": its extension must be");
  if (!format.empty() && !same_format(format, extension)) {
    refuse("--format " + format + " contradicts the name " + output + "; drop one, or use -o DIR/");
  }
  return {input, output, extension};
}

/// The extension that suits a file, by its name or else its content. It is empty for a pipe, whose
/// content is not known yet, and there is none for a file that cannot be read.
std::optional<std::string> own_extension(const Input& source) {
  const std::string& input = source.path;
  const std::string named = extension_of(input);
  if (is_writable(named) && (source.is_clip || !is_video_extension(named))) return named;
  if (source.is_clip) return input == kStandardStream ? "y4m" : "mp4";
  std::error_code ignored;
  if (input == kStandardStream || fs::is_other(input, ignored)) return "";
  const FileType type = type_of(input);
  if (type.kind != FileType::Kind::image) return std::nullopt;
  return extension_for(type.name, input);
}

}  // namespace

Tasks::Tasks(const Job& job, InputList& list)
    : job_(job),
      outputs_(job.outputs),
      is_collection_(list.from_folder_or_list || list.files.size() > 1),
      stores_(!job.pipeline.measures() || !job.output.empty() || !job.outputs.empty() ||
              !job.format.empty() || !job.save.empty() || job.in_place),
      format_(extension_of("a." + job.format)),
      folder_(names_a_folder(job.output, is_collection_) ? job.output : ""),
      writes_clips_(is_video_extension(format_) ||
                    (folder_.empty() && is_video_extension(extension_of(job.output)))) {
  std::vector<Input> inputs = std::move(list.files);
  check_video_options(inputs);
  if (writes_clips_ && inputs.size() > 1 && folder_.empty() && !job.output.empty()) {
    if (const auto clip = std::ranges::find(inputs, true, &Input::is_clip); clip != inputs.end()) {
      refuse("only images can be joined into a clip, and ", clip->path,
             " is a clip itself; give a folder for the outputs, as in -o results/");
    }
    joined_ = std::exchange(inputs, {inputs.front()});
  }
  entries_.reserve(inputs.size());
  for (Input& input : inputs) entries_.push_back({std::move(input)});
  output_dropped_.resize(size());
  // An output that is named for one input is that input's concern alone.
  if (!stores_ || !outputs_.empty()) return;
  check_output_options();
  numbers_frames_ = size() == 1 && folder_.empty() && !writes_clips_ &&
                    NumberedName::parse(job.output) && may_have_frames(input(0), job);
  std::set<std::string> extensions;
  for (const Entry& entry : entries_) extensions.insert(with_output(entry.input).extension);
  extensions.erase("");
  check_saving(job.save, extensions);
}

bool Tasks::involves_video(std::size_t index) const {
  return writes_clips_ || input(index).is_clip ||
         (!outputs_.empty() && is_video_extension(extension_of(outputs_[index])));
}

void Tasks::check_video_options(const std::vector<Input>& inputs) const {
  if (!outputs_.empty()) return;
  if (job_.frames && !writes_clips_ && !std::ranges::all_of(inputs, &Input::is_clip)) {
    refuse("--frames is for reading or writing clips; leave out the images, or the flag");
  }
  const bool may_write_clips =
      writes_clips_ || (std::ranges::any_of(inputs, &Input::is_clip) && stores_ &&
                        format_.empty() && !is_named_like_an_image(job_.output));
  if (job_.fps > 0 && !may_write_clips) {
    refuse("--fps is the rate of a clip that is written, as with -o out.mp4");
  }
}

void Tasks::check_output_options() const {
  const bool measures = job_.pipeline.measures();
  const std::string& output = job_.output;
  if (measures && output == kStandardStream) {
    refuse("the measurements go to standard output, so the image cannot; give it a file with -o");
  }
  if (output.empty() && !job_.in_place) {
    const char* cause = !measures             ? "this pipeline gives images"
                        : job_.format.empty() ? "--save is for images"
                                              : "--format is for images";
    refuse(std::string(cause) + "; say where they go, with -o FILE, -o DIR/ or --in-place");
  }
  if (size() > 1 && !output.empty() && folder_.empty()) {
    refuse("several inputs need a folder for their outputs, as in -o results/");
  }
  if (output == kStandardStream && isatty(STDOUT_FILENO) != 0) {
    refuse("standard output is a terminal; pipe the image on, or name a file");
  }
  if (!job_.format.empty() && !is_writable(format_)) {
    refuse_extension("cannot write " + job_.format + ": use");
  }
}

Task Tasks::operator[](std::size_t index) const {
  const std::string& path = input(index).path;
  if (!stores_ || output_dropped_[index]) return {path};
  Task task = outputs_.empty() ? with_output(input(index))
                               : Task{path, outputs_[index], extension_of(outputs_[index])};
  task.replaces_input =
      job_.in_place && !task.output.empty() && task.input != kStandardStream &&
      task.output != kStandardStream && joined_.empty() &&
      (task.input == task.output || real_path(task.input) == real_path(task.output));
  return task;
}

JobFile Tasks::file(std::size_t index) const {
  Task task = (*this)[index];
  return {std::move(task.input), std::move(task.output), involves_video(index)};
}

JournalKey Tasks::key_of(const Task& task) const {
  if (task.output.empty() || task.output == kStandardStream) return {};
  if (!task.replaces_input && !folder_.empty()) return {folder_, task.name};
  return task.replaces_input || task.numbered || job_.resume ? JournalKey::beside(task.output)
                                                             : JournalKey();
}

Task Tasks::with_output(const Input& input) const {
  const std::string& output = job_.output;
  const bool to_stream = output == kStandardStream;
  if (!output.empty() && !to_stream && folder_.empty()) {
    Task task = to_file(input.path, output, format_);
    task.numbered = numbers_frames_;
    return task;
  }
  if (input.path == kStandardStream && !to_stream) {
    refuse("standard input has no name to reuse; give -o FILE or -o -");
  }
  const std::optional<std::string> own = own_extension(input);
  // It will fail by itself, with its cause, and must not stand in the way of the others.
  if (!own) return {input.path};
  if (output.empty() && !format_.empty()) return to_file(input.path, input.path, format_);
  if (output.empty() && own->empty()) refuse(input.path, " is no file, so nothing can replace it");
  if (output.empty()) return {input.path, input.path, *own};

  const std::string extension = format_.empty() ? *own : format_;
  if (extension.empty()) {
    refuse_extension("the name '" + input.path + "' gives no format; add --format with");
  }
  if (to_stream) return {input.path, output, extension};
  fs::path name = input.name();
  if (input.is_clip && !is_video_extension(extension) && !holds_pages(extension)) {
    name.replace_filename(name.stem().native() + "-%06d." + extension);
    return {.input = input.path,
            .output = folder_ / name,
            .extension = extension,
            .name = name,
            .numbered = true};
  }
  if (!input.is_clip && !is_named_like_an_image(name)) {
    name += '.' + extension;  // `scan.001` and `scan.002` must stay apart
  } else if (!format_.empty() || extension != extension_of(name)) {
    name.replace_extension(extension);
  }
  return {input.path, folder_ / name, extension, name};
}

std::size_t Tasks::remove_if(const std::function<bool(std::size_t)>& is_unwanted) {
  std::size_t kept = 0;
  const std::size_t before = size();
  for (std::size_t index = 0; index < before; ++index) {
    if (job_.cancel != nullptr && *job_.cancel) throw Cancelled();
    if (is_unwanted(index)) continue;
    std::swap(entries_[kept], entries_[index]);
    if (!outputs_.empty()) std::swap(outputs_[kept], outputs_[index]);
    output_dropped_[kept++] = output_dropped_[index];
  }
  entries_.resize(kept);
  output_dropped_.resize(kept);
  return before - kept;
}

std::size_t Tasks::remove_inputs_if(const std::function<bool(const Input&)>& is_unwanted) {
  if (joined_.empty()) return remove_if([&](std::size_t i) { return is_unwanted(input(i)); });
  const std::size_t count = std::erase_if(joined_, is_unwanted);
  if (!joined_.empty()) entries_.front().input = joined_.front();
  remove_if([&](std::size_t) { return joined_.empty(); });
  return count;
}

std::string extension_for(std::string_view format_name, const std::string& path) {
  // The first of each is the usual one.
  static const std::map<std::string_view, std::vector<std::string>> kExtensions{
      {"JPEG", {"jpg"}},
      {"PNG", {"png"}},
      {"TIFF", {"tiff", "tif"}},
      {"WebP", {"webp"}},
      {"BMP", {"bmp"}},
      {"PNM", {"pnm", "pbm", "pgm", "ppm"}},
      {"NPY", {"npy"}},
      {"MP4", {"mp4", "m4v", "mov"}},
      {"MOV", {"mov", "mp4", "m4v"}},
      {"Matroska", {"mkv", "webm"}},
      {"AVI", {"avi"}},
      {"MPEG-TS", {"ts"}},
      {"Y4M", {"y4m"}}};
  const std::string own = extension_of(path);
  const auto known = kExtensions.find(format_name);
  // Any other is a clip in a container that is not written.
  if (known == kExtensions.end()) return is_video_extension(own) ? own : "mp4";
  return std::ranges::count(known->second, own) > 0 ? own : known->second.front();
}

}  // namespace pixfuse::jobs
