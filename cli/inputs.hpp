// Turns the files, folders and lists that a command is given into one ordered list of files.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "flags.hpp"
#include "pixfuse/error.hpp"
#include "pixfuse/io.hpp"

namespace pixfuse::cli {

/// As an input or output, standard input or output.
inline constexpr std::string_view kStandardStream = "-";

struct InputArguments {
  std::vector<std::string> paths;
  std::vector<std::string> lists;  ///< Files of names, which follow the `paths`.
};

/// INPUT... and `--from`. `help` says what an input is.
void add_input_flags(Flags& flags, InputArguments& arguments, const std::string& help);

struct Input {
  std::string path;
  std::size_t name_start = 0;
  bool is_clip = false;  ///< Set by the commands that take video.

  /// The path below the folder that was given, or else the file's own name.
  [[nodiscard]] std::string_view name() const { return std::string_view(path).substr(name_start); }
};

/// In lower case, with no dot.
std::string extension_of(const std::filesystem::path& path);

/// Whether its extension is that of an image, even in a format that cannot be read.
bool is_named_like_an_image(const std::filesystem::path& path);

/// As `probe`, but a file that cannot be read is `unknown`.
FileType type_of(const std::filesystem::path& path);

/// Whether a file is named like an image, or else holds one.
bool seems_an_image(const std::filesystem::path& path);

struct InputRules {
  /// Which files of a folder are inputs. Hidden ones never are, and those named outright always.
  std::function<bool(const std::filesystem::path&)> wanted = seems_an_image;
  /// A subfolder that is not entered, under any name: the one that outputs go to.
  std::filesystem::path excluded = {};
};

struct InputList {
  /// In the order given, and within a folder and its subfolders in natural order.
  std::vector<Input> files;
  bool from_folder_or_list = false;
  /// How many entries of each kind were no inputs, by extension, or as `hidden` or `other`.
  std::map<std::string, std::size_t> passed_over;
  /// One for each folder that could not be listed. The command reports them, and goes on.
  std::vector<Error> failures;

  /// As in `3 passed over (2 .txt, 1 hidden)`. Empty if there were none.
  [[nodiscard]] std::string passed_over_text() const;
};

/// Refuses arguments that name nothing. A folder or list that holds no input is left to the caller.
InputList list_inputs(const InputArguments& arguments, const InputRules& rules = {});

}  // namespace pixfuse::cli
