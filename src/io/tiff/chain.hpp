#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/tiff/tag_reader.hpp"
#include "pixfuse/io.hpp"

namespace pixfuse::io {

/// What a directory says of its picture's size.
struct PageShape {
  Size size;
  std::int64_t samples = 1;  ///< In a pixel.
  bool in_planes = false;    ///< Whether each sample has a plane of its own.

  bool operator==(const PageShape&) const = default;
};

/// The directories that follow each other from a TIFF's header. Descriptions refer to them by their
/// index here. Their tags are read only when they are asked for.
class DirectoryChain {
 public:
  explicit DirectoryChain(Source& source) : window_(source), reader_(window_) {}

  /// An auxiliary one is a thumbnail, a smaller level of a pyramid, or another page's mask.
  void add(std::uint64_t offset, bool is_auxiliary);

  [[nodiscard]] std::int64_t size() const { return std::ssize(offsets_); }
  [[nodiscard]] std::uint64_t offset(std::int64_t index) const { return offsets_[index]; }
  [[nodiscard]] bool is_auxiliary(std::int64_t index) const { return auxiliary_[index]; }
  /// The indices of those that are not auxiliary; or of all, if all are.
  [[nodiscard]] std::vector<std::int64_t> pages() const;

  [[nodiscard]] const TagReader& reader() const { return reader_; }
  [[nodiscard]] std::vector<TagField> fields(std::int64_t index) const {
    return reader_.fields(static_cast<std::int64_t>(offsets_[index]));
  }
  /// The first number of a tag.
  [[nodiscard]] std::int64_t number(std::span<const TagField> fields, int tag,
                                    std::int64_t otherwise = 0) const;
  [[nodiscard]] PageShape shape(std::span<const TagField> fields) const;
  [[nodiscard]] PageShape shape(std::int64_t index) const { return shape(fields(index)); }
  /// The length in which its resolution is counted; empty if that has no unit.
  [[nodiscard]] std::string_view resolution_unit(std::int64_t index) const;
  /// The first description that is a program's, of the stack. tifffile puts a person's before it.
  [[nodiscard]] std::string stack_description(std::int64_t index) const;

 private:
  Window window_;
  TagReader reader_;
  std::vector<std::uint64_t> offsets_;
  std::vector<bool> auxiliary_;
};

}  // namespace pixfuse::io
