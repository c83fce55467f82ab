#pragma once

#include <atomic>
#include <cstdint>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "pixfuse/error.hpp"
#include "video/codec.hpp"

namespace pixfuse::video {

/// A decoder's pictures by their index: those that decoding from the start gives. It skips what it
/// safely can, and starts again to go back. Any source can go forward; the rest needs a file.
class Seeker {
 public:
  /// `opening` is the picture that the decoder has given already.
  Seeker(std::unique_ptr<Decoder> decoder, Picture opening);

  /// Empty if the source ends before it. An error says how many frames could be read.
  std::optional<Picture> picture(std::int64_t index);

  // These read packets as far as they need, and decode only what those do not tell.
  std::int64_t count() { return count_up_to(std::numeric_limits<std::int64_t>::max()); }
  std::int64_t count_up_to(std::int64_t most);
  /// The seconds to the end of the last frame.
  double duration();
  /// How many frames start before this time.
  std::int64_t count_before(double time);
  /// The frame that is on show then; before the first, that one. Empty from the end on.
  std::optional<std::int64_t> index_at(double time);

  /// No more than `count_before`, and found with no decoding.
  std::int64_t listed_before(double time);
  /// Whether a frame of that time counts as starting before `moment`. Containers round times.
  [[nodiscard]] bool is_before(double time, double moment) const { return time + slack_ < moment; }

  /// Runs `work`, and again if the counts and times that it was given have turned out wrong.
  template <class Work>
  auto consistently(const Work& work) {
    if (trusts_list_) {
      try {
        auto result = work();
        if (trusts_list_) return result;
      } catch (const Error&) {
        if (trusts_list_) throw;
      }
    }
    return work();
  }

  /// From any thread. The call that is under way ends soon, with no use for its result.
  void cancel();

 private:
  void decode_to(std::int64_t index);
  bool decode_next();
  void restart();
  [[nodiscard]] bool goes_on() const;
  /// These add to `starts_`, and are false if they can add no more.
  bool learn_from_list();
  bool learn();
  void note(const Timing& timing);

  std::mutex mutex_;  ///< For replacing the decoder while `cancel` uses it.
  std::unique_ptr<Decoder> decoder_;
  std::atomic<bool> cancelled_ = false;
  double slack_;

  std::int64_t position_ = 1;      ///< The index after the last picture that was decoded.
  std::optional<Picture> latest_;  ///< The one before `position_`, unless the decoder has ended.
  std::string loss_;               ///< The first, which may be of a picture that was passed over.
  bool has_failed_ = false;
  std::int64_t skipped_to_ = 0;  ///< The decoder may leave out what is before it.
  bool trusts_list_ = true;

  std::vector<double> starts_;  ///< Of the first frames. None is less than the one before.
  double end_ = 0;              ///< Of the last of those.
  bool knows_all_ = false;
};

}  // namespace pixfuse::video
