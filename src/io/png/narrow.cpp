#include "io/png/narrow.hpp"

#include <zlib.h>

#include "core/interrupt.hpp"
#include "core/numbers.hpp"
#include "io/png/decoder.hpp"
#include "io/rows.hpp"

namespace pixfuse::io {
namespace {

/// The pixels of one of Adam7's seven passes, or all pixels of a file that is not interlaced.
struct PngPass {
  std::int64_t width, height;
  int left = 0, top = 0, step_x = 1, step_y = 1;
};

std::vector<PngPass> passes_of(const Format& format, bool is_interlaced) {
  if (!is_interlaced) return {{format.width, format.height}};
  std::vector<PngPass> passes;
  for (int i = 0; i < PNG_INTERLACE_ADAM7_PASSES; ++i) {
    passes.push_back({PNG_PASS_COLS(format.width, i), PNG_PASS_ROWS(format.height, i),
                      PNG_PASS_START_COL(i), PNG_PASS_START_ROW(i), PNG_PASS_COL_OFFSET(i),
                      PNG_PASS_ROW_OFFSET(i)});
  }
  std::erase_if(passes, [](const PngPass& pass) { return pass.width == 0; });
  return passes;
}

/// The one zlib stream that a run of chunks IDAT holds.
class IdatReader {
 public:
  IdatReader(Source& source, Chunk first) : source_(source), next_(std::move(first)) {
    if (inflateInit(&stream_) != Z_OK) fail_out_of_memory();
  }
  IdatReader(const IdatReader&) = delete;
  IdatReader& operator=(const IdatReader&) = delete;
  ~IdatReader() { inflateEnd(&stream_); }

  void read(std::byte* into, std::int64_t count) {
    if (inflate_up_to(into, count) < count) fail_png("Not enough image data");
  }

  /// Checks the stream's end and the chunks that are left. As in libpng, surplus rows are no fault.
  void finish() {
    std::byte surplus{};
    inflate_up_to(&surplus, 1);
    while (next_.name == "IDAT") load();
    source_.seek(next_.start);
  }

 private:
  void load() {
    if (next_.name != "IDAT") fail_png("Not enough image data");
    data_.reset();  // so that two are never held
    data_ = chunk_data(source_, next_);
    if (!data_) fail_png("IDAT: CRC error");
    stream_.next_in = reinterpret_cast<Bytef*>(data_->data());
    stream_.avail_in = static_cast<uInt>(data_->size());
    next_ = chunk_at(source_, next_.end());
  }

  std::int64_t inflate_up_to(std::byte* into, std::int64_t count) {
    stream_.next_out = reinterpret_cast<Bytef*>(into);
    stream_.avail_out = static_cast<uInt>(count);
    for (int status = Z_OK; stream_.avail_out > 0 && status != Z_STREAM_END;) {
      status = inflate(&stream_, Z_NO_FLUSH);
      if (status == Z_MEM_ERROR) fail_out_of_memory();
      if (status == Z_BUF_ERROR) {
        load();
      } else if (status != Z_OK && status != Z_STREAM_END) {
        fail_png("IDAT: ", stream_.msg != nullptr ? stream_.msg : "damaged data");
      }
    }
    return count - stream_.avail_out;
  }

  Source& source_;
  Chunk next_;
  std::optional<std::string> data_;
  z_stream stream_{};
};

class IdatWriter {
 public:
  IdatWriter(Sink sink, int level) : sink_(sink) {
    if (deflateInit(&stream_, level) != Z_OK) fail_out_of_memory();
  }
  IdatWriter(const IdatWriter&) = delete;
  IdatWriter& operator=(const IdatWriter&) = delete;
  ~IdatWriter() { deflateEnd(&stream_); }

  /// `flush` is zlib's.
  void write(std::span<std::byte> lines, int flush) {
    stream_.next_in = reinterpret_cast<Bytef*>(lines.data());
    stream_.avail_in = static_cast<uInt>(lines.size());
    do {
      stream_.next_out = reinterpret_cast<Bytef*>(data_.data());
      stream_.avail_out = static_cast<uInt>(data_.size());
      deflate(&stream_, flush);
      if (const std::size_t size = data_.size() - stream_.avail_out; size > 0)
        sink_.write(chunk_bytes("IDAT", {data_.data(), size}));
    } while (stream_.avail_out == 0);
  }

