#include "io/jpeg/coding.hpp"

#include <algorithm>
#include <numeric>

#include "core/interrupt.hpp"
#include "io/big_endian.hpp"
#include "io/jpeg/session.hpp"

namespace pixfuse::io {
namespace {

constexpr int kDefaultQuality = 95;
/// libjpeg-turbo keeps eight times a step in 16 bits.
constexpr unsigned kCoarsestStep = 8191;

const JOCTET* octets(const void* bytes) { return static_cast<const JOCTET*>(bytes); }

/// The standard tables have a code for every symbol, and fitted ones only for those that occur.
bool is_fitted(const JHUFF_TBL* table) {
  constexpr int kAllSymbols = 162;
  return table != nullptr && std::accumulate(table->bits + 1, table->bits + 17, 0) != kAllSymbols;
}

void set_coding(jpeg_compress_struct& jpeg, const JpegCoding& coding) {
  jpeg_set_defaults(&jpeg);
  if (coding.is_rgb && jpeg.input_components == 3) jpeg_set_colorspace(&jpeg, JCS_RGB);
  jpeg.write_JFIF_header = jpeg.write_Adobe_marker = FALSE;  // they are among the metadata
  if (coding.quality) jpeg_set_quality(&jpeg, *coding.quality, TRUE);
  for (int i = 0; i < NUM_QUANT_TBLS && !coding.quality; ++i) {
    if (coding.tables[i]) jpeg_add_quant_table(&jpeg, i, coding.tables[i]->data(), 100, FALSE);
  }
  for (int c = 0; c < jpeg.num_components; ++c) {
    const JpegCoding::Component& wanted = coding.components[c];
    jpeg_component_info& component = jpeg.comp_info[c];
    component.quant_tbl_no = coding.quality ? component.quant_tbl_no : wanted.table;
    if (jpeg.num_components == 1) break;
    component.component_id = wanted.id;
    component.h_samp_factor = wanted.across;
    component.v_samp_factor = wanted.down;
  }
  jpeg.arith_code = coding.is_arithmetic ? TRUE : FALSE;
  jpeg.optimize_coding = coding.has_own_huffman_tables && !coding.is_arithmetic ? TRUE : FALSE;
  jpeg.restart_interval = coding.restart_interval;
  if (coding.is_progressive) jpeg_simple_progression(&jpeg);
}

}  // namespace

JpegCoding::JpegCoding() : quality(kDefaultQuality) {}

JpegCoding::JpegCoding(std::string_view segments) {
  const std::string file = concat("\xFF\xD8", segments);
  const Source source(std::as_bytes(std::span(file)));
  JpegSession<jpeg_decompress_struct> session("cannot decode the JPEG", source.file());
  auto& jpeg = session.state;
  session.trap.run([&] {
    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, octets(file.data()), file.size());
    jpeg_read_header(&jpeg, TRUE);
  });
  for (int i = 0; i < NUM_QUANT_TBLS; ++i) {
    if (jpeg.quant_tbl_ptrs[i] == nullptr) continue;
    std::ranges::transform(jpeg.quant_tbl_ptrs[i]->quantval, tables[i].emplace().begin(),
                           [](unsigned step) { return std::min(step, kCoarsestStep); });
  }
  int blocks = 0;
  for (int c = 0; c < 3; ++c) {
    // A gray source lends its table to the colours that a result may have.
    const jpeg_component_info& from = jpeg.comp_info[std::min(c, jpeg.num_components - 1)];
    components[c] = {.id = c + 1, .table = from.quant_tbl_no};
    if (jpeg.num_components == 3)
      components[c] = {from.component_id, from.h_samp_factor, from.v_samp_factor,
                       from.quant_tbl_no};
    blocks += components[c].across * components[c].down;
    // A table may be defined only before a later scan.
    if (from.quant_tbl_no >= NUM_QUANT_TBLS || !tables[from.quant_tbl_no])
      quality = kDefaultQuality;
  }
  if (blocks > C_MAX_BLOCKS_IN_MCU) override_with({.subsampling = Subsampling::yuv444});
  is_progressive = jpeg.progressive_mode != 0;
  is_arithmetic = jpeg.arith_code != 0;
  has_own_huffman_tables = is_fitted(jpeg.ac_huff_tbl_ptrs[0]);
  restart_interval = jpeg.restart_interval;
}

void JpegCoding::override_with(const WriteOptions& options) {
  if (options.quality) quality = options.quality;
  if (options.subsampling == Subsampling::automatic) return;
  for (Component& component : components) component.across = component.down = 1;
  components[0].across = options.subsampling == Subsampling::yuv444 ? 1 : 2;
  components[0].down = options.subsampling == Subsampling::yuv420 ? 2 : 1;
}

void compress_jpeg(const ConstView& page, const JpegCoding& coding, std::string_view segments,
                   Sink& sink, JpegParts parts) {
  const Format& format = page.format();
  JpegSession<jpeg_compress_struct> session("cannot encode a JPEG", sink.file());
  auto& jpeg = session.state;
  session.trap.run([&] {
    jpeg_create_compress(&jpeg);
    jpeg_stdio_dest(&jpeg, sink.file());
    jpeg.image_width = static_cast<JDIMENSION>(format.width);
    jpeg.image_height = static_cast<JDIMENSION>(format.height);
    jpeg.input_components = format.channels;
    jpeg.in_color_space = format.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    set_coding(jpeg, coding);
    if (parts == JpegParts::only_tables) return jpeg_write_tables(&jpeg);
    jpeg_suppress_tables(&jpeg, parts == JpegParts::all ? FALSE : TRUE);
    jpeg_start_compress(&jpeg, FALSE);
    while (!segments.empty()) {
      const unsigned length = big_endian_at(segments, 2, 2);
      jpeg_write_marker(&jpeg, static_cast<int>(big_endian_at(segments, 1, 1)),
                        octets(segments.data() + 4), length - 2);
      segments.remove_prefix(2 + length);
    }
    while (jpeg.next_scanline < jpeg.image_height) {
      stop_if_interrupted();
      auto* row = const_cast<JSAMPROW>(octets(page.row(jpeg.next_scanline)));
      jpeg_write_scanlines(&jpeg, &row, 1);
    }
    jpeg_finish_compress(&jpeg);
  });
}

}  // namespace pixfuse::io
