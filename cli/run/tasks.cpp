#include "run/tasks.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "video/numbered_name.hpp"
#include "video/video_options.hpp"

namespace pixfuse::cli {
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

/// A collection's output needs no slash, unless it is named like an image or a clip.
bool names_a_folder(const std::string& output, bool is_collection) {
  if (output.empty() || output == kStandardStream) return false;
  std::error_code ignored;
  return output.ends_with('/') || fs::is_directory(output, ignored) ||
         (is_collection && !is_named_like_an_image(output) &&
          !is_video_extension(extension_of(output)) && !fs::exists(output, ignored));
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
  if (is_writable(extension_of(input))) return extension_of(input);
  if (source.is_clip) return input == kStandardStream ? "y4m" : "mp4";
  std::error_code ignored;
  if (input == kStandardStream || fs::is_other(input, ignored)) return "";
  const FileType type = type_of(input);
  if (type.kind != FileType::Kind::image) return std::nullopt;
  return type.name == "JPEG" ? "jpg" : extension_of("a." + std::string(type.name));
}

}  // namespace

Tasks::Tasks(const RunRequest& request, InputList& list, bool measures)
    : request_(request),
      inputs_(std::move(list.files)),
      output_dropped_(inputs_.size()),
      is_collection_(list.from_folder_or_list || inputs_.size() > 1),
      stores_(!measures || !request.output.empty() || !request.format.empty() ||
              !request.save.empty() || request.in_place),
      format_(extension_of("a." + request.format)),
      folder_(names_a_folder(request.output, is_collection_) ? request.output : ""),
      writes_clips_(is_video_extension(format_) ||
                    (folder_.empty() && is_video_extension(extension_of(request.output)))) {
  check_video_options();
  if (!stores_) return;
  if (writes_clips_ && inputs_.size() > 1 && folder_.empty() && !request.output.empty()) join();
  check_output_options(measures);
  std::set<std::string> extensions;
  for (const Input& input : inputs_) extensions.insert(with_output(input).extension);
  extensions.erase("");
  check_saving(request.save, extensions);
}

bool Tasks::has_video() const {
  return writes_clips_ || std::ranges::any_of(inputs_, &Input::is_clip);
}

void Tasks::check_video_options() const {
  if (request_.frames && !writes_clips_ && !std::ranges::all_of(inputs_, &Input::is_clip)) {
    refuse("--frames is for reading or writing clips; leave out the images, or the flag");
  }
  const bool may_write_clips = writes_clips_ || (has_video() && stores_ && format_.empty() &&
                                                 !is_named_like_an_image(request_.output));
  if (request_.fps > 0 && !may_write_clips) {
    refuse("--fps is the rate of a clip that is written, as with -o out.mp4");
  }
}

void Tasks::join() {
  if (const auto clip = std::ranges::find(inputs_, true, &Input::is_clip); clip != inputs_.end()) {
    refuse("only images can be joined into a clip, and " + clip->path +
           " is a clip itself; give a folder for the outputs, as in -o results/");
  }
  joined_ = std::exchange(inputs_, {inputs_.front()});
}

void Tasks::check_output_options(bool measures) const {
  const std::string& output = request_.output;
  if (measures && output == kStandardStream) {
    refuse("the measurements go to standard output, so the image cannot; give it a file with -o");
  }
  if (!measures && !request_.dry_run && (request_.style.json || request_.style.csv)) {
    refuse("--json and --csv print measurements; end the pipeline in one, as 'focus gradient'");
  }
  if (output.empty() && !request_.in_place) {
    const char* cause = !measures                 ? "this pipeline gives images"
                        : request_.format.empty() ? "--save is for images"
                                                  : "--format is for images";
    refuse(std::string(cause) + "; say where they go, with -o FILE, -o DIR/ or --in-place");
  }
  if (inputs_.size() > 1 && !output.empty() && folder_.empty()) {
    refuse("several inputs need a folder for their outputs, as in -o results/");
  }
  if (output == kStandardStream && isatty(STDOUT_FILENO) != 0) {
    refuse("standard output is a terminal; pipe the image on, or name a file");
  }
  if (!request_.format.empty() && !is_writable(format_)) {
    refuse_extension("cannot write " + request_.format + ": use");
  }
}

Task Tasks::operator[](std::size_t index) const {
  const Input& input = inputs_[index];
  Task task = !stores_ || output_dropped_[index] ? Task{input.path} : with_output(input);
  task.reads_clip = input.is_clip;
  task.joins = !joined_.empty();
  task.replaces_input =
      request_.in_place && !task.output.empty() && task.input != kStandardStream &&
      task.output != kStandardStream &&
      (task.input == task.output || real_path(task.input) == real_path(task.output));
  return task;
}

Task Tasks::with_output(const Input& input) const {
  const std::string& output = request_.output;
  const bool to_stream = output == kStandardStream;
  if (!output.empty() && !to_stream && folder_.empty()) {
    Task task = to_file(input.path, output, format_);
    task.numbered = input.is_clip && !writes_clips_ && NumberedName::parse(output);
    return task;
  }
  if (input.path == kStandardStream && !to_stream) {
    refuse("standard input has no name to reuse; give -o FILE or -o -");
  }
  const std::optional<std::string> own = own_extension(input);
  // It will fail by itself, with its cause, and must not stand in the way of the others.
  if (!own) return {input.path};
  if (output.empty()) return to_file(input.path, input.path, format_);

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
    if (is_unwanted(index)) continue;
    std::swap(inputs_[kept], inputs_[index]);
    output_dropped_[kept++] = output_dropped_[index];
  }
  inputs_.resize(kept);
  output_dropped_.resize(kept);
  return before - kept;
}

fs::path real_path(const fs::path& path) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? path : real;
}

}  // namespace pixfuse::cli
