// Stands in for the kernel's V4L2 driver under LD_PRELOAD, so that the real capture code runs with
// no camera. /dev/video0 is a camera and /dev/video1 its metadata node; no other exists.
//
// FAKE_CAMERA is `working`, `busy`, `forbidden`, `unplugged` or `stalled` (both after five frames),
// or `absent`. A YUYV frame is flat, with luma 16 + its number. A Motion JPEG frame is the file
// that FAKE_CAMERA_JPEG names.
#undef _FORTIFY_SOURCE
#include <linux/videodev2.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <string_view>

namespace {

struct Mode {
  __u32 encoding, width, height;
  std::array<__u32, 2> rates;
};

constexpr std::array<__u32, 2> kEncodings{V4L2_PIX_FMT_YUYV, V4L2_PIX_FMT_MJPEG};
constexpr std::array<Mode, 3> kModes{{{V4L2_PIX_FMT_YUYV, 64, 48, {30, 15}},
                                      {V4L2_PIX_FMT_YUYV, 128, 96, {5, 0}},
                                      {V4L2_PIX_FMT_MJPEG, 128, 96, {30, 0}}}};
constexpr __u32 kBuffers = 32;
constexpr __u32 kBufferBytes = 1 << 16;
constexpr int kWorkingFolder = -100;  // AT_FDCWD, whose header also declares `open`

std::array<ino_t, 2> nodes{};
Mode mode = kModes[0];
__u32 rate = 30;
__u32 sequence = 0;
std::int64_t start = 0;

bool is(std::string_view state) { return state == std::getenv("FAKE_CAMERA"); }

int refuse(int error) {
  errno = error;
  return -1;
}

std::int64_t microseconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1'000'000 + now.tv_nsec / 1000;
}

ino_t inode_of(int descriptor) {
  struct stat status {};
  return fstat(descriptor, &status) == 0 ? status.st_ino : -1;
}

const Mode* find_mode(__u32 encoding, __u32 width, __u32 height) {
  for (const Mode& each : kModes) {
    if (each.encoding == encoding && each.width == width && each.height == height) return &each;
  }
  return nullptr;
}

int list_size(v4l2_frmsizeenum& size) {
  __u32 index = 0;
  for (const Mode& each : kModes) {
    if (each.encoding != size.pixel_format || index++ != size.index) continue;
    size.type = V4L2_FRMSIZE_TYPE_DISCRETE;
    size.discrete = {each.width, each.height};
    return 0;
  }
  return refuse(EINVAL);
}

int list_rate(v4l2_frmivalenum& interval) {
  const Mode* found = find_mode(interval.pixel_format, interval.width, interval.height);
  if (!found || interval.index >= 2 || found->rates[interval.index] == 0) return refuse(EINVAL);
  interval.type = V4L2_FRMIVAL_TYPE_DISCRETE;
  interval.discrete = {1, found->rates[interval.index]};
  return 0;
}

int give_frame(int descriptor, v4l2_buffer& buffer) {
  if (sequence == 5 && is("unplugged")) return refuse(ENODEV);
  const std::int64_t due = start + std::int64_t{sequence} * 1'000'000 / rate;
  if (microseconds() < due || (sequence == 5 && is("stalled"))) return refuse(EAGAIN);
  static std::array<unsigned char, kBufferBytes> bytes;
  if (mode.encoding == V4L2_PIX_FMT_MJPEG) {
    std::FILE* jpeg = std::fopen(std::getenv("FAKE_CAMERA_JPEG"), "rb");
    buffer.bytesused = std::fread(bytes.data(), 1, bytes.size(), jpeg);
    std::fclose(jpeg);
  } else {
    buffer.bytesused = 2 * mode.width * mode.height;
    for (__u32 i = 0; i < buffer.bytesused; ++i) bytes[i] = i % 2 == 0 ? 16 + sequence % 220 : 128;
  }
  buffer.index = sequence++ % kBuffers;
  buffer.timestamp = {due / 1'000'000, due % 1'000'000};
  return pwrite(descriptor, bytes.data(), buffer.bytesused, buffer.index * kBufferBytes) < 0 ? -1
                                                                                             : 0;
}

template <class T>
T& as(void* argument) {
  return *static_cast<T*>(argument);
}

