#include "pixfuse/internal/inputs.hpp"

#include <algorithm>
#include <cctype>

#include "jobs/errors.hpp"
#include "jobs/natural_order.hpp"
#include "jobs/provenance.hpp"
#include "pixfuse/video.hpp"

namespace pixfuse::jobs {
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

/// Whether it is a link to a folder that holds the other one.
bool leads_above(const fs::path& path, const fs::path& folder) {
  std::error_code ignored;
  return fs::is_symlink(path, ignored) &&
         (real_path(folder) / "").native().starts_with((real_path(path) / "").native());
}

class Lister {
 public:
  Lister(const InputRules& rules, InputList& list) : rules_(rules), list_(list) {}

  void add(const std::string& path) {
    std::error_code ignored;
    if (path == kStandardStream || !fs::is_directory(path, ignored)) {
      list_.files.push_back(Input::named(path));
      return;
    }
    list_.from_folder_or_list = true;
    const std::string folder = path.ends_with('/') ? path : path + '/';
    name_start_ = static_cast<std::uint32_t>(folder.size());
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
      list_.failures.emplace_back(Category::file, "cannot list " + folder + ": " + error.message(),
                                  code_for_errno(error.value()));
    }
    std::ranges::sort(names, naturally_before);
    open_folders_.push_back(folder);
    for (const std::string& name : names) {
      if (name == kJournalName) list_.journal_folders.insert(folder);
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
      if (std::ranges::none_of(rules_.excluded, is_this) &&
          std::ranges::none_of(open_folders_, is_this) &&
          !leads_above(path, open_folders_.front())) {
        enter(path + '/');
      }
    } else if (!fs::is_other(status) && rules_.wanted(path)) {  // opening a pipe would hang
      list_.files.push_back({path, name_start_, true});
    } else {
      ++list_.passed_over[kind_of(path)];
    }
  }

  const InputRules& rules_;
  InputList& list_;
  std::uint32_t name_start_ = 0;
  std::vector<std::string> open_folders_;
};

}  // namespace

std::string label_of(const std::string& input) {
  return input == kStandardStream ? "standard input" : input;
}

bool is_video_extension(const std::string& extension) {
  static const std::vector<std::string> kExtensions = video_extensions();
  return std::ranges::count(kExtensions, extension) > 0;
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

std::string passed_over_text(const PassedOver& counts) {
  std::vector<std::pair<std::string, std::size_t>> kinds(counts.begin(), counts.end());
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

InputList list_inputs(const std::vector<std::string>& paths, const InputRules& rules) {
  if (std::ranges::count(paths, kStandardStream) > 1)
    refuse("standard input (-) can be read only once");
  InputList list;
  Lister lister(rules, list);
  for (const std::string& path : paths) lister.add(path);
  return list;
}

}  // namespace pixfuse::jobs
