#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "pixfuse/view.hpp"
#include "video/geometry.hpp"
#include "video/picture.hpp"

namespace pixfuse::video {

/// A transform that takes each pixel of a picture onto a whole pixel of another: any mix of flips,
/// quarter turns, crops and pads.
class PixelMove {
 public:
  /// Empty for any other transform, and if the target shows none of the source. Both formats are
  /// planes of luma and chroma, of one depth.
  static std::optional<PixelMove> of(const Transform& transform, const PictureFormat& source,
                                     const PictureFormat& target);

  /// The part of the target that shows the source.
  [[nodiscard]] Region covered() const { return covered_; }
  /// Whether the pixels that share a chroma sample in `target` shared one in the source too.
  [[nodiscard]] bool keeps_chroma(const PictureFormat& target) const;
  /// Fills the covered part of a target that `keeps_chroma`.
  void apply(const Picture& source, const Picture& target) const;

 private:
  /// For each of the target's columns or rows, the source's column or row, or `kOutside`.
  using Lines = std::vector<std::int64_t>;
  static constexpr std::int64_t kOutside = -1;

  struct Table {
    Lines columns;
    Lines rows;
  };

  /// Empty if a sample of the target would need two of the source's.
  [[nodiscard]] std::optional<Table> chroma_table(const PictureFormat& target) const;

  PictureFormat source_;
  bool transposes_ = false;  ///< Whether the target's columns are the source's rows.
  Table luma_;
  Region covered_ = {};
};

}  // namespace pixfuse::video