int answer(int descriptor, __u32 request, void* argument) {
  switch (request) {
    case VIDIOC_QUERYCAP: {
      auto& about = as<v4l2_capability>(argument) = {};
      std::strcpy(reinterpret_cast<char*>(about.card), "Fake Camera");
      about.capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING | V4L2_CAP_DEVICE_CAPS;
      about.device_caps =
          inode_of(descriptor) == nodes[0] ? V4L2_CAP_VIDEO_CAPTURE : V4L2_CAP_META_CAPTURE;
      return 0;
    }
    case VIDIOC_ENUM_FMT: {
      auto& format = as<v4l2_fmtdesc>(argument);
      if (format.index >= kEncodings.size()) return refuse(EINVAL);
      format.pixelformat = kEncodings[format.index];
      return 0;
    }
    case VIDIOC_ENUM_FRAMESIZES: return list_size(as<v4l2_frmsizeenum>(argument));
    case VIDIOC_ENUM_FRAMEINTERVALS: return list_rate(as<v4l2_frmivalenum>(argument));
    case VIDIOC_S_FMT: {
      if (is("busy")) return refuse(EBUSY);
      // Like a real driver, it keeps another mode rather than refuse one.
      const v4l2_pix_format& wanted = as<v4l2_format>(argument).fmt.pix;
      if (const Mode* found = find_mode(wanted.pixelformat, wanted.width, wanted.height))
        mode = *found;
      rate = mode.rates[0];
      [[fallthrough]];
    }
    case VIDIOC_G_FMT: {
      v4l2_pix_format& format = as<v4l2_format>(argument).fmt.pix = {};
      format.width = mode.width;
      format.height = mode.height;
      format.pixelformat = mode.encoding;
      format.field = V4L2_FIELD_NONE;
      return 0;
    }
    case VIDIOC_S_PARM: {
      const v4l2_fract time = as<v4l2_streamparm>(argument).parm.capture.timeperframe;
      if (time.denominator == mode.rates[1] * time.numerator) rate = mode.rates[1];
      [[fallthrough]];
    }
    case VIDIOC_G_PARM:
      as<v4l2_streamparm>(argument).parm.capture.capability = V4L2_CAP_TIMEPERFRAME;
      as<v4l2_streamparm>(argument).parm.capture.timeperframe = {1, rate};
      return 0;
    case VIDIOC_G_INPUT: return as<int>(argument) = 0;
    case VIDIOC_REQBUFS: as<v4l2_requestbuffers>(argument).count = kBuffers; return 0;
    case VIDIOC_QUERYBUF:
      as<v4l2_buffer>(argument).length = kBufferBytes;
      as<v4l2_buffer>(argument).m.offset = as<v4l2_buffer>(argument).index * kBufferBytes;
      return 0;
    case VIDIOC_STREAMON: start = microseconds(); return 0;
    case VIDIOC_DQBUF: return give_frame(descriptor, as<v4l2_buffer>(argument));
    case VIDIOC_ENUMINPUT:
    case VIDIOC_QBUF:
    case VIDIOC_STREAMOFF: return 0;
    default: return refuse(ENOTTY);
  }
}

}  // namespace

extern "C" int open(const char* path, int flags, mode_t permissions) {
  const std::string_view name = path;
  if (!name.starts_with("/dev/video")) {
    return static_cast<int>(syscall(SYS_openat, kWorkingFolder, path, flags, permissions));
  }
  if (is("absent") || (name != "/dev/video0" && name != "/dev/video1")) return refuse(ENOENT);
  if (is("forbidden")) return refuse(EACCES);
  const int descriptor = memfd_create("camera", MFD_CLOEXEC);
  nodes[name.back() - '0'] = inode_of(descriptor);
  return ftruncate(descriptor, off_t{kBuffers} * kBufferBytes) == 0 ? descriptor : -1;
}

extern "C" int open64(const char* path, int flags, mode_t permissions) {
  return open(path, flags, permissions);
}

extern "C" int ioctl(int descriptor, unsigned long request, void* argument) {
  const ino_t inode = inode_of(descriptor);
  if (inode == nodes[0] || inode == nodes[1]) {
    return answer(descriptor, static_cast<__u32>(request), argument);
  }
  return static_cast<int>(syscall(SYS_ioctl, descriptor, request, argument));
}
