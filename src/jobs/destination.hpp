// Where one of a job's images goes, and the name that it gets there for each input.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "jobs/provenance.hpp"
#include "pixfuse/internal/inputs.hpp"
#include "pixfuse/jobs.hpp"

namespace pixfuse::jobs {

class Destination;

/// From one input to one of its outputs.
struct Route {
  std::string input;
  std::string output = {};     ///< Empty for an input that cannot be read.
  std::string extension = {};  ///< The output's format. In place, the content has the last word.
  std::string name = {};       ///< The output's path below the output folder, if there is one.
  bool replaces_input = false;
  bool numbered = false;  ///< Whether `output` is a `NumberedName`, for a file to each frame.
  const Destination* destination = nullptr;

  /// Whether pixfuse makes the output's name up, rather than the user.
  [[nodiscard]] bool is_derived() const { return !replaces_input && (numbered || !name.empty()); }
  /// Where the output is recorded; for numbered frames, with their pattern as the name.
  [[nodiscard]] JournalKey key() const;
  /// That of its destination.
  [[nodiscard]] const Job& job() const;
};

class Destination {
 public:
  /// `job` is one of the `image_jobs` of `whole`, and must outlive this. Refuses options that do
  /// not suit each other, or these inputs.
  Destination(const Job& whole, const Job& job, std::span<const Input> inputs, bool is_collection);

  [[nodiscard]] const Job& job() const { return *job_; }
  /// What comes before a message about it: `output mask: ` if the pipeline has several.
  [[nodiscard]] const std::string& prefix() const { return prefix_; }
  /// Empty unless the outputs go to a folder.
  [[nodiscard]] const std::string& folder() const { return folder_; }
  /// Whether the job names a video format.
  [[nodiscard]] bool writes_clips() const { return writes_clips_; }
  /// Whether several inputs go into one clip.
  [[nodiscard]] bool joins_inputs() const { return joins_inputs_; }
  [[nodiscard]] Fingerprint recipe() const { return recipe_; }

  /// `listed` is the input's entry in `Job::outputs`, if the job has those.
  [[nodiscard]] Route route_of(const Input& input, const std::string* listed) const;

 private:
  void check(std::span<const Input> inputs, const Job& whole);
  void check_output_options(std::size_t inputs, bool measures) const;
  [[nodiscard]] Route with_output(const Input& input) const;

  const Job* job_;
  std::string prefix_;
  std::string format_;
  std::string folder_;
  bool writes_clips_;
  bool joins_inputs_;
  bool numbers_frames_ = false;  ///< Whether the one output is a `NumberedName`.
  Fingerprint recipe_ = 0;
};

/// The extension that keeps a file in the format of its content, as `FileType::name` has it. It is
/// the path's own, if that does.
std::string extension_for(std::string_view format_name, const std::string& path);

}  // namespace pixfuse::jobs
