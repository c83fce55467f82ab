// Asks V4L2 which cameras there are, and what they offer. The module does the capturing.
#include "video/cameras.hpp"

#include <fcntl.h>
#include <linux/videodev2.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <filesystem>
#include <system_error>
#include <tuple>

#include "core/fail.hpp"

namespace pixfuse {
namespace {

using Mode = CameraInfo::Mode;

constexpr std::string_view kDevicePrefix = "/dev/video";
constexpr int kMostDevices = 256;  ///< The kernel's own limit.

/// V4L2's and FFmpeg's names for the encodings that can be captured, the best first: those that
/// lose nothing, and cost no decoding.
constexpr std::array<std::pair<std::string_view, std::string_view>, 18> kEncodings{
    {{"RGB3", "rgb24"},
     {"BGR3", "bgr24"},
     {"YUYV", "yuyv422"},
     {"UYVY", "uyvy422"},
     {"422P", "yuv422p"},
     {"YU12", "yuv420p"},
     {"YV12", "yuv420p"},
     {"NV12", "nv12"},
     {"MJPG", "mjpeg"},
     {"JPEG", "mjpeg"},
     {"H264", "h264"},
     {"BA81", "bayer_bggr8"},
     {"GBRG", "bayer_gbrg8"},
     {"GRBG", "bayer_grbg8"},
     {"RGGB", "bayer_rggb8"},
     {"RGBP", "rgb565le"},
     {"Y16", "gray16le"},
     {"GREY", "gray"}}};

std::size_t rank_of(const Mode& mode) {
  return std::ranges::find(kEncodings, mode.encoding, [](auto pair) { return pair.first; }) -
         kEncodings.begin();
}

bool is_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == text.npos;
}

/// An open V4L2 device.
class Node {
 public:
  explicit Node(const std::string& path)
      : descriptor_(open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC)), error_(errno) {}
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node() {
    if (is_open()) close(descriptor_);
  }

  [[nodiscard]] bool is_open() const { return descriptor_ >= 0; }
  [[nodiscard]] bool is_absent() const { return !is_open() && error_ == ENOENT; }

  [[nodiscard]] std::string why_not_open() const {
    if (error_ == ENOENT) return "there is no such camera; `pixfuse devices` lists the cameras";
    if (error_ == EACCES) {
      return "this user may not use the camera; add the user to the group `video`, and log in "
             "again";
    }
    if (error_ == EBUSY) return "the camera is busy; close the program that is using it";
    return "the camera cannot be opened: " + std::generic_category().message(error_);
  }

  /// Empty for what captures no pictures, such as the second node that a USB camera has.
  [[nodiscard]] std::optional<std::string> camera_name() const {
    v4l2_capability about{};
    if (!ask(VIDIOC_QUERYCAP, about)) return std::nullopt;
    const bool own = (about.capabilities & V4L2_CAP_DEVICE_CAPS) != 0;
    if (((own ? about.device_caps : about.capabilities) & V4L2_CAP_VIDEO_CAPTURE) == 0) {
      return std::nullopt;
    }
    return std::string(std::begin(about.card), std::ranges::find(about.card, 0));
  }

  /// Where sizes or rates vary freely, the one in `wanted` is listed if it is allowed, or else the
  /// largest.
  [[nodiscard]] std::vector<Mode> modes(const Mode& wanted = {}) const {
    std::vector<Mode> modes;
    v4l2_fmtdesc format{};
    format.type = V4L2_BUF_TYPE_VIDEO_CAPTURE;
    for (; ask(VIDIOC_ENUM_FMT, format); ++format.index) {
      v4l2_frmsizeenum size{};
      size.pixel_format = format.pixelformat;
      for (; ask(VIDIOC_ENUM_FRAMESIZES, size); ++size.index) {
        add_rates(format.pixelformat, size_in(size, wanted), wanted.fps, modes);
      }
    }
    return modes;
  }

  /// The size that it is set to; 0 if it does not say.
  [[nodiscard]] Mode present_mode() const {
    v4l2_format format{};
    format.type = V4L2_BUF_TYPE_VIDEO_CAPTURE;
    if (!ask(VIDIOC_G_FMT, format)) return {};
    return {format.fmt.pix.width, format.fmt.pix.height, 0, {}};
  }

 private:
  template <class Query>
  bool ask(unsigned long request, Query& query) const {
    return ioctl(descriptor_, request, &query) == 0;
  }

  static v4l2_frmsize_discrete size_in(const v4l2_frmsizeenum& size, const Mode& wanted) {
    if (size.type == V4L2_FRMSIZE_TYPE_DISCRETE) return size.discrete;
    const auto allowed = [](std::int64_t side, std::int64_t least, std::int64_t most,
                            std::int64_t step) {
      return side >= least && side <= most && (side - least) % std::max<std::int64_t>(step, 1) == 0;
    };
    const v4l2_frmsize_stepwise& range = size.stepwise;
    if (allowed(wanted.width, range.min_width, range.max_width, range.step_width) &&
        allowed(wanted.height, range.min_height, range.max_height, range.step_height)) {
      return {static_cast<__u32>(wanted.width), static_cast<__u32>(wanted.height)};
    }
    return {range.max_width, range.max_height};
  }

