#include "jobs/tasks.hpp"

#include <algorithm>
#include <utility>

#include "jobs/errors.hpp"
#include "video/frame_picks.hpp"

namespace pixfuse::jobs {

Tasks::Tasks(const Job& job, std::span<const Job> images, InputList& list)
    : job_(job),
      inputs_(std::move(list.files)),
      outputs_(job.outputs),
      is_collection_(list.from_folder_or_list || inputs_.size() > 1) {
  for (const Job& image : images) destinations_.emplace_back(job, image, inputs_, is_collection_);
  check_video_options();
  if (stores() && destinations_.front().joins_inputs())
    joined_ = std::exchange(inputs_, {inputs_.front()});
  checked_.resize(size() * destinations_.size(), kNoFile);
  outputs_dropped_.resize(size());
}

bool Tasks::writes_clips() const {
  return std::ranges::any_of(destinations_, &Destination::writes_clips);
}

bool Tasks::involves_video(std::size_t index) const {
  return writes_clips() || input(index).is_clip ||
         (!outputs_.empty() && is_video_extension(extension_of(outputs_[index])));
}

void Tasks::check_video_options() const {
  if (job_.frames) video::check_range(*job_.frames);
  if (!outputs_.empty()) return;
  const bool has_images = !std::ranges::all_of(inputs_, &Input::is_clip);
  if (job_.frames && job_.in_place && has_images) {
    refuse("in place, the pages that --frames or --sample leaves out would be lost; write the ",
           "result elsewhere with -o");
  }
  const auto keeps_clips = [](const Destination& each) {
    return each.job().format.empty() && !is_named_like_an_image(each.job().output);
  };
  const bool may_write_clips = writes_clips() || (std::ranges::any_of(inputs_, &Input::is_clip) &&
                                                  std::ranges::any_of(destinations_, keeps_clips));
  if (job_.fps > 0 && !may_write_clips) {
    refuse("--fps is the rate of a clip that is written, as with -o out.mp4");
  }
  // Images are read either as pages or as the frames of a film.
  const auto differs_from_first = [&](const Destination& each) {
    return each.writes_clips() != destinations_.front().writes_clips() ||
           each.joins_inputs() != destinations_.front().joins_inputs();
  };
  if (has_images && std::ranges::any_of(destinations_, differs_from_first)) {
    refuse("images can become a clip for every output or for none; make the clips in a run of ",
           "their own");
  }
}

std::vector<Route> Tasks::routes(std::size_t index) const {
  std::vector<Route> all;
  if (outputs_dropped_[index]) return all;
  for (const Destination& destination : destinations_) {
    Route route = destination.route_of(input(index), outputs_.empty() ? nullptr : &outputs_[index]);
    if (!route.output.empty()) all.push_back(std::move(route));
  }
  return all;
}

std::optional<Route> Tasks::route_in_place(std::size_t index) const {
  std::vector<Route> all = routes(index);
  if (all.empty() || !all.front().replaces_input) return std::nullopt;
  return std::move(all.front());
}

JobFile Tasks::file(std::size_t index) const {
  const std::vector<Route> all = routes(index);
  return {input(index).path, all.empty() ? "" : all.front().output, involves_video(index)};
}

std::size_t Tasks::remove_if(const std::function<bool(std::size_t)>& is_unwanted) {
  std::size_t kept = 0;
  const std::size_t before = size();
  const std::size_t slots = destinations_.size();
  for (std::size_t index = 0; index < before; ++index) {
    if (job_.cancel != nullptr && *job_.cancel) throw Cancelled();
    if (is_unwanted(index)) continue;
    std::swap(inputs_[kept], inputs_[index]);
    if (!outputs_.empty()) std::swap(outputs_[kept], outputs_[index]);
    for (std::size_t slot = 0; slot < slots; ++slot)
      checked_[kept * slots + slot] = checked_[index * slots + slot];
    outputs_dropped_[kept++] = outputs_dropped_[index];
  }
  inputs_.resize(kept);
  checked_.resize(kept * slots);
  outputs_dropped_.resize(kept);
  return before - kept;
}

std::size_t Tasks::remove_inputs_if(const std::function<bool(const Input&)>& is_unwanted) {
  if (joined_.empty()) return remove_if([&](std::size_t i) { return is_unwanted(input(i)); });
  const std::size_t count = std::erase_if(joined_, is_unwanted);
  if (!joined_.empty()) inputs_.front() = joined_.front();
  remove_if([&](std::size_t) { return joined_.empty(); });
  return count;
}

}  // namespace pixfuse::jobs
