#include "focus/outputs.hpp"

#include <span>

#include "safe_text.hpp"

namespace pixfuse::cli {
namespace {

bool names_jpeg(const std::string& path) {
  const std::string extension = extension_of(path);
  return extension == "jpg" || extension == "jpeg";
}

void write_text(const std::string& path, std::string_view text) {
  write_bytes(path, std::as_bytes(std::span(text)));
}

}  // namespace

void check_plot_path(const std::string& path) {
  if (extension_of(path) != "svg") refuse("--plot writes SVG; end the name '" + path + "' in .svg");
}

void write_plot(const std::string& path, const Curve& curve) { write_text(path, svg_plot(curve)); }

void write_image(const std::string& path, const ConstView& image, const Metadata& metadata) {
  const WriteOptions options{.lossless = extension_of(path) == "webp"};
  for (const std::string& note : write(path, image, options, metadata))
    complain(printable(path) + ": " + note);
}

void write_frame(const std::string& path, const FrameOrigin& origin, const ReadOptions& options) {
  if (names_jpeg(path)) {
    const PhotoFile& file = origin.part->file;
    if (!origin.part->video && file.open(options).format_name() == "JPEG")
      return write_text(path, file.bytes());
    complain(printable(path) + ": JPEG changes the pixels; .png and .tif keep them");
  }
  const Page page = read_again(origin, options);
  write_image(path, page.image, page.metadata);
}

}  // namespace pixfuse::cli