  void add_rates(__u32 code, v4l2_frmsize_discrete size, double wanted,
                 std::vector<Mode>& modes) const {
    Mode mode{size.width, size.height, 0, {}};
    for (int shift = 0; shift < 32; shift += 8) {
      if (const auto c = static_cast<char>((code >> shift) & 0x7f); c > ' ') mode.encoding += c;
    }
    const auto rate = [](v4l2_fract time) {
      return time.numerator == 0 ? 0 : static_cast<double>(time.denominator) / time.numerator;
    };
    v4l2_frmivalenum interval{};
    interval.pixel_format = code;
    interval.width = size.width;
    interval.height = size.height;
    for (; ask(VIDIOC_ENUM_FRAMEINTERVALS, interval); ++interval.index) {
      mode.fps = rate(interval.discrete);  // which is also the shortest time of a range
      const bool ranges = interval.type != V4L2_FRMIVAL_TYPE_DISCRETE;
      if (ranges && wanted > 0 && wanted < mode.fps && wanted >= rate(interval.stepwise.max)) {
        mode.fps = wanted;
      }
      modes.push_back(mode);
    }
    if (interval.index == 0) modes.push_back(mode);
  }

  int descriptor_;
  int error_;
};

/// As in `640x480 at 30 or 15, 1280x720 at 10`.
std::string list_of(std::vector<Mode> modes) {
  const auto key = [](const Mode& mode) { return std::tuple(mode.width, mode.height, -mode.fps); };
  std::ranges::sort(modes, {}, key);
  std::string text;
  for (const Mode* last = nullptr; const Mode& mode : modes) {
    const bool new_size =
        last == nullptr || last->width != mode.width || last->height != mode.height;
    if (new_size) text += concat(last == nullptr ? "" : ", ", mode.width, 'x', mode.height);
    if (mode.fps > 0 && (new_size || last->fps != mode.fps)) {
      text += concat(new_size ? " at " : " or ", std::round(mode.fps * 100) / 100);
    }
    last = &mode;
  }
  return text;
}

}  // namespace

std::optional<std::string> video::camera_path(const std::string& source) {
  if (is_number(source)) return concat(kDevicePrefix, source);
  std::error_code error;
  const bool is_camera = source.starts_with(kDevicePrefix) || source.starts_with("/dev/v4l/") ||
                         std::filesystem::is_character_file(source, error);
  return is_camera ? std::optional(source) : std::nullopt;
}

void video::choose_mode(const VideoReadOptions& options, DecodeRequest& request) {
  const Node node(request.name);
  if (!node.is_open()) fail(Category::device, node.why_not_open());
  if (!node.camera_name()) {
    fail(Category::device, "it is not a camera; `pixfuse devices` lists the cameras");
  }
  const bool sized = options.width != 0 || options.height != 0;
  Mode wanted = sized ? Mode{options.width, options.height, 0, {}} : node.present_mode();
  wanted.fps = options.fps;
  std::tie(request.width, request.height, request.fps) =
      std::tie(options.width, options.height, options.fps);

  std::vector<Mode> offered = node.modes(wanted);
  std::erase_if(offered, [](const Mode& mode) { return rank_of(mode) == kEncodings.size(); });
  if (offered.empty()) return;  // some drivers list nothing, and still work

  const auto has_size = [&](const Mode& mode) {
    return mode.width == wanted.width && mode.height == wanted.height;
  };
  std::vector<Mode> suited = offered;
  std::erase_if(suited, [&](const Mode& mode) {
    const bool has_rate =
        wanted.fps == 0 || mode.fps == 0 || std::abs(mode.fps / wanted.fps - 1) < 0.01;
    return !has_rate || (sized && !has_size(mode));
  });
  if (suited.empty()) {
    fail(Category::unsupported, "the camera has no mode",
         sized ? concat(" of ", wanted.width, 'x', wanted.height) : "",
         wanted.fps == 0 ? "" : concat(" at ", wanted.fps, " frames a second"), "; it offers ",
         list_of(offered));
  }
  // A large size is often smooth only when it is compressed. Up to 30, the rate counts for more.
  const Mode best = std::ranges::min(suited, {}, [&](const Mode& mode) {
    return std::tuple(!has_size(mode), -std::round(std::min(mode.fps, 30.0)), rank_of(mode),
                      -mode.width * mode.height, -mode.fps);
  });
  request.width = best.width;
  request.height = best.height;
  if (best.fps > 0) request.fps = best.fps;
  request.encoding = kEncodings[rank_of(best)].second;
}

std::vector<CameraInfo> cameras() {
  std::vector<CameraInfo> found;
  for (int number = 0; number < kMostDevices; ++number) {
    const std::string path = concat(kDevicePrefix, number);
    const Node node(path);
    if (node.is_absent()) continue;
    if (!node.is_open()) {
      found.push_back({path, false, node.why_not_open(), {}});
    } else if (const std::optional<std::string> name = node.camera_name()) {
      found.push_back({path, true, *name, node.modes()});
    }
  }
  return found;
}

}  // namespace pixfuse
