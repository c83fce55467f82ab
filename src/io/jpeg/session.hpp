// libjpeg-turbo's state for one file, with its errors turned into exceptions.
#pragma once

#include <array>
#include <cstdio>  // jpeglib.h needs it first

#include <jpeglib.h>

#include <jerror.h>  // which codes it declares depends on jpeglib.h

#include "io/error_trap.hpp"

namespace pixfuse::io {

template <class State>
struct JpegSession {
  JpegSession(std::string_view context, std::FILE* file) : trap(context, file) {
    state.err = jpeg_std_error(&errors);
    state.client_data = &trap;
    errors.error_exit = on_error;
    errors.emit_message = on_message;
  }
  JpegSession(const JpegSession&) = delete;
  JpegSession& operator=(const JpegSession&) = delete;
  ~JpegSession() { jpeg_destroy(reinterpret_cast<j_common_ptr>(&state)); }

  [[noreturn]] static void on_error(j_common_ptr state) {
    auto& trap = *static_cast<ErrorTrap*>(state->client_data);
    const int code = state->err->msg_code;
    if (code == JWRN_JPEG_EOF) trap.spring("the file is truncated");
    if (code == JERR_OUT_OF_MEMORY)
      trap.spring("out of memory for a JPEG", Category::limit, Error::Code::out_of_memory);
    if (code == JERR_BAD_PRECISION || code == JERR_SOF_UNSUPPORTED) {
      trap.spring("12-bit and lossless JPEG are not supported; convert it to PNG",
                  Category::unsupported);
    }
    std::array<char, JMSG_LENGTH_MAX> message{};
    state->err->format_message(state, message.data());
    trap.spring(message.data());
  }

  /// Where data is missing or corrupt, libjpeg only warns, and makes pixels up. So warnings are
  /// errors, apart from these, which healthy files from real cameras cause.
  static void on_message(j_common_ptr state, int level) {
    const int code = state->err->msg_code;
    const bool harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR ||
                          code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL ||
                          code == JWRN_BOGUS_ICC;
    if (level < 0 && !harmless) on_error(state);
  }

  ErrorTrap trap;
  jpeg_error_mgr errors{};
  State state{};
};

}  // namespace pixfuse::io
