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
constexpr std::string_view kLineBlanks = " \t\r";

bool is_any(char c, std::string_view characters) { return std::ranges::count(characters, c) > 0; }

/// Takes `@name`, or `@"a name with spaces"`, off the front of the text.
std::string_view take_file_name(std::string_view& text, bool in_brackets) {
  const bool quoted = text.size() > 1 && is_any(text[1], "\"'");
  const std::size_t begin = quoted ? 2 : 1;
  const std::size_t end = quoted ? text.find(text[1], begin)
                                 : text.find_first_of(in_brackets ? " \t\r\n|)" : " \t\r\n|");
  if (quoted && end == text.npos) refuse("the quote after @ is never closed");
  const std::string_view name = text.substr(0, end).substr(begin);
  if (name.empty()) refuse("a file's name must follow @, with no space between");
  text.remove_prefix(begin + name.size() + (quoted ? 1 : 0));
  return name;
}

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

/// Each file becomes text on one line, so that the parser's line numbers still hold.
std::string expand_files(std::string_view text, const fs::path& folder, int depth,
                         Loading& loading) {
  std::string expanded;
  char last_visible = '\n';
  int open_brackets = 0;
  while (!text.empty()) {
    const char c = text.front();
    const bool starts_word = expanded.empty() || is_any(expanded.back(), " \t\n|=(");
    if (c == '#' && (last_visible == '\n' || text.size() == 1 || is_any(text[1], " \t\r\n"))) {
      const std::string_view comment = text.substr(0, text.find('\n'));
      expanded += comment;
      text.remove_prefix(comment.size());
      continue;
    }
    if (c == '@' && starts_word) {
      const fs::path path = folder / take_file_name(text, open_brackets > 0);
      expanded += is_any(last_visible, "\n|(") ? load_file(path, depth + 1, loading).text()
                                               : value_from(path, loading);
      if (expanded.size() > kMaxTextBytes) break;  // the parser will name the limit
    } else {
      expanded += c;
      if (is_any(c, "()")) open_brackets += c == '(' ? 1 : -1;
      text.remove_prefix(1);
    }
    if (!is_any(c, kLineBlanks)) last_visible = c;
  }
  return expanded;
}

/// The files that it names are looked for beside it, so a folder of them can be moved as a whole.
Pipeline load_file(const fs::path& path, int depth, Loading& loading) {
  if (depth > kMaxNesting) {
    refuse("files are nested more than " + std::to_string(kMaxNesting) +
           " deep; does one name itself?");
  }
  return from_file(path, loading, [&](const std::string& text) {
    if (text.empty()) refuse("the file is empty");  // more likely a failed save than no steps
    return Pipeline::parse(expand_files(text, path.parent_path(), depth, loading));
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
  return Pipeline::parse(expand_files(argument, {}, 0, loading));
}

}  // namespace pixfuse::cli
