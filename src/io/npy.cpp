// NumPy's .npy arrays: the only format here that holds batches, floats, planes, and 2 or 4
// plain channels.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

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
  if (kind == "f2") return Type::f16;
  if (kind == "f4") return Type::f32;
  const char* name = kind == "f8"   ? " (float64)"
                     : kind == "i8" ? " (int64)"
                     : kind == "b1" ? " (bool)"
                                    : "";
  fail(Category::unsupported, "arrays of type '", code, "'", name,
       " are not supported; save the array as uint8, uint16 or float32");
}

std::string type_code(Type type) {
  if (type == Type::bf16)
    fail(Category::unsupported, "NPY has no bf16; use 'convert f16' or 'convert f32'");
  return concat(type == Type::u8 ? '|' : '<', type == Type::u8 || type == Type::u16 ? 'u' : 'f',
                sample_bytes(type));
}

std::string_view letters_of(ArrayLayout named) {
  return named == ArrayLayout::nhw ? "NHW" : (named == ArrayLayout::chw ? "CHW" : "NCHW");
}

/// A letter for each axis of the array.
std::string_view axis_letters(const NpyHeader& header, ArrayLayout layout) {
  const std::size_t count = header.shape.size();
  const std::string_view letters = layout != ArrayLayout::automatic ? letters_of(layout)
                                   : count == 2                     ? "HW"
                                   : count == 3                     ? "HWC"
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

float from_half(std::uint16_t bits) {
  using Limits = std::numeric_limits<float>;
  const int exponent = bits >> 10 & 0x1f;
  const int fraction = bits & 0x3ff;
  float size = std::ldexp(static_cast<float>(exponent == 0 ? 2 * fraction : fraction + 0x400),
                          exponent - 25);
  if (exponent == 0x1f) size = fraction == 0 ? Limits::infinity() : Limits::quiet_NaN();
  return (bits & 0x8000) != 0 ? -size : size;
}

/// Pipelines take no `f16`, and `f32` holds each of its values exactly.
Image widened(const ConstView& halves) {
  Format format = halves.format();
  format.type = Type::f32;
  Image image(format, halves.frames());
  const auto* first = reinterpret_cast<const std::uint16_t*>(halves.data());
  std::transform(first, first + halves.frames() * halves.format().frame_bytes() / 2,
                 reinterpret_cast<float*>(image.view().data()), from_half);
  return image;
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
  if (letters.ends_with("CHW") || header.fortran_order) {
    const Memory samples = allocate_host(bytes);
    source.read(samples.get(), bytes);
    set_strides(axes, std::string(letters), header.fortran_order);
    interleave(samples.get(), axes, image);
  } else {
    source.read(image.view().data(), bytes);
  }
  if (header.type.starts_with('>'))
    swap_bytes({image.view().data(), static_cast<std::size_t>(bytes)}, sample_bytes(type));
  return type == Type::f16 ? widened(image) : std::move(image);
}

std::string_view letters_for(const ConstView& image, ArrayLayout layout) {
  const Format& format = image.format();
  if (layout == ArrayLayout::automatic) {
    if (image.frames() > 1) return format.planar ? "NCHW" : "NHWC";
    return format.planar ? "CHW" : (format.channels > 1 ? "HWC" : "HW");
  }
  if (layout == ArrayLayout::nhw && format.channels > 1) {
    fail(Category::unsupported, "the layout nhw holds one channel, not ", format.channels,
         "; use nchw, or add the step 'gray'");
  }
  if (layout == ArrayLayout::chw && image.frames() > 1) {
    fail(Category::unsupported, "the layout chw holds one frame, not ", image.frames(),
         "; use nchw");
  }
  return letters_of(layout);
}

void write_planes(const ConstView& interleaved, Sink& sink) {
  const Format& format = interleaved.format();
  const int size = sample_bytes(format.type);
  std::vector<std::byte> row(format.width * size);
  for (std::int64_t c = 0; c < format.channels; ++c) {
    for (std::int64_t y = 0; y < format.height; ++y) {
      for (std::int64_t x = 0; x < format.width; ++x) {
        std::memcpy(&row[x * size], interleaved.row(y) + (x * format.channels + c) * size, size);
      }
      sink.write(row.data(), std::ssize(row));
    }
  }
}

void encode_npy(const ConstView& image, const WriteOptions& options, Sink& sink) {
  const Format& format = image.format();
  const std::string_view letters = letters_for(image, options.layout);
  Axes axes{{image.frames()}, {format.height}, {format.width}, {format.channels}};
  NpyHeader header{.type = type_code(format.type), .shape = {}};
  for (const char letter : letters) header.shape.push_back(axes.named(letter).length);
  write_npy_header(header, sink);
  for (std::int64_t frame = 0; frame < image.frames(); ++frame) {
    if (letters.ends_with("CHW") && !format.planar) {
      write_planes(image.frame(frame), sink);
      continue;
    }
    for (std::int64_t y = 0; y < format.rows(); ++y)
      sink.write(image.row(y, frame), format.row_bytes());
  }
}

}  // namespace

Codec npy_codec() { return {"NPY", {kNpySignature}, decode_npy, {{"npy", encode_npy}}}; }

}  // namespace pixfuse::io
