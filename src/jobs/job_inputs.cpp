#include "jobs/job_inputs.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <span>
#include <string_view>

#include "pixfuse/io.hpp"

namespace pixfuse::jobs {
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

/// Where the options of two outputs disagree, the earlier kind wins.
enum class Kinds { images, clips, both };

Kinds kinds_that_suit(const Job& job) {
  if (!job.format.empty()) {
    return is_video_extension(extension_of("a." + job.format)) ? Kinds::clips : Kinds::images;
  }
  if (is_video_extension(extension_of(job.output))) return Kinds::images;
  if (job.frames) return Kinds::clips;
  if (job.save.empty()) return Kinds::both;
  try {
    static_cast<void>(WriteOptions::parse(job.save));
    return Kinds::images;
  } catch (const Error&) {
    return Kinds::clips;
  }
}

InputList list_with_folders(const Job& job, const std::vector<std::string>& paths,
                            std::span<const Job> images) {
  Kinds suited = images.empty() ? kinds_that_suit(job) : Kinds::both;
  std::vector<std::filesystem::path> outputs;
  for (const Job& image : images) {
    suited = std::min(suited, kinds_that_suit(image));
    outputs.emplace_back(image.output);
  }
  const auto list = [&](Kinds kinds) {
    const auto wanted = [kinds](const std::filesystem::path& path) {
      return (kinds != Kinds::clips && seems_an_image(path)) ||
             (kinds != Kinds::images && seems_a_clip(path));
    };
    return list_inputs(paths, {wanted, outputs});
  };
  InputList inputs = list(suited);
  if (inputs.files.empty() && suited != Kinds::both) inputs = list(Kinds::both);
  return inputs;
}

}  // namespace

bool seems_a_clip(const std::string& path) {
  constexpr std::string_view kDescriptors = "/dev/fd/";  // how a shell names `<(command)`
  if (path == kStandardStream || path == "/dev/stdin") return carries_video(STDIN_FILENO);
  if (path.starts_with(kDescriptors)) {
    int descriptor = -1;
    std::from_chars(path.data() + kDescriptors.size(), path.data() + path.size(), descriptor);
    return carries_video(descriptor);
  }
  if (is_named_like_an_image(path)) return false;
  return std::ranges::count(kClipExtensions, extension_of(path)) > 0 ||
         type_of(path).kind == FileType::Kind::video;
}

InputList list_job_inputs(const Job& job, const std::vector<std::string>& paths,
                          std::span<const Job> images) {
  InputList inputs;
  if (job.outputs.empty()) {
    inputs = list_with_folders(job, paths, images);
  } else {
    for (const std::string& path : paths) inputs.files.push_back(Input::named(path));
  }
  inputs.from_folder_or_list = inputs.from_folder_or_list || job.from_list;
  for (Input& input : inputs.files) input.is_clip = seems_a_clip(input.path);
  return inputs;
}

}  // namespace pixfuse::jobs
