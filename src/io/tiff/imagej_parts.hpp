// ImageJ's private tags, for what its description has no room for. One holds a header and then the
// parts, in the file's byte order, and the other holds the size of each of those:
//   header  "IJIJ" (4), and for each type of part: its name (4), how many there are (4)
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/tiff/directory.hpp"

namespace pixfuse::io {

inline constexpr int kImagejSizesTag = 50'838;
inline constexpr int kImagejPartsTag = 50'839;

class ImagejParts {
 public:
  explicit ImagejParts(TiffStyle style) : style_(style) {}
  /// `sizes` is little-endian. Parts that the tags do not hold whole are left out.
  ImagejParts(TiffStyle style, std::string_view sizes, std::string_view bytes);

  /// The first line of each label. The rest can be a DICOM header, with a patient's name.
  [[nodiscard]] std::vector<std::string> labels() const;
  /// For each channel.
  [[nodiscard]] std::vector<std::array<double, 2>> ranges() const;
  [[nodiscard]] std::vector<std::vector<std::uint8_t>> tables() const;

  void add_labels(const std::vector<std::string>& labels);
  void add_ranges(const std::vector<std::array<double, 2>>& ranges);
  void add_tables(const std::vector<std::vector<std::uint8_t>>& tables);
  /// Returns whether there were any.
  bool erase_ranges();

  void put_in(TiffDirectory& tags) const;

 private:
  struct Group {
    std::string type;
    std::vector<std::string> parts;
  };

  [[nodiscard]] std::span<const std::string> parts_of(std::string_view type) const;
  /// Takes a name between the order of reading and that of the file.
  [[nodiscard]] std::string reordered(std::string_view name) const;

  TiffStyle style_;
  std::vector<Group> groups_;
};

}  // namespace pixfuse::io
