// Every way of writing a file, with a picture that makes use of it.
#pragma once

#include <gtest/gtest.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "io/files.hpp"

namespace pixfuse::test {

struct FileKind {
  const char* name;
  const char* extension;
  const char* options = "";
  int channels = 3;
  Stack stack = {};
};

inline std::vector<FileKind> file_kinds() {
  const Stack animation{.kind = Stack::Kind::animation, .times = 2};
  return {{"jpeg", "jpg"},
          {"jpeg_flattened", "jpg", "", 4},
          {"png", "png"},
          {"png_animation", "png", "", 4, animation},
          {"tiff_imagej", "tif", "", 3, {.kind = Stack::Kind::imagej, .channels = 2}},
          {"tiff_plain", "tif", "compression=none"},
          {"tiff_lzw", "tif", "compression=lzw"},
          {"tiff_zstd", "tif", "compression=zstd"},
          {"tiff_fax", "tif", "bits=1", 1},
          {"webp", "webp", "", 4},
          {"webp_lossless", "webp", "lossless"},
          {"webp_animation", "webp", "", 3, animation},
          {"bmp", "bmp"},
          {"pnm", "ppm"},
          {"npy", "npy", "", 3, {.planes = 2}}};
}

/// An ICC profile with a header and no tags.
inline std::vector<std::byte> rgb_profile() {
  using namespace std::string_literals;
  std::string text = "\0\0\1\0\0\0\0\0\2\0\0\0mntrRGB XYZ "s + std::string(12, '\0') + "acsp";
  text.resize(132);
  while (text.size() < 256) text += static_cast<char>(text.size() * 37);
  const auto bytes = std::as_bytes(std::span(text));
  return {bytes.begin(), bytes.end()};
}

/// All that a `Writer` is given.
class Drawing {
 public:
  Drawing(const FileKind& kind, std::int64_t side)
      : kind_(kind),
        options_(WriteOptions::parse(kind.options)),
        canvas_(awkward_frames(
            {side, side, kind.channels, Type::u8, ChannelOrder::rgb, kind.channels == 4},
            kind.stack.pages())),
        image_(Pipeline::parse(kind.channels == 1 ? "threshold 128" : "").run(canvas_.view())),
        metadata_{rgb_profile(), Resolution{300, 300}} {
    for (const char byte : exif_with(1, false)) metadata_.exif.push_back(std::byte(byte));
  }

  void write(const std::filesystem::path& path) const { fill(Writer(path, options_, kind_.stack)); }
  template <class BytesOrStream>
  void write_into(BytesOrStream& target) const {
    fill(Writer(target, kind_.extension, options_, kind_.stack));
  }

 private:
  void fill(Writer writer) const {
    writer.add(image_, metadata_);
    writer.finish();
  }

  FileKind kind_;
  WriteOptions options_;
  Canvas canvas_;
  Image image_;
  Metadata metadata_;
};

inline std::string contents(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

inline std::ptrdiff_t entries_in(const std::filesystem::path& folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

inline std::ptrdiff_t open_files() { return entries_in("/proc/self/fd"); }

inline std::string name_of(const ::testing::TestParamInfo<FileKind>& info) {
  return info.param.name;
}

inline void PrintTo(const FileKind& kind, std::ostream* stream) { *stream << kind.name; }

}  // namespace pixfuse::test
