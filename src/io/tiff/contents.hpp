#pragma once

#include <cstdint>
#include <vector>

#include "io/tiff/description.hpp"
#include "io/tiff/file.hpp"
#include "io/tiff/pyramid.hpp"

namespace pixfuse::io {

/// A TIFF's table of contents: its series, and the directories of their pages and levels.
class TiffContents {
 public:
  /// Walks through all directories of `file`, which stands at its first.
  TiffContents(TiffFile& file, Source& source);

  [[nodiscard]] const DirectoryChain& chain() const { return chain_; }
  [[nodiscard]] const Description& description() const { return description_; }
  [[nodiscard]] const std::vector<Series>& series() const { return series_; }
  [[nodiscard]] const Pyramid& pyramid(std::size_t series) const { return pyramids_[series]; }
  /// The one that has that page, among those of all series.
  [[nodiscard]] std::size_t series_of(std::int64_t page) const;

  /// Where the pixels of pages that have no directory of their own end; 0 if there are none.
  [[nodiscard]] std::int64_t end_of_runs() const { return end_of_runs_; }

 private:
  void settle_run(TiffFile& file, Source& source, TiffSeries& series);
  void list_series();

  DirectoryChain chain_;
  Description description_;
  std::vector<Series> series_;
  std::vector<Pyramid> pyramids_;
  std::int64_t end_of_runs_ = 0;
};

/// Whether the first directory alone shows that the file has no other page, which is far quicker
/// than opening it. False if in doubt.
bool is_surely_one_page(Source& source);

}  // namespace pixfuse::io
