// The boxes of ISO/IEC 14496-12, of which MP4 and MOV files are made.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pixfuse::video {

struct BoxHeader {
  std::string type;
  std::int64_t header_size = 0;
  std::int64_t size = 0;  ///< With the header.

  /// Empty unless `bytes` start a box that fits in the `room` that is left.
  static std::optional<BoxHeader> parse(std::string_view bytes, std::int64_t room);
};

/// A box in memory. Its children are parsed when they are first asked for.
struct Box {
  std::string type;       ///< Empty for bytes that are not a box.
  std::string data = {};  ///< Its content; after `children`, only the fields that precede them.
  std::vector<Box> inner = {};
  bool parsed = false;

  std::vector<Box>& children(std::size_t field_bytes = 0);
  /// The first descendant at a path such as `mdia/minf`. Null if there is none.
  Box* find(std::string_view path);
  [[nodiscard]] std::string bytes() const;
};

/// The first entry in a track's sample descriptions, which says how it is coded. Null if none.
Box* sample_entry(Box& track);

}  // namespace pixfuse::video
