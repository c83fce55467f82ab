#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "io/colour/profiles.hpp"
#include "pixfuse/image.hpp"

namespace pixfuse::video {

/// Applies the profiles of frames, since a clip holds none. It is set up anew when they change.
class SrgbConverter {
 public:
  explicit SrgbConverter(int threads) : threads_(threads) {}

  /// `frame` is gray, RGB or RGBA, in host memory, and has one format in all calls. The result is
  /// valid until the next call. It is empty if the profile changes nothing, or cannot be used.
  std::optional<ConstView> operator()(const ConstView& frame, const Profile& profile);

 private:
  void set_up(const Format& format);
  template <class Sample>
  void make_curve(const io::ToSrgb& to_srgb, int channels);
  template <class Sample>
  void apply_curve(const ConstView& frame, std::int64_t y, std::byte* to) const;

  int threads_;
  Profile profile_;
  std::optional<io::ToSrgb> to_srgb_;  ///< Where the frame and the profile are both RGB.
  std::vector<std::uint16_t> curve_;   ///< Where one of them is gray: the result of each level.
  std::optional<Image> result_;
};

}  // namespace pixfuse::video
