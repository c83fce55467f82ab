// What `Metadata::native` holds: the part of a page's metadata that belongs to its file's format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/window.hpp"
#include "pixfuse/io.hpp"

namespace pixfuse::io {

/// What a block of metadata speaks of. It is dropped once that has changed.
namespace about {

using Subjects = unsigned;
inline constexpr Subjects kPositions = 1U << 0;   ///< Places in the picture, counted in pixels.
inline constexpr Subjects kFraming = 1U << 1;     ///< The same as fractions, which `resize` keeps.
inline constexpr Subjects kColours = 1U << 2;     ///< Which `gray` changes.
inline constexpr Subjects kSamples = 1U << 3;     ///< Their type, and their number in a pixel.
inline constexpr Subjects kResolution = 1U << 4;  ///< The writer can state a new one.
inline constexpr Subjects kStorage = 1U << 5;     ///< How the source was compressed and laid out.
inline constexpr Subjects kPixelSize = 1U << 6;   ///< How much of the scene a pixel covers.
inline constexpr Subjects kPixelShape = 1U << 7;  ///< Its width over its height.
inline constexpr Subjects kLocation = 1U << 8;    ///< Where the picture was taken.

}  // namespace about

/// A JPEG's segment, a PNG's or WebP's chunk, or a TIFF's tag.
struct Block {
  /// The syntax of its data. What is not `opaque` is searched and brought up to date.
  enum class Kind { opaque, comment, exif, xmp, iptc, photoshop };

  std::string name;
  std::string data;
  about::Subjects subjects = 0;
  std::string content = {};  ///< If dropping it would be a loss, the name of that loss.
  Kind kind = Kind::opaque;
  bool follows_pixels = false;
};

/// The block of a profile that does not suit its page, such as an RGB one in a gray JPEG.
inline constexpr std::string_view kUnsuitedProfile = "unsuited profile";

/// In `Native::storage`, if the source named its profile in EXIF and did not embed it.
inline constexpr std::string_view kProfileByName = "profile by name";

/// In `Native::storage`, if the page was read as the indices into its palette.
inline constexpr std::string_view kReadAsIndices = "read as indices";

/// In `Native::storage`, if the page was read as colours: a byte for each index that it uses.
inline constexpr std::string_view kUsedIndices = "used indices";

struct Native {
  /// Throws an `argument` error unless the bytes are empty, or came from `pack`.
  static Native unpack(std::span<const std::byte> bytes);
  [[nodiscard]] std::vector<std::byte> pack() const;

  /// Names content that no writer carries over.
  void lose(std::string content);
  /// Whatever follows `end` is a loss, unless it is padding.
  void lose_trailer(Window& file, std::int64_t end);

  /// Counts metadata that is about to be decompressed. Throws if that goes over `max_memory`.
  void count_unpacked(std::int64_t bytes);

  void add(Block block);
  /// Adds a block whose meaning is unknown, unless it holds a picture: that is a loss. `plain` is
  /// its data without compression, and `label` names it for a user, as in "the chunk abCd".
  void add_unknown(Block block, std::string_view plain, std::string_view label);
  /// Drops the blocks about any of these. Returns whether there were any.
  bool drop(about::Subjects subjects);
  /// The first of that name, or null.
  [[nodiscard]] const Block* find(std::string_view name) const;

  /// An entry of `storage`; empty or 0 if there is none.
  [[nodiscard]] std::string_view text(std::string_view key) const;
  [[nodiscard]] std::int64_t number(std::string_view key) const;

  /// Whether the source states this resolution already, in its own units and roundings.
  [[nodiscard]] bool states(const std::optional<Resolution>& now) const;

  std::string format;                    ///< As `FileType::name`.
  std::optional<Resolution> resolution;  ///< Of the stored page.
  std::vector<Block> blocks;
  /// How the page was stored, as the format's decoder tells its encoder. Only the writer of a
  /// replacement is shown it.
  std::map<std::string, std::string, std::less<>> storage;
  std::vector<std::string> losses;

  // These serve only while a page is read, and are not packed.
  std::int64_t max_memory = std::numeric_limits<std::int64_t>::max();
  std::int64_t memory = 0;  ///< What `count_unpacked` has counted.
};

}  // namespace pixfuse::io
