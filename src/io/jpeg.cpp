// JPEG, through libjpeg-turbo.
#include <algorithm>
#include <array>
#include <cstdio>  // jpeglib.h needs it first
#include <span>

#include <jpeglib.h>

#include <jerror.h>  // which codes it declares depends on jpeglib.h

#include "core/fail.hpp"
#include "io/codec.hpp"
#include "io/error_trap.hpp"
#include "io/exif.hpp"

namespace pixfuse::io {
namespace {

constexpr int kQuality = 95;
/// Each scan costs a pass over the image, so a small file of many scans could take hours.
constexpr int kMaxScans = 500;
constexpr int kExifMarker = JPEG_APP0 + 1;
constexpr std::array<std::uint8_t, 6> kExifPrefix{'E', 'x', 'i', 'f', 0, 0};

ErrorTrap& trap_of(j_common_ptr state) { return *static_cast<ErrorTrap*>(state->client_data); }

[[noreturn]] void on_error(j_common_ptr state) {
  if (state->err->msg_code == JWRN_JPEG_EOF) trap_of(state).spring("the file is truncated");
  std::array<char, JMSG_LENGTH_MAX> message{};
  state->err->format_message(state, message.data());
  trap_of(state).spring(message.data());
}

/// Where data is missing or corrupt, libjpeg only warns, and makes pixels up. So warnings are
/// errors, apart from these, which healthy files from real cameras cause.
void on_message(j_common_ptr state, int level) {
  const int code = state->err->msg_code;
  const bool harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR ||
                        code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL;
  if (level < 0 && !harmless) on_error(state);
}

void limit_scans(j_common_ptr state) {
  if (reinterpret_cast<j_decompress_ptr>(state)->input_scan_number > kMaxScans) {
    trap_of(state).spring("the JPEG is over the limit of 500 scans", Category::limit);
  }
}

/// Owns libjpeg's state for one file, and sends its errors to a trap.
template <class State>
struct Session {
  Session(std::string_view context, std::FILE* file) : trap(context, file) {
    state.err = jpeg_std_error(&errors);
    state.client_data = &trap;
    errors.error_exit = on_error;
    errors.emit_message = on_message;
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { jpeg_destroy(reinterpret_cast<j_common_ptr>(&state)); }

  ErrorTrap trap;
  jpeg_error_mgr errors{};
  State state{};
};

void check_colours_and_orientation(const jpeg_decompress_struct& jpeg) {
  if (jpeg.out_color_space == JCS_CMYK) {
    fail(Category::unsupported, "CMYK images are not supported; convert the image to RGB first");
  }
  if (jpeg.out_color_space != JCS_RGB && jpeg.out_color_space != JCS_GRAYSCALE) {
    fail(Category::unsupported, "a JPEG of ", jpeg.num_components, " components is not supported");
  }
  for (const auto* marker = jpeg.marker_list; marker != nullptr; marker = marker->next) {
    const std::span data(marker->data, marker->data_length);
    if (data.size() > kExifPrefix.size() &&
        std::equal(kExifPrefix.begin(), kExifPrefix.end(), data.begin())) {
      check_upright(data.subspan(kExifPrefix.size()));
    }
  }
}

JSAMPROW samples_of(const ConstView& image, JDIMENSION y) {
  return reinterpret_cast<JSAMPROW>(const_cast<std::byte*>(image.row(y)));
}

Image decode_jpeg(Source& source, const ReadOptions& options) {
  jpeg_progress_mgr progress{};
  progress.progress_monitor = limit_scans;
  Session<jpeg_decompress_struct> session("cannot decode the JPEG", source.file());
  auto& jpeg = session.state;
  session.trap.run([&] {
    jpeg_create_decompress(&jpeg);
    jpeg.progress = &progress;
    jpeg_stdio_src(&jpeg, source.file());
    jpeg_save_markers(&jpeg, kExifMarker, 0xFFFF);
    jpeg_read_header(&jpeg, TRUE);
  });
  check_colours_and_orientation(jpeg);
  if (jpeg.data_precision > 8) {
    fail(Category::unsupported, jpeg.data_precision,
         "-bit JPEG is not supported; convert it to PNG");
  }
  const Format format{jpeg.image_width, jpeg.image_height, jpeg.num_components};
  check_header(format, options);

  Image image(format);
  const View view = image.view();
  session.trap.run([&] {
    jpeg_start_decompress(&jpeg);
    while (jpeg.output_scanline < jpeg.output_height) {
      JSAMPROW row = samples_of(view, jpeg.output_scanline);
      jpeg_read_scanlines(&jpeg, &row, 1);
    }
    jpeg_finish_decompress(&jpeg);
  });
  return image;
}

void encode_jpeg(const ConstView& image, const WriteOptions& /*options*/, Sink& sink) {
  check_picture(image, {"JPEG"});
  const Format& format = image.format();
  if (std::max(format.width, format.height) > JPEG_MAX_DIMENSION) {
    fail(Category::unsupported, "JPEG holds at most ", JPEG_MAX_DIMENSION, " pixels a side, not ",
         format.width, 'x', format.height, "; use .png");
  }
  Session<jpeg_compress_struct> session("cannot encode a JPEG", sink.file());
  auto& jpeg = session.state;
  session.trap.run([&] {
    jpeg_create_compress(&jpeg);
    jpeg_stdio_dest(&jpeg, sink.file());
    jpeg.image_width = static_cast<JDIMENSION>(format.width);
    jpeg.image_height = static_cast<JDIMENSION>(format.height);
    jpeg.input_components = format.channels;
    jpeg.in_color_space = format.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, kQuality, TRUE);
    jpeg_start_compress(&jpeg, TRUE);
    while (jpeg.next_scanline < jpeg.image_height) {
      JSAMPROW row = samples_of(image, jpeg.next_scanline);
      jpeg_write_scanlines(&jpeg, &row, 1);
    }
    jpeg_finish_compress(&jpeg);
  });
}

}  // namespace

Codec jpeg_codec() {
  return {"JPEG", {"\xFF\xD8\xFF"}, decode_jpeg, {{"jpg", encode_jpeg}, {"jpeg", encode_jpeg}}};
}

}  // namespace pixfuse::io
