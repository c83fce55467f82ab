// Picks the codec: by content for reading, and by extension for writing.
#include "pixfuse/io.hpp"

#include <strings.h>

#include <array>
#include <new>

#include "core/fail.hpp"
#include "io/codec.hpp"
#include "io/pending_file.hpp"

namespace pixfuse {
namespace io {
namespace {

using namespace std::string_view_literals;

const std::vector<Codec>& codecs() {
  static const std::vector<Codec> all{jpeg_codec(), png_codec(), pnm_codec(), npy_codec()};
  return all;
}

/// A format that has no codec, but is common enough to be refused by name.
struct Foreign {
  std::string_view name;
  std::string_view signature;
  std::size_t offset = 0;
};

constexpr std::array<Foreign, 13> kForeign{{
    {"TIFF", "II*\0"sv},
    {"TIFF", "MM\0*"sv},
    {"BigTIFF", "II+\0"sv},
    {"BigTIFF", "MM\0+"sv},
    {"WebP", "WEBP", 8},
    {"BMP", "BM"},
    {"GIF", "GIF8"},
    {"PAM", "P7"},
    {"PDF", "%PDF"},
    {"HEIC", "ftyphei", 4},
    {"AVIF", "ftypavi", 4},
    {"MP4", "ftyp", 4},
    {"ZIP (or .npz)", "PK\3\4"},
}};
constexpr std::size_t kSignatureBytes = 16;

const Codec& codec_for(std::string_view start) {
  if (start.empty()) fail(Category::file, "the file is empty");
  std::string known;
  for (const Codec& codec : codecs()) {
    for (const std::string_view signature : codec.signatures) {
      if (start.starts_with(signature)) return codec;
    }
    known += concat(known.empty() ? "" : &codec == &codecs().back() ? " or " : ", ", codec.name);
  }
  for (const auto& [name, signature, offset] : kForeign) {
    if (offset < start.size() && start.substr(offset).starts_with(signature)) {
      fail(Category::unsupported, name, " files are not supported; convert it to ", known);
    }
  }
  fail(Category::file, "this is not a ", known, " file");
}

const Codec::Writer& writer_for(std::string extension) {
  if (extension.starts_with('.')) extension.erase(0, 1);
  std::string known;
  for (const Codec& codec : codecs()) {
    for (const Codec::Writer& writer : codec.writers) {
      if (strcasecmp(extension.c_str(), std::string(writer.extension).c_str()) == 0) return writer;
      known += concat(known.empty() ? "" : ", ", writer.extension);
    }
  }
  fail(Category::argument, "no format has the extension '", extension, "'; use one of ", known);
}

Image decode_from(Source& source, const ReadOptions& options) {
  return codec_for(source.peek(kSignatureBytes)).decode(source, options);
}

void encode_into(std::FILE* file, const Codec::Writer& writer, const ConstView& image,
                 const WriteOptions& options) {
  if (image.format().order == ChannelOrder::bgr && image.format().channels >= 3) {
    fail(Category::unsupported,
         "files hold RGB, and this image is BGR; add the step 'rgb', or 'channels 2,1,0,3' to keep "
         "alpha");
  }
  Sink sink(file);
  if (image.device() == Device::cpu()) return writer.encode(image, options, sink);
  Image on_host(image.format(), image.frames());
  copy(image, on_host);
  writer.encode(on_host, options, sink);
}

/// A stream that appends to `bytes`.
File open_appending(std::vector<std::byte>& bytes) {
  cookie_io_functions_t functions{};
  functions.write = [](void* cookie, const char* data, std::size_t size) -> ssize_t {
    auto& all = *static_cast<std::vector<std::byte>*>(cookie);
    const auto more = std::as_bytes(std::span(data, size));
    try {
      all.insert(all.end(), more.begin(), more.end());
    } catch (const std::bad_alloc&) {
      return 0;  // the caller is C; malloc has set errno
    }
    return std::ssize(more);
  };
  File file(fopencookie(&bytes, "w", functions));
  if (!file) fail_with_errno();
  return file;
}

}  // namespace
}  // namespace io

Image read(const std::filesystem::path& path, const ReadOptions& options) {
  try {
    io::Source source(path);
    return io::decode_from(source, options);
  } catch (const Error& error) {
    fail(error.category(), path.native(), ": ", error.what());
  }
}

Image decode(std::span<const std::byte> bytes, const ReadOptions& options) {
  io::Source source(bytes);
  return io::decode_from(source, options);
}

void write(const std::filesystem::path& path, const ConstView& image, const WriteOptions& options) {
  try {
    const auto& writer = io::writer_for(path.extension());
    io::PendingFile pending(path);
    io::encode_into(pending.file(), writer, image, options);
    pending.commit();
  } catch (const Error& error) {
    fail(error.category(), "cannot write ", path.native(), ": ", error.what());
  }
}

std::vector<std::byte> encode(const ConstView& image, std::string_view extension,
                              const WriteOptions& options) {
  std::vector<std::byte> bytes;
  io::File file = io::open_appending(bytes);
  io::encode_into(file.get(), io::writer_for(std::string(extension)), image, options);
  if (std::fclose(file.release()) != 0) io::fail_with_errno();
  return bytes;
}

std::vector<std::string> writable_extensions() {
  std::vector<std::string> extensions;
  for (const io::Codec& codec : io::codecs()) {
    for (const auto& writer : codec.writers) extensions.emplace_back(writer.extension);
  }
  return extensions;
}

}  // namespace pixfuse
