// What ImageJ, OME and tifffile say about a TIFF's pages, in its description.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/tiff/annotations.hpp"
#include "io/tiff/chain.hpp"
#include "pixfuse/io.hpp"

namespace pixfuse::io {

/// In the place of a directory: the page was planned, but never taken.
inline constexpr std::int64_t kMissingPage = -1;

struct TiffSeries {
  /// Whether one directory stands for all pages, whose pixels follow each other. ImageJ saves so
  /// beyond 4 GiB, and some cameras always do.
  [[nodiscard]] bool is_one_run() const { return stack.pages() > std::ssize(directories); }
  /// The page's own, or for a page that has none, one that is like it.
  [[nodiscard]] std::int64_t directory_for(std::int64_t page) const;

  Stack stack;
  std::vector<std::int64_t> directories;  ///< Of each page, as an index into the chain.
  bool overrides_resolution = false;      ///< Whether the next is used in place of the tags.
  std::optional<Resolution> resolution = {};
  /// Whether a colour map only says how to show the values, which are what was measured.
  bool has_display_tables = false;
  Annotations annotations = {};
};

struct Description {
  enum class Author { nobody, imagej, ome, tifffile };

  std::vector<TiffSeries> series;  ///< At least one. Together they have every page of the file.
  Author author = Author::nobody;
  std::vector<std::string> notes = {};
  /// If a series goes on in other files: the names of the set's files, for a message.
  std::string set_of_files = {};
};

/// Who wrote a description. A person's is `nobody`'s.
Description::Author author_of(std::string_view text);
inline bool is_stack_description(std::string_view text) {
  return author_of(text) != Description::Author::nobody;
}

/// A series of plain pages.
TiffSeries plain_series(std::vector<std::int64_t> directories);

/// `file_name` is empty if the file has none.
Description read_description(const DirectoryChain& chain, std::string_view file_name);

}  // namespace pixfuse::io
