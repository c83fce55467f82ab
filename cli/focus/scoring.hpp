// The flags that say how a frame is scored, which `focus` and `autofocus` share.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "flags.hpp"
#include "loaded_pipeline.hpp"
#include "pixfuse/focus.hpp"

namespace pixfuse::cli {

struct ScoringArguments {
  FocusOptions options;  ///< All but `pre`.
  std::string pre;
  std::vector<std::string> settings;
  ReadOptions picks;  ///< What the flags of `add_pick_flags` set.
};

/// Those of `add_pick_flags`, `--measure`, `--region`, `--pre`, `--set`, and the engine's flags.
void add_scoring_flags(Flags& flags, ScoringArguments& arguments);

/// The measure whose scores are shown.
std::string shown_measure(const ScoringArguments& arguments);

/// The place in a pixel that the key stands for, if it could stand for one in any image.
std::optional<int> colour_of(const ChannelKey& key);

class Scoring {
 public:
  /// Refuses a wrong measure or pipeline, before any frame is read.
  explicit Scoring(const ScoringArguments& arguments);

  /// `--channel` picks a colour, unless the reader has picked the channel already. The sweep must
  /// not outlive this object.
  [[nodiscard]] FocusSweep new_sweep(bool is_channel_picked) const;

  [[nodiscard]] const ImageFiles& image_files() const { return pre_.image_files(); }

 private:
  LoadedPipeline pre_;
  FocusOptions options_;
  std::optional<ChannelKey> channel_;
};

}  // namespace pixfuse::cli
