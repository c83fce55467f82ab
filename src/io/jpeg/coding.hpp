// How a JPEG is compressed, and compressing one that way.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "io/codec.hpp"

namespace pixfuse::io {

struct JpegCoding {
  using Table = std::array<unsigned, 64>;

  struct Component {
    int id;
    int across = 1;  ///< Its sampling factors.
    int down = 1;
    int table = 0;
  };

  /// That of a new file.
  JpegCoding();
  /// That of the JPEG which has these `coding_segments`. Throws if they are damaged.
  explicit JpegCoding(std::string_view segments);

  /// Takes what the options ask for instead.
  void override_with(const WriteOptions& options);

  /// Gray uses only the first.
  std::array<Component, 3> components{{{1, 2, 2, 0}, {2, 1, 1, 1}, {3, 1, 1, 1}}};
  std::optional<int> quality;  ///< If given, it replaces `tables`.
  std::array<std::optional<Table>, 4> tables{};
  bool is_rgb = false;  ///< Rather than YCbCr. The coding segments do not tell.
  bool is_progressive = false;
  bool is_arithmetic = false;
  bool has_own_huffman_tables = false;
  unsigned restart_interval = 0;
};

/// What `compress_jpeg` writes.
enum class JpegParts { all, only_tables, all_but_tables };

/// Appends a JPEG to the sink, with `segments` after its start marker.
void compress_jpeg(const ConstView& page, const JpegCoding& coding, std::string_view segments,
                   Sink& sink, JpegParts parts = JpegParts::all);

}  // namespace pixfuse::io
