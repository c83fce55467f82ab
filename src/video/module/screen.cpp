#include <SDL.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <string_view>

#include "core/fail.hpp"
#include "video/module/parts.hpp"

namespace pixfuse::video {
namespace {

[[noreturn]] void fail_to_show() {
  fail(Category::device, "the window has failed: ", SDL_GetError());
}

bool is_set(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != 0;
}

/// Holds SDL's video subsystem, which counts its users.
class Display {
 public:
  Display() {
    SDL_SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");  // Ctrl-C is the program's business
    const bool chosen = is_set("SDL_VIDEODRIVER");
    const bool named = chosen || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY");
    if (!named || SDL_InitSubSystem(SDL_INIT_VIDEO) != 0) fail_without_display();
    const std::string_view driver = SDL_GetCurrentVideoDriver();
    // If the display does not answer, SDL falls back on drivers that show nothing.
    const bool blind = driver == "offscreen" || driver == "dummy" || driver == "evdev";
    if (blind && !chosen) {
      SDL_QuitSubSystem(SDL_INIT_VIDEO);
      fail_without_display();
    }
    // X11 takes pixels through shared memory, which beats OpenGL that is emulated or remote.
    if (driver == "x11") SDL_SetHint(SDL_HINT_FRAMEBUFFER_ACCELERATION, "0");
  }
  Display(const Display&) = delete;
  Display& operator=(const Display&) = delete;
  ~Display() { SDL_QuitSubSystem(SDL_INIT_VIDEO); }

 private:
  [[noreturn]] static void fail_without_display() {
    fail(Category::device, "there is no display for a window; set DISPLAY or WAYLAND_DISPLAY ",
         "(ssh -X does), or do without one, as `pixfuse live --no-window` does");
  }
};

/// The largest of this shape within the bounds, centred.
SDL_Rect fitted(double width, double height, int bounds_width, int bounds_height) {
  const double scale = std::min(bounds_width / width, bounds_height / height);
  const int w = std::max(1, static_cast<int>(SDL_lround(width * scale)));
  const int h = std::max(1, static_cast<int>(SDL_lround(height * scale)));
  return {(bounds_width - w) / 2, (bounds_height - h) / 2, w, h};
}

class SdlScreen final : public Screen {
 public:
  SdlScreen(const std::string& title, int width, int height) {
    SDL_Rect size{0, 0, width, height};
    SDL_Rect room{};
    if (SDL_GetDisplayUsableBounds(0, &room) == 0 && (width > room.w || height > room.h)) {
      size = fitted(width, height, room.w, room.h);
    }
    window_.reset(SDL_CreateWindow(title.c_str(), SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED,
                                   size.w, size.h, SDL_WINDOW_RESIZABLE));
    if (!window_) fail_to_show();
    SDL_StopTextInput();  // so that no input method takes the keys
  }

  [[nodiscard]] std::array<int, 2> size() const override {
    std::array<int, 2> size{};
    SDL_GetWindowSize(window_.get(), &size[0], &size[1]);
    return size;
  }

  void show(const Picture& picture) override {
    const Surface source(SDL_CreateRGBSurfaceWithFormatFrom(
        picture.planes[0], static_cast<int>(picture.format.width),
        static_cast<int>(picture.format.height), 24, static_cast<int>(picture.pitches[0]),
        SDL_PIXELFORMAT_RGB24));
    SDL_Surface* target = SDL_GetWindowSurface(window_.get());
    if (!source || target == nullptr) fail_to_show();
    SDL_Rect place = fitted(source->w, source->h, target->w, target->h);
    if (place.w != target->w || place.h != target->h) SDL_FillRect(target, nullptr, 0);
    if (SDL_BlitScaled(source.get(), nullptr, target, &place) != 0) fail_to_show();
    // It fails if the window has just changed its size, which the next frame makes good.
    SDL_UpdateWindowSurface(window_.get());
  }

  std::optional<char> key() override {
    for (SDL_Event event; SDL_PollEvent(&event) != 0;) {
      if (event.type == SDL_QUIT) return SDLK_ESCAPE;
      if (event.type == SDL_WINDOWEVENT && event.window.event == SDL_WINDOWEVENT_EXPOSED) {
        SDL_UpdateWindowSurface(window_.get());
      }
      if (event.type == SDL_KEYDOWN && event.key.repeat == 0) {
        const SDL_Keycode code = event.key.keysym.sym;
        if (code > 0 && code < 128) return static_cast<char>(code);
      }
    }
    return std::nullopt;
  }

 private:
  struct Close {
    void operator()(SDL_Window* window) const { SDL_DestroyWindow(window); }
    void operator()(SDL_Surface* surface) const { SDL_FreeSurface(surface); }
  };
  using Surface = std::unique_ptr<SDL_Surface, Close>;

  Display display_;
  std::unique_ptr<SDL_Window, Close> window_;
};

}  // namespace

std::unique_ptr<Screen> make_screen(const std::string& title, int width, int height) {
  return std::make_unique<SdlScreen>(title, width, height);
}

}  // namespace pixfuse::video