 private:
  Sink sink_;
  std::string data_ = std::string(1 << 16, '\0');
  z_stream stream_{};
};

int paeth_predictor(int left, int up, int corner) {
  const int to_left = std::abs(up - corner);
  const int to_up = std::abs(left - corner);
  const int to_corner = std::abs(left + up - 2 * corner);
  if (to_left <= to_up && to_left <= to_corner) return left;
  return to_up <= to_corner ? up : corner;
}

/// Each line is a filter's number and a row. The line before the first is unfiltered already.
/// Filters change from line to line, so they are looked up: a branch would often be mispredicted.
void unfilter(RowsOut lines, std::int64_t rows, std::int64_t pixel_bytes) {
  // With nothing to its left, a byte is predicted by 0, the one above, or half of that.
  static constexpr std::array kShiftOfUp{8, 8, 0, 1, 0};
  for (std::int64_t y = 0; y < rows; ++y) {
    auto* line = reinterpret_cast<std::uint8_t*>(lines[y]);
    const std::uint8_t* above = line - lines.pitch;
    const int filter = line[0];
    if (filter >= PNG_FILTER_VALUE_LAST) fail_png("bad adaptive filter value");
    for (std::int64_t i = 1; i < lines.pitch; ++i) {
      const int up = above[i];
      if (i <= pixel_bytes) {
        line[i] += up >> kShiftOfUp[filter];
        continue;
      }
      const int left = line[i - pixel_bytes];
      line[i] += std::array{0, left, up, (left + up) / 2,
                            paeth_predictor(left, up, above[i - pixel_bytes])}[filter];
    }
  }
}

/// Turns stored pixels into the image's: through a palette, stretched, or with alpha from tRNS.
class PngExpander {
 public:
  PngExpander(const PngSession& header, const Format& format)
      : depth_(png_get_bit_depth(header.png, header.info)),
        samples_(png_get_channels(header.png, header.info)),
        format_(format) {
    png_bytep alphas = nullptr;
    int transparent = 0;
    png_color_16p key = nullptr;
    png_get_tRNS(header.png, header.info, &alphas, &transparent, &key);
    if (png_get_color_type(header.png, header.info) == PNG_COLOR_TYPE_PALETTE) {
      png_colorp colours = nullptr;
      int count = 0;
      png_get_PLTE(header.png, header.info, &colours, &count);
      palette_.assign(256, {0, 0, 0, 255});
      for (int i = 0; i < count; ++i) {
        palette_[i] = {colours[i].red, colours[i].green, colours[i].blue,
                       i < transparent ? alphas[i] : png_byte{255}};
      }
      // In an image of one channel, each index stands for itself.
      for (int i = 0; format.channels == 1 && i < 256; ++i)
        palette_[i][0] = static_cast<png_byte>(i);
    } else if (transparent > 0) {
      const unsigned most = (1U << depth_) - 1;
      for (const unsigned level : {samples_ == 1 ? key->gray : key->red, key->green, key->blue})
        key_ += big_endian((level & most) * (depth_ < 8 ? 255 / most : 1), depth_ == 16 ? 2 : 1);
    }
  }

  [[nodiscard]] int pixel_bits() const { return depth_ * samples_; }

  /// Pixels lie `step` bytes apart in `to`.
  void expand(RowsIn from, std::int64_t width, std::int64_t rows, RowsOut to, std::int64_t step) {
    if (depth_ < 8) {
      unpacked_.resize(width * rows);
      unpack_rows(from, {.bits = depth_, .stretches = palette_.empty()}, width, rows,
                  {unpacked_.data(), width});
      from = {unpacked_.data(), width};
    }
    const int size = sample_bytes(format_.type);
    const int stored = samples_ * size;
    for (int i = 0; i < format_.channels * size; ++i) {
      const auto fill = [&](auto byte_of) {
        for_each_place(width, rows, [=](std::int64_t x, std::int64_t y) {
          to[y][x * step + i] = static_cast<std::byte>(byte_of(from[y] + x * stored));
        });
      };
      if (!palette_.empty()) {
        fill([i, palette = palette_.data()](auto* pixel) { return palette[int(*pixel)][i]; });
      } else if (i < stored) {
        fill([swapped = i ^ (size - 1)](auto* pixel) { return pixel[swapped]; });
      } else {
        fill([stored, key = key_.data()](auto* pixel) {
          int differs = 0;
          for (int at = 0; at < stored; ++at) differs |= char(pixel[at]) ^ key[at];
          return differs != 0 ? 255 : 0;
        });
      }
    }
  }

