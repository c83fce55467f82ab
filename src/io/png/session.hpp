// libpng's state for one file, with its errors turned into exceptions.
#pragma once

#include <png.h>

#include <cstdlib>
#include <cstring>

#include "core/out_of_memory.hpp"
#include "io/error_trap.hpp"

namespace pixfuse::io {

struct PngSession {
  enum class Mode { read, write };

  PngSession(Mode mode, std::FILE* file)
      : mode(mode),
        trap(mode == Mode::read ? "cannot decode the PNG" : "cannot encode a PNG", file),
        png((mode == Mode::read ? png_create_read_struct_2 : png_create_write_struct_2)(
            PNG_LIBPNG_VER_STRING, &trap, on_error, on_warning, this, allocate, nullptr)),
        info(png_create_info_struct(png)) {
    if (info == nullptr) {
      release();
      fail_out_of_memory();
    }
    png_init_io(png, file);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // ours apply instead
    png_set_benign_errors(png, 1);  // a sloppy ancillary chunk must not stop a file
  }
  PngSession(const PngSession&) = delete;
  PngSession& operator=(const PngSession&) = delete;
  ~PngSession() { release(); }

  /// As `ErrorTrap::run`. Without memory for an ancillary chunk, libpng would only leave it out.
  template <class Calls>
  void run(Calls calls) {
    try {
      trap.run(calls);
    } catch (const Error&) {
      if (!lacked_memory) throw;
    }
    if (lacked_memory) fail_out_of_memory();
  }

  static png_voidp allocate(png_structp png, png_alloc_size_t bytes) {
    void* block = std::malloc(bytes);
    if (block == nullptr) static_cast<PngSession*>(png_get_mem_ptr(png))->lacked_memory = true;
    return block;
  }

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
  bool lacked_memory = false;
  ErrorTrap trap;
  png_structp png;
  png_infop info;
};

}  // namespace pixfuse::io
