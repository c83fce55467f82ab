// How a JPEG of one sequential, Huffman-coded scan is coded. libjpeg has read and checked all this.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

struct jpeg_decompress_struct;  // NOLINT(readability-identifier-naming): libjpeg's own name

namespace pixfuse::io {

/// As in a DHT segment.
struct HuffmanCodes {
  bool is_dc = false;
  std::array<std::uint8_t, 16> counts = {};    ///< Of the codes of 1 to 16 bits.
  std::array<std::uint8_t, 256> symbols = {};  ///< In the order of their codes.

  bool operator==(const HuffmanCodes&) const = default;
};

struct BaselineJpeg {
  struct Component {
    int width = 0;  ///< In samples.
    int height = 0;
    int mcu_across = 1;  ///< Its blocks in an MCU.
    int mcu_down = 1;
    int zoom_x = 1;  ///< The pixels that a sample covers.
    int zoom_y = 1;
    int dc_codes = 0;  ///< Indices into `codes`.
    int ac_codes = 0;
    std::array<std::uint16_t, 64> quantisation = {};  ///< Row by row.
  };

  int width = 0;
  int height = 0;
  bool is_ycbcr = false;  ///< Otherwise it is gray or RGB.
  std::vector<Component> components = {};
  std::vector<int> mcu = {};             ///< The component of each of an MCU's blocks.
  std::vector<HuffmanCodes> codes = {};  ///< No two are alike.
  int mcus_across = 0;
  std::int64_t mcus = 0;
  std::int64_t interval_mcus = 0;  ///< From one restart marker to the next; all, if there is none.
  std::int64_t scan_start = 0;     ///< In the file.

  [[nodiscard]] std::int64_t blocks() const { return mcus * std::ssize(mcu); }
};

/// After `jpeg_read_header`: whether it is of that kind, in gray, YCbCr or RGB, and at full size.
bool is_baseline(jpeg_decompress_struct& jpeg);

/// After `jpeg_start_decompress`.
BaselineJpeg describe_baseline(const jpeg_decompress_struct& jpeg, std::int64_t scan_start);

}  // namespace pixfuse::io