 private:
  int depth_;
  int samples_;  ///< In a stored pixel.
  Format format_;
  std::vector<Rgba> palette_;
  std::string key_;  ///< The transparent colour: stretched, and big-endian.
  std::vector<std::byte> unpacked_;
};

}  // namespace

void read_narrow_png(const PngSession& header, Source& source, const Chunk& first,
                     const View& image) {
  PngExpander expander(header, image.format());
  IdatReader data(source, first);
  const std::int64_t pixel = image.format().channels * sample_bytes(image.format().type);
  const bool is_interlaced = png_get_interlace_type(header.png, header.info) != PNG_INTERLACE_NONE;
  for (const PngPass& pass : passes_of(image.format(), is_interlaced)) {
    const std::int64_t pitch = 1 + ceil_div(pass.width * expander.pixel_bits(), 8);
    const std::int64_t band = rows_in_band(pitch, pass.height);
    std::vector<std::byte> buffer((1 + band) * pitch);  // it starts with the line before the band
    const RowsOut lines{&buffer[pitch], pitch};
    for_each_band(pass.height, band, [&](std::int64_t top, std::int64_t rows) {
      stop_if_interrupted();
      data.read(lines.first, rows * pitch);
      unfilter(lines, rows, ceil_div(expander.pixel_bits(), 8));
      const RowsOut to{image.row(pass.top + top * pass.step_y) + pass.left * pixel,
                       pass.step_y * image.pitch()};
      expander.expand({lines.first + 1, pitch}, pass.width, rows, to, pass.step_x * pixel);
      std::copy_n(lines[rows - 1], pitch, buffer.data());
    });
  }
  data.finish();
}

void write_narrow_png(const ConstView& image, const PngForm& form, int level, Sink sink) {
  const Format& format = image.format();
  const RowsIn all = form.indexed ? RowsIn{form.indexed->indices.data(), format.width}
                                  : RowsIn{image.data(), image.pitch()};
  const int size = sample_bytes(format.type);
  const std::int64_t pixel = form.indexed ? 1 : format.channels * size;
  const std::int64_t kept = form.transparent ? pixel - size : pixel;
  const SampleCode code{.bits = std::min(form.depth, 8), .stretches = !form.indexed};
  // As the specification advises, only whole levels are filtered.
  const bool filters = level > 0 && !form.indexed && form.depth >= 8;
  IdatWriter data(sink, level);
  for (const PngPass& pass : passes_of(format, form.is_interlaced)) {
    const std::int64_t count = pass.width * kept;
    const std::int64_t pitch = 1 + ceil_div(count * code.bits, 8);
    const std::int64_t band = rows_in_band(pitch, pass.height);
    std::vector<std::byte> picked(band * count);
    // Packing leaves the first byte of each line, which is its filter.
    std::vector<std::byte> lines(band * pitch,
                                 std::byte(filters ? PNG_FILTER_VALUE_UP : PNG_FILTER_VALUE_NONE));
    std::vector<std::uint8_t> last_row(count);
    for_each_band(pass.height, band, [&](std::int64_t top, std::int64_t rows) {
      stop_if_interrupted();
      for (std::int64_t i = 0; i < count; ++i) {
        const std::int64_t at =
            (pass.left + i / kept * pass.step_x) * pixel + (i % kept ^ (size - 1));
        const RowsIn from{all[pass.top + top * pass.step_y] + at, pass.step_y * all.pitch};
        const RowsOut to{&picked[i], count};
        std::uint8_t up = last_row[i];
        for (std::int64_t y = 0; y < rows; ++y) {
          const auto byte = std::to_integer<std::uint8_t>(*from[y]);
          *to[y] = static_cast<std::byte>(byte - up);
          up = filters ? byte : 0;
        }
        last_row[i] = up;
      }
      pack_rows({picked.data(), count}, code, count, rows, {&lines[1], pitch});
      data.write(std::span(lines).first(rows * pitch), Z_NO_FLUSH);
    });
  }
  data.write({}, Z_FINISH);
}

}  // namespace pixfuse::io
