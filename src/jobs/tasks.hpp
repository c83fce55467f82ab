// Pairs each input of a job with its output.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "jobs/provenance.hpp"
#include "pixfuse/internal/inputs.hpp"
#include "pixfuse/jobs.hpp"

namespace pixfuse::jobs {

struct Task {
  std::string input;
  std::string output = {};     ///< Empty when nothing is stored.
  std::string extension = {};  ///< The output's format. In place, the content has the last word.
  std::string name = {};       ///< The output's path below the output folder, if there is one.
  bool replaces_input = false;
  bool numbered = false;  ///< Whether `output` is a `NumberedName`, for a file to each frame.

  /// Whether pixfuse makes the output's name up, rather than the user.
  [[nodiscard]] bool is_derived() const { return !replaces_input && (numbered || !name.empty()); }
};

/// The tasks of a job, in order. Only their inputs are stored, since there may be millions.
class Tasks {
 public:
  /// Refuses options that do not suit each other, or these inputs. Takes the list's files.
  Tasks(const Job& job, InputList& list);

  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] Task operator[](std::size_t index) const;
  [[nodiscard]] const Input& input(std::size_t index) const { return entries_[index].input; }
  /// As the job's events name it.
  [[nodiscard]] JobFile file(std::size_t index) const;

  /// The inputs, if several go into one clip. That is then the only task.
  [[nodiscard]] const std::vector<Input>& joined() const { return joined_; }
  /// Whether the task reads or writes a clip.
  [[nodiscard]] bool involves_video(std::size_t index) const;

  /// Whether it makes a clip of images.
  [[nodiscard]] bool is_film(std::size_t index) const {
    return involves_video(index) && !input(index).is_clip;
  }

  [[nodiscard]] bool stores() const { return stores_; }
  /// Empty unless the outputs go to a folder.
  [[nodiscard]] const std::string& output_folder() const { return folder_; }
  /// Whether there could be several, whatever the number is now.
  [[nodiscard]] bool is_collection() const { return is_collection_; }

  /// Where the output is recorded; for numbered frames, with their pattern as the name.
  [[nodiscard]] JournalKey key_of(const Task& task) const;

  /// Removes the tasks for whose index this holds, and counts them. Throws `Cancelled` if the job
  /// is.
  std::size_t remove_if(const std::function<bool(std::size_t)>& is_unwanted);
  /// The same by the input, which also finds those that are joined.
  std::size_t remove_inputs_if(const std::function<bool(const Input&)>& is_unwanted);
  /// From now on, this task's input is only measured.
  void drop_output(std::size_t index) { output_dropped_[index] = true; }

  /// The version of the file under the output's name, when that was last judged.
  [[nodiscard]] Fingerprint checked(std::size_t index) const { return entries_[index].checked; }
  void set_checked(std::size_t index, Fingerprint version) { entries_[index].checked = version; }

 private:
  struct Entry {
    Input input;
    Fingerprint checked = kNoFile;
  };

  void check_video_options(const std::vector<Input>& inputs) const;
  void check_output_options() const;
  [[nodiscard]] Task with_output(const Input& input) const;

  const Job& job_;
  std::vector<Entry> entries_;
  std::vector<bool> output_dropped_;
  std::vector<std::string> outputs_;  ///< If the job names each.
  bool is_collection_;
  bool stores_;
  std::string format_;
  std::string folder_;
  bool writes_clips_;            ///< Whether the job names a video format.
  bool numbers_frames_ = false;  ///< Whether the one output is a `NumberedName`.
  std::vector<Input> joined_;
};

/// The extension that keeps a file in the format of its content, as `FileType::name` has it. It is
/// the path's own, if that does.
std::string extension_for(std::string_view format_name, const std::string& path);

}  // namespace pixfuse::jobs
