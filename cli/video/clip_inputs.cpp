#include "video/clip_inputs.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

#include "pixfuse/io.hpp"
#include "video/video_options.hpp"

namespace pixfuse::cli {
namespace {

/// `.ts` is left to its content, since it is also source code.
constexpr std::array<std::string_view, 16> kClipExtensions{
    "3gp", "avi", "flv",  "h264", "hevc", "m2ts", "m4v", "mkv",
    "mov", "mp4", "mpeg", "mpg",  "mts",  "webm", "wmv", "y4m"};

/// What lies ready in a file, socket or pipe, which stays there. Waits until there is something.
std::size_t peek(int descriptor, std::span<std::byte> into) {
  ssize_t count = pread(descriptor, into.data(), into.size(), 0);
  if (count < 0) count = recv(descriptor, into.data(), into.size(), MSG_PEEK);
  if (std::array<int, 2> copy{}; count < 0 && pipe2(copy.data(), O_CLOEXEC) == 0) {
    count = tee(descriptor, copy[1], into.size(), 0);
    if (count > 0) count = ::read(copy[0], into.data(), into.size());
    for (const int end : copy) close(end);
  }
  return std::max<ssize_t>(count, 0);
}

bool carries_video(int descriptor) {
  constexpr std::size_t kSignatureBytes = 16;
  std::array<std::byte, kProbeBytes> start{};
  std::size_t count = peek(descriptor, start);
  // A writer may send its first bytes in pieces. With no event named, only its end wakes `poll`.
  pollfd writer{descriptor, 0, 0};
  for (int tries = 0; count > 0 && count < kSignatureBytes && tries < 100; ++tries) {
    const bool ended = poll(&writer, 1, 10) != 0;
    count = peek(descriptor, start);
    if (ended) break;
  }
  return probe(std::span(start).first(count)).kind == FileType::Kind::video;
}

enum class Kinds { images, clips, both };

Kinds kinds_that_suit(const RunRequest& request) {
  if (!request.format.empty()) {
    return is_video_extension(extension_of("a." + request.format)) ? Kinds::clips : Kinds::images;
  }
  if (is_video_extension(extension_of(request.output))) return Kinds::images;
  if (request.frames) return Kinds::clips;
  if (request.save.empty()) return Kinds::both;
  try {
    static_cast<void>(WriteOptions::parse(request.save));
    return Kinds::images;
  } catch (const Error&) {
    return Kinds::clips;
  }
}

}  // namespace

bool seems_a_clip(const std::string& path) {
  constexpr std::string_view kDescriptors = "/dev/fd/";  // how a shell names `<(command)`
  if (path == kStandardStream || path == "/dev/stdin") return carries_video(STDIN_FILENO);
  if (path.starts_with(kDescriptors)) {
    return carries_video(whole_number(path.substr(kDescriptors.size()), 0).value_or(-1));
  }
  if (is_named_like_an_image(path)) return false;
  return std::ranges::count(kClipExtensions, extension_of(path)) > 0 ||
         type_of(path).kind == FileType::Kind::video;
}

InputList list_images_and_clips(const RunRequest& request) {
  const auto list = [&](Kinds kinds) {
    const auto wanted = [kinds](const std::filesystem::path& path) {
      return (kinds != Kinds::clips && seems_an_image(path)) ||
             (kinds != Kinds::images && seems_a_clip(path));
    };
    return list_inputs(request.inputs, {wanted, request.output});
  };
  const Kinds kinds = kinds_that_suit(request);
  InputList inputs = list(kinds);
  // A list of names may be a pipe, which cannot be read again.
  if (inputs.files.empty() && kinds != Kinds::both && request.inputs.lists.empty()) {
    inputs = list(Kinds::both);
  }
  for (Input& input : inputs.files) input.is_clip = seems_a_clip(input.path);
  return inputs;
}

}  // namespace pixfuse::cli
