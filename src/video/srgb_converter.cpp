#include "video/srgb_converter.hpp"

#include <cstring>
#include <limits>

#include "core/thread_pool.hpp"
#include "io/codec.hpp"

namespace pixfuse::video {

template <class Sample>
void SrgbConverter::make_curve(const io::ToSrgb& to_srgb, int channels) {
  constexpr int kLevels = std::numeric_limits<Sample>::max() + 1;
  std::vector<Sample> ramp;
  for (int level = 0; level < kLevels; ++level) ramp.insert(ramp.end(), channels, level);
  std::vector<std::array<Sample, 3>> shown(kLevels);
  to_srgb.convert(reinterpret_cast<const std::byte*>(ramp.data()), kLevels,
                  reinterpret_cast<std::byte*>(shown.data()));
  bool changes = false;
  for (int level = 0; level < kLevels; ++level) {
    curve_.push_back(shown[level][1]);
    changes = changes || std::abs(curve_.back() - level) > kLevels / 256;
  }
  if (!changes) curve_.clear();
}

template <class Sample>
void SrgbConverter::apply_curve(const ConstView& frame, std::int64_t y, std::byte* to) const {
  const Format& format = frame.format();
  std::memcpy(to, frame.row(y), format.row_bytes());  // with its alpha, and now aligned
  auto* pixel = reinterpret_cast<Sample*>(to);
  const int colours = io::colours_of(format);
  for (std::int64_t x = 0; x < format.width; ++x, pixel += format.channels) {
    for (int c = 0; c < colours; ++c) pixel[c] = curve_[pixel[c]];
  }
}

void SrgbConverter::set_up(const Format& format) {
  to_srgb_.reset();
  curve_.clear();
  const std::span<const std::byte> bytes = profile_.bytes();
  const bool is_gray = io::profile_suits(bytes, {.channels = 1});
  if (bytes.empty() || (!is_gray && io::is_like_srgb(bytes))) return;
  if (!is_gray && format.channels > 1) {
    to_srgb_ = io::ToSrgb::through(bytes, {.type = format.type, .has_alpha = format.alpha});
  } else if (const auto to_srgb =
                 io::ToSrgb::through(bytes, {.type = format.type, .is_gray = is_gray})) {
    const int channels = is_gray ? 1 : 3;
    format.type == Type::u8 ? make_curve<std::uint8_t>(*to_srgb, channels)
                            : make_curve<std::uint16_t>(*to_srgb, channels);
  }
}

std::optional<ConstView> SrgbConverter::operator()(const ConstView& frame, const Profile& profile) {
  const Format& format = frame.format();
  if (profile != profile_) {
    profile_ = profile;
    set_up(format);
  }
  if (!to_srgb_ && curve_.empty()) return std::nullopt;
  if (!result_) result_.emplace(format);
  const View result = result_->view();
  parallel_for(format.height, threads_, [&](std::int64_t y) {
    if (to_srgb_) return to_srgb_->convert(frame.row(y), format.width, result.row(y));
    format.type == Type::u8 ? apply_curve<std::uint8_t>(frame, y, result.row(y))
                            : apply_curve<std::uint16_t>(frame, y, result.row(y));
  });
  return result;
}

}  // namespace pixfuse::video
