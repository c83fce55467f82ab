#include <optional>

#include "core/fail.hpp"
#include "core/fork.hpp"
#include "pixfuse/video.hpp"
#include "video/adapter.hpp"
#include "video/module.hpp"

namespace pixfuse {

struct VideoWindow::State : OwnedByProcess<State> {
  /// Throws in a forked child, which must not speak on its parent's connection to the display.
  [[nodiscard]] video::Screen& own_screen() const {
    check_process("window");
    return *screen;
  }

  std::unique_ptr<video::Screen> screen;
  std::optional<video::Adapter> to_rgb;
};

VideoWindow::VideoWindow(const std::string& title, int width, int height)
    : state_(std::make_unique<State>()) {
  if (width < 1 || height < 1) fail(Category::argument, "a window is at least 1x1");
  state_->screen = video::load_module("a window").screen(title, width, height);
}

VideoWindow::VideoWindow(VideoWindow&& other) noexcept = default;
VideoWindow& VideoWindow::operator=(VideoWindow&& other) noexcept = default;
VideoWindow::~VideoWindow() = default;

int VideoWindow::width() const { return state_->own_screen().size()[0]; }
int VideoWindow::height() const { return state_->own_screen().size()[1]; }
std::optional<char> VideoWindow::key() { return state_->own_screen().key(); }

void VideoWindow::show(const ConstView& image) {
  if (image.frames() != 1) fail(Category::argument, "a window shows one frame at a time");
  std::optional<video::Adapter>& to_rgb = state_->to_rgb;
  if (!to_rgb || to_rgb->input() != image.format()) to_rgb.emplace(image.format(), 3, Type::u8, 0);
  const ConstView rgb = (*to_rgb)(image);
  state_->own_screen().show({.format = video::PictureFormat::packed(rgb.format()),
                             .planes = {const_cast<std::byte*>(rgb.data())},
                             .pitches = {rgb.pitch()}});
}

}  // namespace pixfuse
