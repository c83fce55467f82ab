#include "io/tiff/block_writer.hpp"

#include <cstring>

#include "core/numbers.hpp"
#include "io/rows.hpp"

namespace pixfuse::io {
namespace {

/// Undoes what reading did to a row: rounding up gives back the very samples that it divided.
template <class Sample>
void restore_colours(const TiffForm& form, std::span<std::byte> bytes) {
  const std::span row(reinterpret_cast<Sample*>(bytes.data()), bytes.size() / sizeof(Sample));
  const std::uint32_t white = sizeof(Sample) == 1 ? 255 : (1U << std::min(form.code.bits, 16)) - 1;
  const bool is_premultiplied = form.format.alpha && form.extras.back() == EXTRASAMPLE_ASSOCALPHA;
  const int colours = colours_of(form.format);
  for (std::size_t i = 0; i < row.size(); i += form.samples) {
    for (Sample& sample : row.subspan(i, colours)) {
      if constexpr (std::is_floating_point_v<Sample>) {
        if (is_premultiplied && row[i + colours] > 0) sample *= row[i + colours];
      } else {
        if (is_premultiplied)
          sample = (std::uint32_t{sample} * row[i + colours] + white - 1) / white;
        if (form.photometric == PHOTOMETRIC_MINISWHITE) sample = white - sample;
      }
    }
  }
}

class BlockWriter {
 public:
  BlockWriter(const ConstView& page, const TiffForm& form, bool big_endian, int effort, Sink& sink)
      : page_(page),
        form_(form),
        // The predictor for floats has a byte order of its own.
        big_endian_(big_endian && form.predictor != PREDICTOR_FLOATINGPOINT),
        effort_(effort),
        sink_(sink),
        size_(sample_bytes(form.code.type())),
        pitch_(ceil_div(form.block_width * form.samples_in_block() * form.code.bits, 8)),
        rows_(form.tiled ? form.block_height : std::min(form.block_height, form.format.height)) {}

  void write_plane(int plane, std::vector<std::int64_t>& edges) {
    const Format& format = form_.format;
    std::optional<TiffFile> compressor;
    if (form_.compression != COMPRESSION_NONE && !form_.jpeg)
      configure(compressor.emplace(sink_, big_endian_));
    const bool has_gaps = form_.tiled || page_.pitch() != format.row_bytes();
    const std::int64_t band = has_gaps ? 1 : rows_in_band(format.row_bytes(), rows_);
    std::uint32_t index = 0;
    for (std::int64_t top = 0; top < format.height; top += rows_) {
      const std::int64_t rows = form_.tiled ? rows_ : std::min(rows_, format.height - top);
      for (std::int64_t left = 0; left < format.width; left += form_.block_width) {
        block_.resize(rows * pitch_);
        // A tile that reaches beyond the page repeats its edge, which JPEG does not ring at.
        for_each_band(rows, band, [&](std::int64_t y, std::int64_t count) {
          fill_rows(plane, left, std::min(top + y, format.height - 1), count,
                    {&block_[y * pitch_], pitch_});
        });
        if (compressor) {
          compressor->write_strip(index++, block_);
        } else {
          write_block(rows);
        }
        edges.push_back(sink_.size());
      }
    }
  }

