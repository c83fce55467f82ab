// What libjpeg reads from, and which flaws of that data are damage.
#pragma once

#include "io/jpeg/session.hpp"

namespace pixfuse::io {

/// Feeds libjpeg a file in blocks. Its own reader takes 4 KiB at a time, and its fast Huffman
/// decoder only runs while 3 KiB or so are in hand.
class JpegInput : jpeg_source_mgr {
 public:
  static constexpr std::int64_t kBlockBytes = 256 << 10;

  explicit JpegInput(Source& source);

  /// Becomes the source of `jpeg`, and looks at its messages before the session does.
  void attach(jpeg_decompress_struct& jpeg);

  /// In the file, of the next byte that libjpeg reads.
  [[nodiscard]] std::int64_t position() const { return given_ - std::int64_t(bytes_in_buffer); }

  /// Throws if the file lacks not only its end marker, but scans too.
  void check_complete(const jpeg_decompress_struct& jpeg) const;

 private:
  static JpegInput& of(j_decompress_ptr jpeg) { return *static_cast<JpegInput*>(jpeg->src); }
  static boolean fill(j_decompress_ptr jpeg);
  static void skip(j_decompress_ptr jpeg, long count);
  static void on_message(j_common_ptr state, int level);
  static void on_error(j_common_ptr state);

  /// How much padding precedes the marker at hand, of which so many bytes have been read.
  [[nodiscard]] std::int64_t padding_before_marker(int bytes_read) const;

  std::FILE* file_ = nullptr;  ///< Unless the bytes are in memory.
  Memory block_;
  std::int64_t given_ = 0;         ///< To libjpeg, so far.
  const JOCTET* start_ = nullptr;  ///< Of the bytes in hand.
  bool is_past_end_ = false;       ///< Whether it has been given an end marker that the file lacks.
  std::int64_t padding_ = 0;       ///< Seen in scans, and not yet reported by libjpeg.
  std::int64_t restarts_ = 0;
  std::int64_t padded_restarts_ = 0;
};

}  // namespace pixfuse::io
