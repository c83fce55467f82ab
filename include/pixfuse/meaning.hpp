// What samples mean, apart from how they lie in memory. docs/values.md has the rules.
#pragma once

#include <atomic>
#include <bit>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

namespace pixfuse {

/// What the colour channels hold. `rgb` covers gray too, and channels that are no colours at all.
enum class ColourSpace : std::uint8_t { rgb, linear, hsv, ycbcr, lab };

/// A file's type of integer, whose values an `f32` image holds.
enum class Integers : std::uint8_t { none, i8, i16, i32, u32 };

/// As a white level: 255 for `u8`, 65535 for `u16`, and 1 for floats.
inline constexpr float kFullRange = 0;

/// Readers fill it in, steps keep it up to date, and writers follow it.
struct Meaning {
  /// The value of white, such as 4095 for 12 bits. Empty if it is not known, as for counts or
  /// heights: a step that needs it is then refused. Alpha always has its type's full range.
  std::optional<float> white = kFullRange;
  /// The value that marks a sample as missing. Only steps that move pixels take such an image.
  std::optional<float> no_data = {};
  ColourSpace space = ColourSpace::rgb;
  /// It lasts while steps only move or pick samples, and a TIFF is then written in that type.
  Integers integers = Integers::none;

  /// NaN as `no_data` equals itself.
  constexpr std::strong_ordering operator<=>(const Meaning& other) const noexcept {
    const auto bits = [](std::optional<float> value) -> std::int64_t {
      return value ? std::bit_cast<std::uint32_t>(*value) : std::int64_t{-1};
    };
    return std::tuple(bits(white), bits(no_data), space, integers) <=>
           std::tuple(bits(other.white), bits(other.no_data), other.space, other.integers);
  }
  constexpr bool operator==(const Meaning& other) const noexcept {
    return std::is_eq(*this <=> other);
  }
};

struct Format;

/// An ICC profile, or none. Copies share its bytes, which never change.
///
/// It counts its owners itself, since a `std::shared_ptr` would keep `Format` out of `constexpr`.
class Profile {
 public:
  constexpr Profile() noexcept = default;
  explicit Profile(std::span<const std::byte> bytes);
  /// For a batch, from those of its frames. If they differ, it is `empty`, but
  /// `ConstView::frame` gives each frame its own.
  static Profile for_frames(std::vector<Profile> frames);

  constexpr Profile(const Profile& other) noexcept : shared_(other.shared_) {
    if (shared_ != nullptr) retain();
  }
  constexpr Profile(Profile&& other) noexcept : shared_(std::exchange(other.shared_, nullptr)) {}
  constexpr Profile& operator=(Profile other) noexcept {
    std::swap(shared_, other.shared_);
    return *this;
  }
  constexpr ~Profile() {
    if (shared_ != nullptr) release();
  }

  [[nodiscard]] constexpr bool empty() const noexcept {
    return shared_ == nullptr || shared_->bytes.empty();
  }
  [[nodiscard]] std::span<const std::byte> bytes() const noexcept;
  /// One for each frame of a batch, if they differ.
  [[nodiscard]] std::span<const Profile> frames() const noexcept {
    return shared_ == nullptr ? std::span<const Profile>() : shared_->frames;
  }

  /// What holds of it for an image of that format. An RGB profile does not hold for gray, but one
  /// that stands for a PNG's gamma is made anew.
  [[nodiscard]] Profile suited_to(const Format& format) const;

  bool operator==(const Profile& other) const noexcept;

 private:
  struct Shared {
    std::vector<std::byte> bytes;
    std::vector<Profile> frames = {};
    std::atomic<std::int64_t> owners = 1;
  };

  // Out of line, so that copying a `Format` stays short.
  [[gnu::noinline]] void retain() const noexcept { ++shared_->owners; }
  [[gnu::noinline]] void release() const noexcept {
    if (--shared_->owners == 0) delete shared_;
  }

  Shared* shared_ = nullptr;
};

}  // namespace pixfuse
