#pragma once

#include <vector>

#include "cpu/pass_memory.hpp"
#include "cpu/plan.hpp"

namespace pixfuse::cpu {

/// How a plan keeps within `Tuning::max_memory`. It gives up speed first: the buffers that would be
/// kept for the next run, then threads, then frames that would go through a pass together.
class MemoryUse {
 public:
  /// Throws if one frame on one thread needs too much.
  MemoryUse(const Plan& plan, const Tuning& tuning);

  /// Whether each pass keeps its stages between runs. Otherwise only the running one has any.
  [[nodiscard]] bool keeps_chains() const { return keeps_chains_; }
  /// As many of those asked for as fit; 0 asks for all.
  [[nodiscard]] int threads(int asked) const;
  /// The most frames to hold between passes.
  [[nodiscard]] Index frames_at_once() const { return frames_at_once_; }

  /// The most that planning and a run of so many frames will need.
  [[nodiscard]] std::int64_t bytes(Index frames, int asked_threads) const;

 private:
  struct PassUse {
    Strips strips;
    double chain_bytes;
  };

  std::vector<PassUse> passes_;
  double shared_bytes_ = 0;  ///< The graphs and tables.
  double frame_bytes_;       ///< Between passes.
  bool keeps_chains_ = true;
  int most_threads_ = 1;
  Index frames_at_once_ = 1;
};

}  // namespace pixfuse::cpu
