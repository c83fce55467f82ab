#include "pipeline_argument.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <string_view>

#include "kernel_table.hpp"
#include "pixfuse/io.hpp"
#include "status.hpp"
#include "text_file.hpp"

namespace pixfuse::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxTextBytes = std::size_t{16} << 20;
constexpr int kMaxNesting = 16;
// Files that name each other several times would otherwise be read billions of times.
constexpr int kMaxFilesRead = 1024;
constexpr std::size_t kMaxBytesRead = 4 * kMaxTextBytes;

/// What the files of one pipeline share.
struct Loading {
  ImageFiles& images;
  int files_read = 0;
  std::size_t bytes_read = 0;
};

/// Whatever is wrong with the file or its content, it is the pipeline that is wrong.
template <class Interpret>
auto from_file(const fs::path& path, Loading& loading, Interpret interpret) {
  try {
    const std::string text = read_text_file(path, kMaxTextBytes);
    if (++loading.files_read > kMaxFilesRead ||
        (loading.bytes_read += text.size()) > kMaxBytesRead) {
      refuse("a pipeline reads at most " + std::to_string(kMaxFilesRead) + " files and " +
             std::to_string(kMaxBytesRead >> 20) + " MiB, each counted as often as it is named");
    }
    return interpret(text);
  } catch (const Error& error) {
    throw about(path.native(), Error(Category::pipeline, error.what()));
  }
}

bool is_image(const fs::path& path) {
  std::string extension = path.extension();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return std::ranges::any_of(writable_extensions(),
                             [&](const std::string& known) { return extension == '.' + known; });
}

std::string value_from(const fs::path& path, Loading& loading) {
  if (!is_image(path)) return from_file(path, loading, kernel_from_table);
  const std::string name = "_file" + std::to_string(loading.images.size());
  loading.images[name] = path;
  return '$' + name;
}

Pipeline load_file(const fs::path& path, int depth, Loading& loading);

Pipeline parse_in(const fs::path& folder, std::string_view text, int depth, Loading& loading) {
  return Pipeline::parse(
      text,
      {.steps = [&](std::string_view name) { return load_file(folder / name, depth + 1, loading); },
       .value = [&](std::string_view name) { return value_from(folder / name, loading); }});
}

/// The files that it names are looked for beside it, so a folder of them can be moved as a whole.
Pipeline load_file(const fs::path& path, int depth, Loading& loading) {
  if (depth > kMaxNesting) {
    refuse("files are nested more than " + std::to_string(kMaxNesting) +
           " deep; does one name itself?");
  }
  return from_file(path, loading, [&](const std::string& text) {
    if (text.empty()) refuse("the file is empty");  // more likely a failed save than no steps
    return parse_in(path.parent_path(), text, depth, loading);
  });
}

}  // namespace

Pipeline load_pipeline(const std::string& argument, ImageFiles& images) {
  Loading loading{images};
  // The shell has taken the quotes off @"my steps.txt".
  std::error_code ignored;
  if (argument.starts_with('@') && fs::exists(argument.substr(1), ignored)) {
    return load_file(argument.substr(1), 1, loading);
  }
  return parse_in({}, argument, 0, loading);
}

}  // namespace pixfuse::cli
