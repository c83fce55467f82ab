// NumPy's .npy arrays: the only format here that holds batches, and 2 or 4 plain channels.
#include <algorithm>
#include <cstring>

#include "core/fail.hpp"
#include "core/limits.hpp"
#include "core/memory.hpp"
#include "io/codec.hpp"
#include "io/npy_header.hpp"

namespace pixfuse::io {
namespace {

struct Axis {
  std::int64_t length = 1;
  std::int64_t stride = 0;  ///< In samples, within the file.
};

struct Axes {
  Axis frames, rows, columns, channels;

  Axis& named(char letter) {
    return letter == 'N' ? frames : letter == 'H' ? rows : letter == 'W' ? columns : channels;
  }
};

Type type_of(std::string_view code) {
  const std::string_view kind = code.substr(std::min(code.find_first_not_of("<>|="), code.size()));
  if (kind == "u1") return Type::u8;
  if (kind == "u2") return Type::u16;
  if (kind == "f4") return Type::f32;
  const char* name = kind == "f8"   ? " (float64)"
                     : kind == "i8" ? " (int64)"
                     : kind == "b1" ? " (bool)"
                                    : "";
  fail(Category::unsupported, "arrays of type '", code, "'", name,
       " are not supported; save the array as uint8");
}

/// A letter for each axis of the array.
std::string_view axis_letters(const NpyHeader& header, ArrayLayout layout) {
  const std::size_t count = header.shape.size();
  const std::string_view letters = layout == ArrayLayout::nhw    ? "NHW"
                                   : layout == ArrayLayout::chw  ? "CHW"
                                   : layout == ArrayLayout::nchw ? "NCHW"
                                   : count == 2                  ? "HW"
                                   : count == 3                  ? "HWC"
                                                                 : "NHWC";
  if (letters.size() != count) {
    fail(Category::unsupported, "an array of shape ", shape_text(header.shape), " is not ",
         layout == ArrayLayout::automatic ? "(H, W), (H, W, C) or (N, H, W, C)"
                                          : concat("in the layout ", letters));
  }
  if (const std::size_t at = letters.find('C'); at < count && header.shape[at] > kMaxChannels) {
    fail(Category::unsupported, "an array of shape ", shape_text(header.shape), " would have ",
         header.shape[at], " channels, and the most is ", kMaxChannels,
         "; name its axes with --layout nhw, chw or nchw");
  }
  return letters;
}

void set_strides(Axes& axes, std::string letters, bool fortran_order) {
  if (!fortran_order) std::reverse(letters.begin(), letters.end());
  std::int64_t stride = 1;
  for (const char letter : letters) {
    axes.named(letter).stride = stride;
    stride *= axes.named(letter).length;
  }
}

void interleave(const std::byte* samples, const Axes& axes, const View& image) {
  const int size = sample_bytes(image.format().type);
  for (std::int64_t frame = 0; frame < axes.frames.length; ++frame) {
    for (std::int64_t y = 0; y < axes.rows.length; ++y) {
      const std::int64_t row = frame * axes.frames.stride + y * axes.rows.stride;
      std::byte* to = image.row(y, frame);
      for (std::int64_t x = 0; x < axes.columns.length; ++x) {
        for (std::int64_t c = 0; c < axes.channels.length; ++c, to += size) {
          const std::int64_t index = row + x * axes.columns.stride + c * axes.channels.stride;
          std::memcpy(to, samples + index * size, size);
        }
      }
    }
  }
}

Image decode_npy(Source& source, const ReadOptions& options) {
  const NpyHeader header = read_npy_header(source);
  const Type type = type_of(header.type);
  const std::string_view letters = axis_letters(header, options.layout);
  Axes axes;
  for (std::size_t i = 0; i < letters.size(); ++i) axes.named(letters[i]).length = header.shape[i];

  const Format format{axes.columns.length, axes.rows.length, static_cast<int>(axes.channels.length),
                      type};
  check_header(format, options);
  if (axes.frames.length == 0) fail(Category::file, "the array has no frames");
  const std::int64_t bytes = batch_bytes(format, axes.frames.length);
  if (source.remaining() < bytes) fail_truncated();

  Image image(format, axes.frames.length);
  const bool planar = letters.ends_with("CHW");
  if (!planar && !header.fortran_order) {
    source.read(image.view().data(), bytes);
    return image;
  }
  const Memory samples = allocate_host(bytes);
  source.read(samples.get(), bytes);
  set_strides(axes, std::string(letters), header.fortran_order);
  interleave(samples.get(), axes, image);
  return image;
}

void encode_npy(const ConstView& image, Sink& sink) {
  const Format& format = image.format();
  std::vector<std::int64_t> shape{format.height, format.width};
  if (image.frames() > 1 || format.channels > 1) shape.push_back(format.channels);
  if (image.frames() > 1) shape.insert(shape.begin(), image.frames());
  write_npy_header({.type = "|u1", .shape = shape}, sink);
  for (std::int64_t frame = 0; frame < image.frames(); ++frame) {
    for (std::int64_t y = 0; y < format.height; ++y) {
      sink.write(image.row(y, frame), format.row_bytes());
    }
  }
}

}  // namespace

Codec npy_codec() { return {"NPY", {kNpySignature}, decode_npy, {{"npy", encode_npy}}}; }

}  // namespace pixfuse::io