 private:
  /// To libtiff, each block is a strip of an image that is as wide as one.
  void configure(TiffFile& file) const {
    const Format& format = form_.format;
    const std::int64_t height =
        form_.tiled ? round_up(format.height, rows_) * ceil_div(format.width, form_.block_width)
                    : format.height;
    file.set_tag(TIFFTAG_IMAGEWIDTH, static_cast<std::uint32_t>(form_.block_width));
    file.set_tag(TIFFTAG_IMAGELENGTH, static_cast<std::uint32_t>(height));
    file.set_tag(TIFFTAG_ROWSPERSTRIP, static_cast<std::uint32_t>(rows_));
    file.set_tag(TIFFTAG_SAMPLESPERPIXEL, form_.samples_in_block());
    file.set_tag(TIFFTAG_BITSPERSAMPLE, form_.code.bits);
    file.set_tag(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    file.set_tag(TIFFTAG_COMPRESSION, form_.compression);
    if (form_.code.kind == SampleCode::Kind::real)
      file.set_tag(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP);
    if (form_.predictor > PREDICTOR_NONE) file.set_tag(TIFFTAG_PREDICTOR, form_.predictor);
    if (form_.fill_order == FILLORDER_LSB2MSB) file.set_tag(TIFFTAG_FILLORDER, FILLORDER_LSB2MSB);
    if (form_.fax_options && form_.compression == COMPRESSION_CCITTFAX3)
      file.set_tag(TIFFTAG_GROUP3OPTIONS, *form_.fax_options);
    if (form_.compression == COMPRESSION_ADOBE_DEFLATE || form_.compression == COMPRESSION_DEFLATE)
      file.set_tag(TIFFTAG_ZIPQUALITY, effort_);
    if (form_.compression == COMPRESSION_ZSTD) file.set_tag(TIFFTAG_ZSTD_LEVEL, 2 * effort_ - 1);
  }

  /// Several rows must follow each other without a gap.
  void fill_rows(int plane, std::int64_t left, std::int64_t y, std::int64_t rows, RowsOut to) {
    const std::int64_t pixel = form_.samples * size_;
    const std::int64_t width = std::min(form_.block_width, form_.format.width - left);
    const std::byte* from =
        (form_.indexed ? &form_.indexed->indices[y * form_.format.width] : page_.row(y)) +
        left * pixel;
    const bool inverts = form_.photometric == PHOTOMETRIC_MINISWHITE;
    if (form_.code.bits == 1 && form_.samples == 1 && !form_.indexed)
      return pack_bits({from, width}, inverts ? std::byte{0} : std::byte{255}, width, rows, to);

    const bool restores =
        inverts || (form_.format.alpha && form_.extras.back() == EXTRASAMPLE_ASSOCALPHA);
    if (restores || form_.in_planes || width < form_.block_width) {
      row_.assign(from, from + rows * width * pixel);
      row_.resize(rows * form_.block_width * pixel);
      for (std::size_t i = rows * width * pixel; i < row_.size(); ++i) row_[i] = row_[i - pixel];
      if (restores)
        (size_ == 1
             ? restore_colours<std::uint8_t>
             : (size_ == 2 ? restore_colours<std::uint16_t> : restore_colours<float>))(form_, row_);
      for (std::int64_t x = 0; form_.in_planes && x < rows * form_.block_width; ++x)
        std::memmove(&row_[x * size_], &row_[x * pixel + plane * size_], size_);
      from = row_.data();
    }
    const std::int64_t count = form_.block_width * form_.samples_in_block();
    pack_rows({from, count * size_}, form_.code, count, rows, to);
  }

  void write_block(std::int64_t rows) {
    if (form_.jpeg) {
      const ConstView pixels(block_.data(), {form_.block_width, rows, form_.samples});
      return compress_jpeg(pixels, *form_.jpeg, "", sink_, JpegParts::all_but_tables);
    }
    if (big_endian_ && form_.code.bits % 8 == 0) swap_bytes(block_, form_.code.bits / 8);
    if (form_.fill_order == FILLORDER_LSB2MSB)
      TIFFReverseBits(reinterpret_cast<std::uint8_t*>(block_.data()), std::ssize(block_));
    sink_.write(as_text(block_));
  }

  const ConstView& page_;
  const TiffForm& form_;
  bool big_endian_;
  int effort_;
  Sink& sink_;
  std::int64_t size_;   ///< Of a sample in the page.
  std::int64_t pitch_;  ///< Of a block.
  std::int64_t rows_;   ///< Of a whole block.
  std::vector<std::byte> block_;
  std::vector<std::byte> row_;
};

}  // namespace

void write_tiff_blocks(const ConstView& page, const TiffForm& form, bool big_endian, int effort,
                       Sink& sink, std::vector<std::int64_t>& edges) {
  BlockWriter writer(page, form, big_endian, effort, sink);
  for (int plane = 0; plane < form.planes(); ++plane) writer.write_plane(plane, edges);
}

}  // namespace pixfuse::io
