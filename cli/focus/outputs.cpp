#include "focus/outputs.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "safe_text.hpp"

namespace pixfuse::cli {
namespace {

namespace fs = std::filesystem;

bool names_jpeg(const std::string& path) {
  const std::string extension = extension_of(path);
  return extension == "jpg" || extension == "jpeg";
}

/// Gives 0, or the cause of the failure.
int put(const fs::path& path, const char* mode, std::string_view bytes) {
  std::FILE* file = std::fopen(path.c_str(), mode);
  if (file == nullptr) return errno;
  const int cause = std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() ? 0 : errno;
  return std::fclose(file) == 0 || cause != 0 ? cause : errno;
}

}  // namespace

void check_plot_path(const std::string& path) {
  if (extension_of(path) != "svg") refuse("--plot writes SVG; end the name '" + path + "' in .svg");
}

void write_bytes(const std::string& path, std::string_view bytes) {
  std::error_code error;
  const fs::path target = fs::is_symlink(path, error) ? fs::weakly_canonical(path) : fs::path(path);
  int cause = 0;
  if (fs::is_other(target, error)) {
    cause = put(target, "wbe", bytes);
  } else {
    const fs::path hidden = target.parent_path() / (".pixfuse-" + std::to_string(getpid()));
    cause = put(hidden, "wbxe", bytes);
    if (cause == 0 && std::rename(hidden.c_str(), target.c_str()) != 0) cause = errno;
    if (cause != 0) fs::remove(hidden, error);
  }
  if (cause != 0) throw Error(Category::file, "cannot write " + path + ": " + std::strerror(cause));
}

void write_image(const std::string& path, const ConstView& image, const Metadata& metadata) {
  const WriteOptions options{.lossless = extension_of(path) == "webp"};
  for (const std::string& note : write(path, image, options, metadata))
    complain(printable(path) + ": " + note);
}

void write_frame(const std::string& path, const FrameOrigin& origin, const ReadOptions& options) {
  if (names_jpeg(path)) {
    const PhotoFile& file = origin.part->file;
    if (!origin.part->video && file.open(options).format_name() == "JPEG")
      return write_bytes(path, file.bytes());
    complain(printable(path) + ": JPEG changes the pixels; .png and .tif keep them");
  }
  const Page page = read_again(origin, options);
  write_image(path, page.image, page.metadata);
}

}  // namespace pixfuse::cli
