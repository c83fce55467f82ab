// Pairs each input of a job with its outputs.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "jobs/destination.hpp"

namespace pixfuse::jobs {

/// The tasks of a job, in order: each takes an input to an output in every destination. Only their
/// inputs are stored, since there may be millions.
class Tasks {
 public:
  /// Refuses options that do not suit each other, or these inputs. Takes the list's files. `images`
  /// are the job's `image_jobs`; both must outlive this.
  Tasks(const Job& job, std::span<const Job> images, InputList& list);

  [[nodiscard]] std::size_t size() const { return inputs_.size(); }
  [[nodiscard]] const Input& input(std::size_t index) const { return inputs_[index]; }
  /// One for each destination, or none if the task stores nothing.
  [[nodiscard]] std::vector<Route> routes(std::size_t index) const;
  /// The route that replaces the task's input, if it has one. It then has no other.
  [[nodiscard]] std::optional<Route> route_in_place(std::size_t index) const;
  /// As the job's events name it: with its first output.
  [[nodiscard]] JobFile file(std::size_t index) const;

  /// The inputs, if several go into one clip. That is then the only task.
  [[nodiscard]] const std::vector<Input>& joined() const { return joined_; }
  /// Whether the task reads or writes a clip.
  [[nodiscard]] bool involves_video(std::size_t index) const;

  /// Whether it makes a clip of images.
  [[nodiscard]] bool is_film(std::size_t index) const {
    return involves_video(index) && !input(index).is_clip;
  }

  [[nodiscard]] const std::vector<Destination>& destinations() const { return destinations_; }
  [[nodiscard]] bool stores() const { return !destinations_.empty(); }
  /// Whether there could be several, whatever the number is now.
  [[nodiscard]] bool is_collection() const { return is_collection_; }

  /// Removes the tasks for whose index this holds, and counts them. Throws `Cancelled` if the job
  /// is.
  std::size_t remove_if(const std::function<bool(std::size_t)>& is_unwanted);
  /// The same by the input, which also finds those that are joined.
  std::size_t remove_inputs_if(const std::function<bool(const Input&)>& is_unwanted);
  /// From now on, this task's input is only measured.
  void drop_outputs(std::size_t index) { outputs_dropped_[index] = true; }

  /// The version of the file under the name of a task's output, when that was last judged.
  [[nodiscard]] Fingerprint checked(std::size_t index, const Route& route) const {
    return checked_[slot_of(index, route)];
  }
  void set_checked(std::size_t index, const Route& route, Fingerprint version) {
    checked_[slot_of(index, route)] = version;
  }

 private:
  void check_video_options() const;
  [[nodiscard]] bool writes_clips() const;
  [[nodiscard]] std::size_t slot_of(std::size_t index, const Route& route) const {
    return index * destinations_.size() + (route.destination - destinations_.data());
  }

  const Job& job_;
  std::vector<Input> inputs_;
  std::vector<Destination> destinations_;
  std::vector<Fingerprint> checked_;  ///< Task by task, for each destination.
  std::vector<bool> outputs_dropped_;
  std::vector<std::string> outputs_;  ///< If the job names each.
  bool is_collection_;
  std::vector<Input> joined_;
};

}  // namespace pixfuse::jobs
