// The columns that say where in its file a row's frame lies.
#pragma once

#include <string>
#include <vector>

#include "json.hpp"
#include "pixfuse/jobs.hpp"

namespace pixfuse::cli {

/// `series`, `c`, `z` and `t`, as far as any frame has them. The axes go by their letters, since
/// `channel` and `time` are columns of `stats` and of clips.
class PlaceColumns {
 public:
  /// Returns whether that took another column.
  bool make_room_for(const FramePlace& place);

  [[nodiscard]] std::vector<std::string> headings() const;
  /// Empty where this frame's file lacks the axis.
  [[nodiscard]] std::vector<std::string> cells(const FramePlace& place) const;

 private:
  FramePlace shown_;
};

/// Under the same names.
void add_place(const FramePlace& place, Json::Members& members);

/// As in `series 1, c 0, z 3`.
std::string place_text(const FramePlace& place);

}  // namespace pixfuse::cli
