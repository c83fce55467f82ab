// Pairs each input of `run` with its output.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "inputs.hpp"
#include "run/request.hpp"

namespace pixfuse::cli {

struct Task {
  std::string input;
  std::string output = {};     ///< Empty when nothing is stored.
  std::string extension = {};  ///< The output's format.
  std::string name = {};       ///< The output's path below the output folder, if there is one.
  bool replaces_input = false;
  bool reads_clip = false;
  bool numbered = false;  ///< Whether `output` is a `NumberedName`, for a file to each frame.
  bool joins = false;  ///< Whether it reads all of `Tasks::joined`, of which `input` is the first.

  /// The input, as messages call it.
  [[nodiscard]] std::string label() const {
    return input == kStandardStream ? "standard input" : input;
  }
};

/// The tasks of a run, in order. Only their inputs are stored, since there may be millions.
class Tasks {
 public:
  /// Refuses options that do not suit each other, or these inputs. Takes the list's files.
  Tasks(const RunRequest& request, InputList& list, bool measures);

  [[nodiscard]] std::size_t size() const { return inputs_.size(); }
  [[nodiscard]] Task operator[](std::size_t index) const;
  [[nodiscard]] const std::vector<Input>& inputs() const { return inputs_; }

  /// The inputs, if several go into one clip. That is then the only task.
  [[nodiscard]] const std::vector<Input>& joined() const { return joined_; }
  /// Whether the task reads or writes a clip.
  [[nodiscard]] bool involves_video(std::size_t index) const {
    return writes_clips_ || inputs_[index].is_clip;
  }
  [[nodiscard]] bool has_video() const;

  [[nodiscard]] bool stores() const { return stores_; }
  /// Empty unless the outputs go to a folder.
  [[nodiscard]] const std::string& output_folder() const { return folder_; }
  /// Whether there could be several, whatever the number is now.
  [[nodiscard]] bool is_collection() const { return is_collection_; }

  /// Removes the tasks for whose index this holds, and counts them.
  std::size_t remove_if(const std::function<bool(std::size_t)>& is_unwanted);
  /// From now on, this task's input is only measured.
  void drop_output(std::size_t index) { output_dropped_[index] = true; }

 private:
  void check_video_options() const;
  void join();
  void check_output_options(bool measures) const;
  [[nodiscard]] Task with_output(const Input& input) const;

  const RunRequest& request_;
  std::vector<Input> inputs_;
  std::vector<bool> output_dropped_;
  bool is_collection_;
  bool stores_;
  std::string format_;
  std::string folder_;
  bool writes_clips_;  ///< Whether the command names a video format.
  std::vector<Input> joined_;
};

/// The same for every name of a file but its hard links, whether or not it exists yet.
std::filesystem::path real_path(const std::filesystem::path& path);

}  // namespace pixfuse::cli
