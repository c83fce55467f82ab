// libpng's state for one file, with its errors turned into exceptions.
#pragma once

#include <png.h>

#include <cstring>
#include <new>

#include "io/error_trap.hpp"

namespace pixfuse::io {

struct PngSession {
  enum class Mode { read, write };

  PngSession(Mode mode, std::FILE* file)
      : mode(mode),
        trap(mode == Mode::read ? "cannot decode the PNG" : "cannot encode a PNG", file),
        png((mode == Mode::read ? png_create_read_struct : png_create_write_struct)(
            PNG_LIBPNG_VER_STRING, &trap, on_error, on_warning)),
        info(png_create_info_struct(png)) {
    if (info == nullptr) {
      release();
      throw std::bad_alloc();
    }
    png_init_io(png, file);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // ours apply instead
    // A profile is only carried along, so a sloppy one must neither stop a file nor be lost.
    png_set_benign_errors(png, 1);
    png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
  }
  PngSession(const PngSession&) = delete;
  PngSession& operator=(const PngSession&) = delete;
  ~PngSession() { release(); }

  void release() {
    if (mode == Mode::read) return png_destroy_read_struct(&png, &info, nullptr);
    png_destroy_write_struct(&png, &info);
  }

  [[noreturn]] static void on_error(png_structp png, png_const_charp message) {
    const bool ran_out = std::strcmp(message, "Read Error") == 0;
    static_cast<ErrorTrap*>(png_get_error_ptr(png))
        ->spring(ran_out ? "the file is truncated" : message);
  }

  /// Most are about ancillary chunks. But only a warning says what is wrong with a header.
  static void on_warning(png_structp png, png_const_charp message) {
    if (std::strstr(message, " in IHDR") != nullptr) on_error(png, message);
  }

  Mode mode;
  ErrorTrap trap;
  png_structp png;
  png_infop info;
};

}  // namespace pixfuse::io
