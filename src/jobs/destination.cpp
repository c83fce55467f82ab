#include "jobs/destination.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "jobs/errors.hpp"
#include "jobs/numbered_name.hpp"
#include "jobs/recipe.hpp"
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
Route to_file(const std::string& input, const std::string& output, const std::string& format) {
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

JournalKey Route::key() const {
  if (output.empty() || output == kStandardStream) return {};
  if (!replaces_input && !destination->folder().empty()) return {destination->folder(), name};
  return replaces_input || numbered || job().resume ? JournalKey::beside(output) : JournalKey();
}

const Job& Route::job() const { return destination->job(); }

Destination::Destination(const Job& whole, const Job& job, std::span<const Input> inputs,
                         bool is_collection)
    : job_(&job),
      prefix_(whole.pipeline.output_names().size() > 1
                  ? concat("output ", job.pipeline.output_names().front(), ": ")
                  : ""),
      format_(extension_of("a." + job.format)),
      folder_(names_a_folder(job.output, is_collection) ? job.output : ""),
      writes_clips_(is_video_extension(format_) ||
                    (folder_.empty() && is_video_extension(extension_of(job.output)))),
      joins_inputs_(writes_clips_ && inputs.size() > 1 && folder_.empty() && !job.output.empty()),
      recipe_(recipe_of(job)) {
  prefixing_errors(prefix_, [&] { check(inputs, whole); });
}

void Destination::check(std::span<const Input> inputs, const Job& whole) {
  const Job& job = *job_;
  if (joins_inputs_) {
    if (const auto clip = std::ranges::find(inputs, true, &Input::is_clip); clip != inputs.end()) {
      refuse("only images can be joined into a clip, and ", clip->path,
             " is a clip itself; give a folder for the outputs, as in -o results/");
    }
    inputs = inputs.first(1);
  }
  // An output that is named for one input is that input's concern alone.
  if (!job.outputs.empty()) return;
  check_output_options(inputs.size(), whole.pipeline.measures());
  numbers_frames_ = inputs.size() == 1 && folder_.empty() && !writes_clips_ &&
                    NumberedName::parse(job.output) && may_have_frames(inputs.front(), job);
  std::set<std::string> extensions;
  for (const Input& input : inputs) extensions.insert(with_output(input).extension);
  extensions.erase("");
  try {
    check_saving(job.save, extensions);
  } catch (const Error& error) {
    if (whole.named_outputs.size() < 2 || job.save != whole.save) throw;
    throw error.reworded(concat(error.what(), "; --save NAME:", job.save, " is for one output"));
  }
}

void Destination::check_output_options(std::size_t inputs, bool measures) const {
  const std::string& output = job_->output;
  if (measures && output == kStandardStream) {
    refuse("the measurements go to standard output, so the image cannot; give it a file with -o");
  }
  if (output.empty() && !job_->in_place) {
    const char* cause = !job_->pipeline.measures() ? "this pipeline gives images"
                        : job_->format.empty()     ? "--save is for images"
                                                   : "--format is for images";
    refuse(std::string(cause) + "; say where they go, with -o FILE, -o DIR/ or --in-place");
  }
  if (inputs > 1 && !output.empty() && folder_.empty()) {
    refuse("several inputs need a folder for their outputs, as in -o results/");
  }
  if (output == kStandardStream && isatty(STDOUT_FILENO) != 0) {
    refuse("standard output is a terminal; pipe the image on, or name a file");
  }
  if (!job_->format.empty() && !is_writable(format_)) {
    refuse_extension("cannot write " + job_->format + ": use");
  }
}

Route Destination::route_of(const Input& input, const std::string* listed) const {
  Route route =
      listed == nullptr ? with_output(input) : Route{input.path, *listed, extension_of(*listed)};
  route.replaces_input =
      job_->in_place && !route.output.empty() && route.input != kStandardStream &&
      route.output != kStandardStream && !joins_inputs_ &&
      (route.input == route.output || real_path(route.input) == real_path(route.output));
  route.destination = this;
  return route;
}

Route Destination::with_output(const Input& input) const {
  const std::string& output = job_->output;
  const bool to_stream = output == kStandardStream;
  if (!output.empty() && !to_stream && folder_.empty()) {
    Route route = to_file(input.path, output, format_);
    route.numbered = numbers_frames_;
    return route;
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
