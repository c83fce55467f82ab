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
  std::optional<int> channel;
};

/// `--measure`, `--region`, `--channel`, `--pre`, `--set`, and the engine's flags.
void add_scoring_flags(Flags& flags, ScoringArguments& arguments);

/// The measure whose scores are shown.
std::string shown_measure(const ScoringArguments& arguments);

class Scoring {
 public:
  /// Refuses a wrong measure or pipeline, before any frame is read.
  explicit Scoring(const ScoringArguments& arguments);

  /// `--channel` picks a colour, unless it has already picked the pages. The sweep must not outlive
  /// this object.
  [[nodiscard]] FocusSweep new_sweep(bool channel_picks_pages = false) const;

  [[nodiscard]] const ImageFiles& image_files() const { return pre_.image_files(); }

 private:
  LoadedPipeline pre_;
  FocusOptions options_;
  std::optional<int> channel_;
};

}  // namespace pixfuse::cli
