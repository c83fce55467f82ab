#include "inputs.hpp"

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "natural_order.hpp"
#include "text_file.hpp"

namespace pixfuse::cli {
namespace {

namespace fs = std::filesystem;

/// Those that cannot be read are here too: a photo is refused by name, never passed over.
constexpr std::string_view kImageExtensions[] = {
    "jpg", "jpeg", "jpe", "jfif", "png", "apng", "tif",  "tiff", "btf",  "tf8", "webp", "bmp",
    "dib", "pnm",  "pbm", "pgm",  "ppm", "npy",  "heic", "heif", "avif", "jxl", "jp2",  "gif",
    "exr", "dng",  "cr2", "cr3",  "nef", "arw",  "orf",  "rw2",  "raf",  "pef"};

/// What systems and file servers leave in folders, apart from names that start with a dot.
constexpr std::string_view kSystemNames[] = {
    "Thumbs.db", "desktop.ini", "__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information",
    "lost+found"};

/// Of journals and unfinished outputs, which are not even counted.
constexpr std::string_view kOwnPrefix = ".pixfuse-";

constexpr std::size_t kKindsShown = 4;
constexpr std::size_t kMaxListBytes = std::size_t{1} << 31;

bool is_hidden(std::string_view name) {
  return name.starts_with('.') || std::ranges::count(kSystemNames, name) > 0;
}

std::string kind_of(const fs::path& path) {
  const std::string extension = extension_of(path);
  const bool plain =
      !extension.empty() && extension.size() <= 5 &&
      std::ranges::all_of(extension, [](unsigned char c) { return std::isalnum(c); });
  return plain ? '.' + extension : "other";
}

class Lister {
 public:
  Lister(const InputRules& rules, InputList& list) : rules_(rules), list_(list) {}

  void add(const std::string& path) {
    std::error_code ignored;
    if (path == kStandardStream || !fs::is_directory(path, ignored)) {
      list_.files.push_back({path, path.find_last_of('/') + 1});
      return;
    }
    list_.from_folder_or_list = true;
    const std::string folder = path.ends_with('/') ? path : path + '/';
    name_start_ = folder.size();
    enter(folder);
  }

 private:
  /// `folder` ends in a slash.
  void enter(const std::string& folder) {
    std::vector<std::string> names;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
      names.push_back(entry->path().filename());
    }
    if (error) {
      list_.failures.emplace_back(Category::file, "cannot list " + folder + ": " + error.message());
    }
    std::ranges::sort(names, naturally_before);
    open_folders_.push_back(folder);
    for (const std::string& name : names) {
      if (name.starts_with(kOwnPrefix)) continue;
      if (is_hidden(name)) {
        ++list_.passed_over["hidden"];
      } else {
        visit(folder + name);
      }
    }
    open_folders_.pop_back();
  }

  void visit(const std::string& path) {
    std::error_code ignored;
    const fs::file_status status = fs::status(path, ignored);
    if (fs::is_directory(status)) {
      // A link may lead back up the tree.
      const auto is_this = [&](const fs::path& other) {
        return fs::equivalent(path, other, ignored);
      };
      if (!is_this(rules_.excluded) && std::ranges::none_of(open_folders_, is_this)) {
        enter(path + '/');
      }
    } else if (!fs::is_other(status) && rules_.wanted(path)) {  // opening a pipe would hang
      list_.files.push_back({path, name_start_});
    } else {
      ++list_.passed_over[kind_of(path)];
    }
  }

  const InputRules& rules_;
  InputList& list_;
  std::size_t name_start_ = 0;
  std::vector<std::string> open_folders_;
};

/// Names need not be UTF-8, so only a list in UTF-16, as PowerShell writes, is read as text.
std::string read_list(const std::string& list) try {
  if (list == kStandardStream) return read_all(stdin);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(list.c_str(), "rbe"),
                                                             std::fclose);
  if (!file) throw Error(Category::file, std::strerror(errno));
  const std::string bytes = read_all(file.get());
  const bool wide = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
  return wide ? read_text_file(list, kMaxListBytes) : bytes;
} catch (const Error& error) {
  throw about("--from " + list, error);
}

/// A name on each line or, as from `find -print0`, before each NUL.
void add_listed(std::string_view text, Lister& lister) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  const char separator = text.find('\0') == text.npos ? '\n' : '\0';
  while (!text.empty()) {
    std::string_view name = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(name.size() + 1, text.size()));
    if (separator == '\n' && name.ends_with('\r')) name.remove_suffix(1);
    if (!name.empty()) lister.add(name == kStandardStream ? "./-" : std::string(name));
  }
}

void check_arguments(const InputArguments& arguments) {
  if (arguments.paths.empty() && arguments.lists.empty()) {
    refuse("INPUT is required: name files or folders, or a list of them with --from");
  }
  const auto uses = std::ranges::count(arguments.paths, kStandardStream) +
                    std::ranges::count(arguments.lists, kStandardStream);
  if (uses > 1) refuse("standard input (-) can be read only once");
  if (uses == 1 && isatty(STDIN_FILENO) != 0) {
    refuse("standard input is a terminal; pipe something in, or name a file");
  }
}

}  // namespace

void add_input_flags(Flags& flags, InputArguments& arguments, const std::string& help) {
  flags.positional("INPUT", arguments.paths, help, Flags::Need::optional);
  flags.repeated("--from", "LIST", arguments.lists, "A file that names an input on each line");
}

std::string extension_of(const fs::path& path) {
  std::string extension = path.extension();
  extension.erase(0, 1);
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return extension;
}

bool is_named_like_an_image(const fs::path& path) {
  return std::ranges::count(kImageExtensions, extension_of(path)) > 0;
}

FileType type_of(const fs::path& path) {
  try {
    return probe(path);
  } catch (const Error&) {
    return {};
  }
}

bool seems_an_image(const fs::path& path) {
  return is_named_like_an_image(path) || type_of(path).kind == FileType::Kind::image;
}

std::string InputList::passed_over_text() const {
  std::vector<std::pair<std::string, std::size_t>> kinds(passed_over.begin(), passed_over.end());
  std::ranges::stable_sort(kinds, [](const auto& a, const auto& b) { return a.second > b.second; });
  std::size_t total = 0;
  std::string shown;
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    total += kinds[i].second;
    if (i > 0 && i <= kKindsShown) shown += ", ";
    if (i < kKindsShown) shown += std::to_string(kinds[i].second) + ' ' + kinds[i].first;
    if (i == kKindsShown) shown += "...";
  }
  return total == 0 ? "" : std::to_string(total) + " passed over (" + shown + ')';
}

InputList list_inputs(const InputArguments& arguments, const InputRules& rules) {
  check_arguments(arguments);
  InputList list;
  list.from_folder_or_list = !arguments.lists.empty();
  Lister lister(rules, list);
  for (const std::string& path : arguments.paths) lister.add(path);
  for (const std::string& name : arguments.lists) add_listed(read_list(name), lister);
  return list;
}

}  // namespace pixfuse::cli
