#include "focus/rig.hpp"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "focus/axis.hpp"
#include "interrupt.hpp"
#include "status.hpp"

namespace pixfuse::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPositionMark = "{z}";
constexpr std::string_view kFileMark = "{file}";

void check(const RigArguments& arguments) {
  if (arguments.grab.empty() && arguments.camera.empty())
    refuse("there is no source of frames; give --grab COMMAND or --camera SOURCE");
  if (arguments.settle < 0) refuse("--settle takes seconds, from 0 up");
  if (arguments.timeout <= 0) refuse("--timeout takes seconds, more than 0");
  const auto plain = [](unsigned char c) { return std::isalnum(c) != 0; };
  if (arguments.format.empty() || !std::ranges::all_of(arguments.format, plain))
    refuse("--format takes an extension with no dot, such as png, not '" + arguments.format + "'");
}

fs::path make_folder() {
  std::string name = fs::temp_directory_path() / "pixfuse-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw Error(Category::file, "cannot make the folder " + name + ": " + std::strerror(errno) +
                                    "; set TMPDIR to one that can be written");
  }
  return name;
}

}  // namespace

std::string position_text(double position) {
  char text[400];
  return {text, std::to_chars(text, std::end(text), position + 0.0, std::chars_format::fixed).ptr};
}

Rig::Rig(const RigArguments& arguments, ReadOptions picks, const Options& limits)
    : arguments_(arguments),
      reading_(std::move(picks)),
      move_(split_words("--move", arguments.move)) {
  reading_.max_pixels = limits.max_pixels;
  reading_.max_memory = limits.max_memory;
  check(arguments);
  if (!mentions(move_, kPositionMark))
    refuse("--move has no {z}; put that where the position belongs, as in './stage {z}'");
  if (arguments.camera.empty()) {
    grab_ = split_words("--grab", arguments.grab);
    folder_ = make_folder();
  } else {
    VideoReadOptions options = arguments.mode;
    options.max_pixels = limits.max_pixels;
    options.max_memory = limits.max_memory;
    options.timeout = arguments.timeout;
    camera_ = VideoReader::live(arguments.camera, options);
  }
}

Rig::~Rig() {
  std::error_code ignored;
  if (!folder_.empty()) fs::remove_all(folder_, ignored);
}

void Rig::move_to(double position) {
  throw_if_interrupted();
  target_ = position;
  run_program(substituted(move_, kPositionMark, position_text(position)), arguments_.timeout);
  position_ = std::exchange(target_, std::nullopt);
}

Image Rig::grab() {
  sleep_for(arguments_.settle);
  return camera_ ? grab_from_camera() : grab_by_command();
}

std::string Rig::whereabouts() const {
  std::string text = position_ ? "the stage's last position was " + position_text(*position_)
                               : "no move has ended";
  if (target_) text += ", and it was being sent to " + position_text(*target_);
  return text;
}

Image Rig::grab_from_camera() {
  Image frame(camera_->format());
  camera_->pause();
  // The first frame to arrive from now on was exposed, at least in part, before now.
  for (int i = 0; i < 2; ++i) {
    constexpr double kPoll = 0.1;
    for (double waited = kPoll; !camera_->wait(kPoll); waited += kPoll) {
      throw_if_interrupted();
      if (waited < arguments_.timeout) continue;
      throw Error(Category::device, "the camera timed out after " + short_text(arguments_.timeout) +
                                        " s (--timeout allows more)");
    }
    if (!camera_->read(frame)) throw Error(Category::device, "the camera gives no more frames");
  }
  return frame;
}

/// Each frame has a new name, so that a command which writes nothing cannot leave an old one.
Image Rig::grab_by_command() {
  const fs::path file = folder_ / ("frame-" + std::to_string(frames_++) + '.' + arguments_.format);
  const bool named = mentions(grab_, kFileMark);
  const Words words = substituted(substituted(grab_, kPositionMark, position_text(*position_)),
                                  kFileMark, file.string());
  run_program(words, arguments_.timeout, named ? "" : file);
  std::error_code error;
  if (fs::file_size(file, error) == 0 || error) {
    throw Error(Category::device,
                words.front() + (named ? " wrote no image to " + file.string()
                                       : " printed no image (--grab has no {file} to write to)"));
  }
  Reader reader(file, reading_);
  if (reader.pages() > 1) {
    throw Error(Category::device, words.front() + " wrote " + std::to_string(reader.pages()) +
                                      " pages, where one frame is needed; pick it with --series, "
                                      "--channel, --plane or --time");
  }
  Image frame = reader.read().image;
  fs::remove(file, error);
  return frame;
}

}  // namespace pixfuse::cli
