// Turns the files and folders that a command is given into one ordered list of files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "pixfuse/error.hpp"
#include "pixfuse/io.hpp"

namespace pixfuse::jobs {

/// As an input or output, standard input or output.
inline constexpr std::string_view kStandardStream = "-";

/// There may be millions, so it is kept small.
struct Input {
  std::string path;
  std::uint32_t name_start = 0;
  bool in_folder = false;  ///< Whether it was found in a folder, rather than named.
  bool is_clip = false;    ///< Set by the commands that take video.

  /// One that is named by itself.
  static Input named(const std::string& path) {
    return {path, static_cast<std::uint32_t>(path.find_last_of('/') + 1)};
  }

  /// The path below the folder that was given, or else the file's own name.
  [[nodiscard]] std::string_view name() const { return std::string_view(path).substr(name_start); }
  /// What comes before the name. Unless it is empty, it ends in a slash.
  [[nodiscard]] std::string folder() const { return path.substr(0, name_start); }
};

/// An input, as messages call it.
std::string label_of(const std::string& input);

/// In lower case, with no dot.
std::string extension_of(const std::filesystem::path& path);

/// Whether its extension is that of an image, even in a format that cannot be read.
bool is_named_like_an_image(const std::filesystem::path& path);

/// Whether clips can be written with this extension, which is in lower case.
bool is_video_extension(const std::string& extension);

/// As `probe`, but a file that cannot be read is `unknown`.
FileType type_of(const std::filesystem::path& path);

/// Whether a file is named like an image, or else holds one.
bool seems_an_image(const std::filesystem::path& path);

/// By its name, or else its content. Standard input is looked at, but none of it is consumed.
bool seems_a_clip(const std::string& path);

struct InputRules {
  /// Which files of a folder are inputs. Hidden ones never are, and those named outright always.
  std::function<bool(const std::filesystem::path&)> wanted = seems_an_image;
  /// Subfolders that are not entered, under any name: those that outputs go to.
  std::vector<std::filesystem::path> excluded = {};
};

/// How many entries of folders were no inputs, by their extension or the reason.
using PassedOver = std::map<std::string, std::size_t>;

/// As in `3 passed over (2 .txt, 1 hidden)`. Empty if there were none.
std::string passed_over_text(const PassedOver& counts);

struct InputList {
  /// In the order given, and within a folder and its subfolders in natural order.
  std::vector<Input> files;
  bool from_folder_or_list = false;
  PassedOver passed_over;
  /// One for each folder that could not be listed. The command reports them, and goes on.
  std::vector<Error> failures;
  /// The folders that were seen to hold a journal. Each ends in a slash.
  std::set<std::string, std::less<>> journal_folders;
};

/// A folder that holds no input is left to the caller.
InputList list_inputs(const std::vector<std::string>& paths, const InputRules& rules = {});

}  // namespace pixfuse::jobs
