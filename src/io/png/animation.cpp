// Reading animated PNG. Each frame is wrapped as a PNG of its own, decoded, and laid on a canvas.
#include "io/animation.hpp"
#include "io/palette.hpp"
#include "io/png/chunks.hpp"
#include "io/png/decoder.hpp"

namespace pixfuse::io {
namespace {

using Frame = Animation::Frame;

/// In a chunk fcTL, the delay is followed by two bytes and the checksum.
constexpr std::int64_t kDelayBeforeEnd = 10;

std::string intact_data(Source& source, const Chunk& chunk, std::int64_t least) {
  std::optional<std::string> data = chunk_data(source, chunk);
  if (!data || chunk.length < least) fail_png("its chunk ", chunk.name, " is damaged");
  return std::move(*data);
}

Frame parse_frame(Source& source, const Chunk& control, const Format& canvas) {
  const std::string data = intact_data(source, control, 26);
  const Region area{big_endian_at(data, 12), big_endian_at(data, 16), big_endian_at(data, 4),
                    big_endian_at(data, 8)};
  const std::uint32_t disposal = big_endian_at(data, 24, 1);
  if (area.width == 0 || area.height == 0 || area.x + area.width > canvas.width ||
      area.y + area.height > canvas.height || disposal > 2) {
    fail_png("a frame does not lie within the image");
  }
  const double ticks = big_endian_at(data, 22, 2);
  return {area, big_endian_at(data, 20, 2) / (ticks == 0 ? 100 : ticks),
          static_cast<Animation::Disposal>(disposal), data[25] != 0, control.end()};
}

class AnimatedPngDecoder final : public Decoder {
 public:
  AnimatedPngDecoder(Source& source, Palette palette)
      : source_(source), palette_(palette), still_(still_png_decoder(source, palette)) {
    header_ = still_->select(0);
    std::int64_t announced = 0;
    bool has_transparency = false;
    for (Chunk chunk = chunk_at(source, kPngSignature.size()); chunk.name != "IEND";
         chunk = chunk_at(source, chunk.end())) {
      if (chunk.name == "IHDR") {
        if (!depth_and_kind_.empty()) fail_png("it has two headers (IHDR)");
        depth_and_kind_ = intact_data(source, chunk, 13).substr(8);
      } else if (chunk.name == "PLTE" || chunk.name == "tRNS") {
        has_transparency = has_transparency || chunk.name == "tRNS";
        colours_ += chunk_bytes(chunk.name, intact_data(source, chunk, 0));
      } else if (chunk.name == "acTL") {
        const std::string data = intact_data(source, chunk, 8);
        announced = big_endian_at(data, 0);
        loops_ = static_cast<int>(big_endian_at(data, 4) & INT32_MAX);
      } else if (chunk.name == "fcTL") {
        animation_.frames.push_back(parse_frame(source, chunk, header_.format));
      }
    }
    if (animation_.frames.empty() || std::ssize(animation_.frames) != announced) {
      fail_png("it announces ", announced, " frames, but has ", animation_.frames.size());
    }
    if (header_.has_indices) check_indices_suffice(has_transparency);
  }

  [[nodiscard]] Stack stack() const override {
    return {
        .kind = Stack::Kind::animation, .times = std::ssize(animation_.frames), .loops = loops_};
  }

  Header select(std::int64_t page) override {
    page_ = page;
    Header header = header_;
    header.metadata.duration = animation_.frames[page].duration;
    return header;
  }

  void read_extras(Metadata& metadata, Native& native) override {
    if (page_ == 0) still_->read_extras(metadata, native);
    if (header_.has_indices) native.lose(std::string(kPaletteLoss));
    const std::int64_t control_end = animation_.frames[page_].data_start;
    native.storage.emplace("delay", Window(source_).at(control_end - kDelayBeforeEnd, 4));
  }

  std::optional<std::int64_t> end_of_file(std::int64_t start) override {
    return still_->end_of_file(start);
  }

  [[nodiscard]] int scratch_images() const override { return 4; }

  void check_length() override { still_->check_length(); }

  void decode(const View& stored) override {
    const auto pixels_of = [&](const Frame& frame) { return decode_frame(frame); };
    copy(animation_.play(page_, header_.format, pixels_of), stored);
  }

 private:
  /// Neither a blend of two colours nor a cleared pixel has an index.
  void check_indices_suffice(bool has_transparency) const {
    const std::vector<Frame>& frames = animation_.frames;
    for (std::size_t i = 1; i < frames.size(); ++i) {
      const bool covers_all = frames[i].area.width == header_.format.width &&
                              frames[i].area.height == header_.format.height;
      const Animation::Disposal before = frames[i - 1].disposal;
      const bool is_cleared = before == Animation::Disposal::clear ||
                              (i == 1 && before == Animation::Disposal::restore);
      if ((frames[i].blends && has_transparency) || (is_cleared && !covers_all)) {
        fail(Category::unsupported, "frame ", i, " is mixed with what lies under it, so it has no ",
             "indices; read its colours, without --palette indices");
      }
    }
  }

  Image decode_frame(const Frame& frame) {
    const std::string size = big_endian(frame.area.width) + big_endian(frame.area.height);
    std::string file = concat(kPngSignature, chunk_bytes("IHDR", size + depth_and_kind_), colours_);
    for (Chunk chunk = chunk_at(source_, frame.data_start);
         chunk.name != "fcTL" && chunk.name != "IEND"; chunk = chunk_at(source_, chunk.end())) {
      if (chunk.name != "IDAT" && chunk.name != "fdAT") continue;
      const int sequence_bytes = chunk.name == "fdAT" ? 4 : 0;
      file +=
          chunk_bytes("IDAT", intact_data(source_, chunk, sequence_bytes).substr(sequence_bytes));
    }
    file += chunk_bytes("IEND", "");

    Source wrapped(std::as_bytes(std::span(file)));
    const std::unique_ptr<Decoder> decoder = still_png_decoder(wrapped, palette_);
    Image image(decoder->select(0).format);
    if (image.format().channels != header_.format.channels) fail_png("its chunks are out of order");
    decoder->decode(image);
    return image;
  }

  Source& source_;
  Palette palette_;
  std::unique_ptr<Decoder> still_;
  Header header_;
  std::string depth_and_kind_;  ///< IHDR's data, after the size.
  std::string colours_;         ///< The chunks that every frame needs.
  Animation animation_;
  int loops_ = 0;
  std::int64_t page_ = 0;
};

}  // namespace

std::unique_ptr<Decoder> animated_png_decoder(Source& source, Palette palette) {
  return std::make_unique<AnimatedPngDecoder>(source, palette);
}

}  // namespace pixfuse::io
