// The inside of a `FocusSweep`, whose readings a search also uses.
#pragma once

#include <optional>
#include <vector>

#include "focus/reading.hpp"
#include "pixfuse/focus.hpp"

namespace pixfuse {

struct FocusSweep::State {
  FocusOptions options;
  focus::Meter meter;
  std::vector<focus::Reading> frames = {};
  std::vector<focus::Reading> cells = {};  ///< Frame by frame; only for a grid.

  /// A view into the frame itself, or else into `storage`.
  /// `run` loses the memory that this takes.
  ConstView scored_part(const ConstView& frame, std::optional<Image>& storage, Options& run) const;
  void add(const ConstView& frame);
};

}  // namespace pixfuse
