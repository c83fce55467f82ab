// What the TIFF encoder keeps of the pages that it has written, until it writes their directories.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/tiff/annotations.hpp"
#include "io/tiff/chain.hpp"
#include "io/tiff/description_update.hpp"
#include "io/tiff/directory.hpp"

namespace pixfuse::io {

struct PageTags {
  PageShape shape;
  SampleCode code;
  TiffDirectory tags;
  std::vector<std::byte> profile;
  std::int64_t profile_origin = 0;  ///< Pages share a profile only if they did so in the source.
  std::optional<Resolution> resolution;  ///< Unless the tags have it already.
  bool is_metric = false;                ///< Whether the tags count it to the centimetre.
  std::string description;               ///< The source's, of the stack.
  PageChange change;
  bool tiled = false;
  std::size_t blocks = 0;

  bool operator==(const PageTags&) const = default;
};

/// Pages in a row that differ only in their pixels. The first page of a series is a run by itself,
/// so that it can have a description.
struct Run : PageTags {
  std::size_t first_block = 0;
  std::int64_t place = 0;  ///< Of its first directory. OME's pages need not be in their order.
  std::int64_t pages = 0;
  std::int64_t profile_at = 0;
};

/// A series whose pages are alike in shape and type.
struct WrittenSeries {
  [[nodiscard]] Run& first() const { return runs.front(); }

  Stack stack;
  Annotations annotations;
  std::span<Run> runs;
};

}  // namespace pixfuse::io
