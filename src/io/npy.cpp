// NumPy's .npy arrays: a page is a frame of the array.
#include <algorithm>
#include <cstring>

#include "core/fail.hpp"
#include "core/limits.hpp"
#include "core/memory.hpp"
#include "io/codec.hpp"
#include "io/npy_header.hpp"
#include "io/rows.hpp"
#include "io/samples.hpp"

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

SampleCode sample_code_of(std::string_view code) {
  const std::string_view kind = code.substr(std::min(code.find_first_not_of("<>|="), code.size()));
  using enum SampleCode::Kind;
  if (kind == "b1") return {truth, 8};
  if (kind == "u1" || kind == "u2" || kind == "u4") return {natural, 8 * (kind[1] - '0')};
  if (kind == "i1" || kind == "i2" || kind == "i4") return {integer, 8 * (kind[1] - '0')};
  if (kind == "f2" || kind == "f4") return {real, 8 * (kind[1] - '0')};
  const char* name = kind == "f8" ? " (float64)" : (kind == "i8" ? " (int64)" : "");
  fail(Category::unsupported, "arrays of type '", code, "'", name,
       " are not supported; save the array as uint8, uint16 or float32");
}

std::string type_code(Type type) {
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

class NpyDecoder final : public Decoder {
 public:
  NpyDecoder(Source& source, const ReadOptions& options)
      : source_(source),
        header_(read_npy_header(source)),
        start_(source.position()),
        code_(sample_code_of(header_.type)),
        letters_(axis_letters(header_, options.layout)) {
    for (std::size_t i = 0; i < letters_.size(); ++i)
      axes_.named(letters_[i]).length = header_.shape[i];
    format_ = {axes_.columns.length, axes_.rows.length, static_cast<int>(axes_.channels.length),
               code_.type()};
    format_.meaning = code_.meaning();
    code_.rounds = options.type.has_value();
    check_header(format_, options);
    if (axes_.frames.length == 0) fail(Category::file, "the array has no frames");
    const std::int64_t samples =
        batch_bytes(format_, axes_.frames.length) / sample_bytes(format_.type);
    if (source.remaining() < samples * size()) fail_truncated();
    set_strides(axes_, std::string(letters_), header_.fortran_order);
  }

  [[nodiscard]] Stack stack() const override { return {.planes = axes_.frames.length}; }

  Header select(std::int64_t page) override {
    page_ = page;
    const std::int64_t whole_file = header_.fortran_order ? source_.size() : 0;
    return {.format = format_, .scratch_bytes = whole_file + (is_direct() ? 0 : 2 * frame_bytes())};
  }

  void read_extras(Metadata& /*metadata*/, Native& native) override {
    native.storage = {{"type", header_.type}, {"axes", std::string(letters_)}};
    if (const std::string loss = loss_in_reading(code_); !loss.empty()) native.lose(loss);
    Window file(source_);
    if (page_ == 0) native.lose_trailer(file, start_ + axes_.frames.length * frame_bytes());
  }

  std::optional<std::int64_t> end_of_file(std::int64_t start) override {
    if (start == 0) return start_ + axes_.frames.length * frame_bytes();
    source_.seek(start);
    const NpyHeader header = read_npy_header(source_);
    std::int64_t bytes = sample_code_of(header.type).bits / 8;
    for (const std::int64_t length : header.shape) {
      if (length != 0 && bytes > source_.remaining() / length) fail_truncated();
      bytes *= length;
    }
    return source_.position() + bytes;
  }

  void decode(const View& stored) override {
    const Memory scratch = is_direct() ? Memory() : allocate_host(frame_bytes());
    std::byte* samples = is_direct() ? stored.data() : scratch.get();
    const std::int64_t first = start_ + page_ * axes_.frames.stride * size();
    if (header_.fortran_order) {  // a frame is spread over the whole file
      interleave(source_.bytes().data() + first, samples);
    } else if (letters_.ends_with("CHW")) {
      const Memory planes = allocate_host(frame_bytes());
      source_.seek(first);
      source_.read(planes.get(), frame_bytes());
      interleave(planes.get(), samples);
    } else {
      source_.seek(first);
      source_.read(samples, frame_bytes());
    }
    if (header_.type.starts_with('>')) swap_bytes(std::span(samples, frame_bytes()), size());
    if (!is_direct()) unpack_samples(samples, code_, frame_bytes() / size(), stored.data());
  }

 private:
  [[nodiscard]] int size() const { return code_.bits / 8; }
  [[nodiscard]] std::int64_t frame_bytes() const {
    return format_.width * format_.height * format_.channels * size();
  }
  /// Whether the file's bytes can go straight into the image.
  [[nodiscard]] bool is_direct() const { return code_.is_native() && !letters_.ends_with("CHW"); }

  void interleave(const std::byte* from, std::byte* to) const {
    for (std::int64_t y = 0; y < axes_.rows.length; ++y) {
      for (std::int64_t x = 0; x < axes_.columns.length; ++x) {
        const std::int64_t pixel = y * axes_.rows.stride + x * axes_.columns.stride;
        for (std::int64_t c = 0; c < axes_.channels.length; ++c, to += size())
          std::memcpy(to, from + (pixel + c * axes_.channels.stride) * size(), size());
      }
    }
  }

  Source& source_;
  NpyHeader header_;
  std::int64_t start_;
  SampleCode code_;
  std::string_view letters_;
  Axes axes_;
  Format format_;
  std::int64_t page_ = 0;
};

std::string_view letters_for(const Format& format, std::int64_t frames, ArrayLayout layout) {
  if (layout == ArrayLayout::automatic) {
    if (frames > 1) return format.planar ? "NCHW" : "NHWC";
    return format.planar ? "CHW" : (format.channels > 1 ? "HWC" : "HW");
  }
  if (layout == ArrayLayout::nhw && format.channels > 1) {
    fail(Category::unsupported, "the layout nhw holds one channel, not ", format.channels,
         "; use nchw, or add the step 'gray'");
  }
  if (layout == ArrayLayout::chw && frames > 1) {
    fail(Category::unsupported, "the layout chw holds one frame, not ", frames, "; use nchw");
  }
  return letters_of(layout);
}

class NpyEncoder final : public Encoder {
 public:
  explicit NpyEncoder(const Output& output) : output_(output), sink_(output.sink) {}

  void add(const ConstView& page, const Metadata& /*metadata*/, const Native& native) override {
    format_ = page.format();
    if (++frames_ == 1) follow_source(page, native);
    const std::string_view letters = axes();
    if (frames_ == 1) sink_.write(header());
    if (letters.ends_with("CHW") && !format_.planar) return write_planes(page);
    if (page.pitch() == format_.row_bytes() && !code_)
      return sink_.write(page.data(), format_.frame_bytes());
    for_each_span(page, [&](std::span<const std::byte> rows) { write_row(rows); });
  }

  void finish(const Stack& /*stack*/) override {
    if (frames_ > 1) sink_.overwrite(0, header());
  }

 private:
  /// The first frame settles the type of all.
  void follow_source(const ConstView& page, const Native& native) {
    type_ = type_code(format_.type);
    source_axes_ = native.text("axes");
    const std::string_view type = native.text("type");
    if (type.empty() || type == type_ || output_.options.bits) return;
    const SampleCode code = sample_code_of(type);
    if (code.type() != format_.type) return;  // the pipeline has converted it
    if (holds_samples(code, page)) {
      code_ = code;
      type_ = type;
    } else if (code.kind == SampleCode::Kind::truth) {
      output_.remarks.note_wider(1, 8);
    } else {
      output_.remarks.lose(name_of(code), ", which cannot hold the result");
    }
  }

  /// An axis of length 1 that the source has stays.
  [[nodiscard]] std::string_view axes() const {
    const bool follows = output_.options.layout == ArrayLayout::automatic && !format_.planar &&
                         (source_axes_ == "NHWC" || (source_axes_ == "HWC" && frames_ == 1));
    return follows ? std::string_view(source_axes_)
                   : letters_for(format_, frames_, output_.options.layout);
  }

  [[nodiscard]] std::string header() const {
    Axes lengths{{frames_}, {format_.height}, {format_.width}, {format_.channels}};
    NpyHeader header{.type = type_, .shape = {}};
    for (const char letter : axes()) header.shape.push_back(lengths.named(letter).length);
    return npy_header_bytes(header);
  }

  void write_row(std::span<const std::byte> row) {
    if (!code_) return sink_.write(as_text(row));
    const std::int64_t count = std::ssize(row) / sample_bytes(format_.type);
    packed_.resize(count * code_->bits / 8);
    if (!pack_samples(row.data(), *code_, count, packed_.data()))
      output_.remarks.lose("values of the result that do not fit ", name_of(*code_));
    if (type_.starts_with('>')) swap_bytes(packed_, code_->bits / 8);
    sink_.write(as_text(packed_));
  }

  void write_planes(const ConstView& interleaved) {
    const int size = sample_bytes(format_.type);
    std::vector<std::byte> row(format_.width * size);
    for (std::int64_t c = 0; c < format_.channels; ++c) {
      for (std::int64_t y = 0; y < format_.height; ++y) {
        for (std::int64_t x = 0; x < format_.width; ++x)
          std::memcpy(&row[x * size], interleaved.row(y) + (x * format_.channels + c) * size, size);
        write_row(row);
      }
    }
  }

  Output output_;
  Sink& sink_;
  Format format_;
  std::int64_t frames_ = 0;
  std::string type_;
  std::string source_axes_;
  std::optional<SampleCode> code_;  ///< If the samples are not written as they are.
  std::vector<std::byte> packed_;
};

}  // namespace

std::unique_ptr<Decoder> npy_decoder(Source& source, const ReadOptions& options) {
  return std::make_unique<NpyDecoder>(source, options);
}

std::unique_ptr<Encoder> npy_encoder(const Output& output) {
  return std::make_unique<NpyEncoder>(output);
}

}  // namespace pixfuse::io
