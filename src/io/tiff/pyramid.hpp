#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "io/tiff/description.hpp"

namespace pixfuse::io {

/// The smaller levels of a series. OME-TIFF hangs them below each page, as SubIFDs. GDAL, libvips
/// and others put them among the pages, marked as reduced.
class Pyramid {
 public:
  /// `end` is where the next series starts in the chain.
  Pyramid(const DirectoryChain& chain, const TiffSeries& series, std::int64_t end);

  /// From level 1 on.
  [[nodiscard]] std::vector<Size> sizes() const;
  /// Where in the file the directory of a page's level lies. Throws if that page lacks it.
  [[nodiscard]] std::uint64_t offset_of(const DirectoryChain& chain, const TiffSeries& series,
                                        std::int64_t page, std::int64_t level) const;

 private:
  struct Level {
    Size size;
    std::int64_t place_below = 0;           ///< Among the SubIFDs of each page...
    std::vector<std::int64_t> directories;  ///< ... unless it is in the chain.
  };

  std::vector<Level> levels_;
};

}  // namespace pixfuse::io
