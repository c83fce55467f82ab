#include "io/jpeg/input.hpp"

#include <algorithm>

namespace pixfuse::io {

JpegInput::JpegInput(Source& source) : jpeg_source_mgr{} {
  init_source = term_source = [](j_decompress_ptr) {};
  fill_input_buffer = fill;
  skip_input_data = skip;
  resync_to_restart = jpeg_resync_to_restart;
  if (source.in_memory()) {
    next_input_byte = start_ = reinterpret_cast<const JOCTET*>(source.bytes().data());
    bytes_in_buffer = given_ = source.size();
  } else {
    source.seek(0);
    file_ = source.file();
    block_ = allocate_host(kBlockBytes);
  }
}

void JpegInput::attach(jpeg_decompress_struct& jpeg) {
  jpeg.src = this;
  jpeg.err->emit_message = on_message;
  jpeg.err->error_exit = on_error;
}

void JpegInput::check_complete(const jpeg_decompress_struct& jpeg) const {
  for (int c = 0; is_past_end_ && c < jpeg.num_components; ++c) {
    // A component gets its table with its first scan, and the bits that are still due count down.
    const bool is_whole =
        jpeg.comp_info[c].quant_table != nullptr &&
        (jpeg.coef_bits == nullptr || std::ranges::count(jpeg.coef_bits[c], 0) == DCTSIZE2);
    if (!is_whole) fail_truncated();
  }
}

boolean JpegInput::fill(j_decompress_ptr jpeg) {
  static constexpr std::array<JOCTET, 2> kEndMarker{0xFF, JPEG_EOI};
  JpegInput& self = of(jpeg);
  self.next_input_byte = self.start_ = reinterpret_cast<const JOCTET*>(self.block_.get());
  self.bytes_in_buffer =
      self.block_ ? std::fread(self.block_.get(), 1, kBlockBytes, self.file_) : 0;
  self.given_ += static_cast<std::int64_t>(self.bytes_in_buffer);
  if (self.bytes_in_buffer > 0) return TRUE;
  // Perhaps only the end marker is missing. If more is, the Huffman decoder says so. The arithmetic
  // one would not, since its data may leave out trailing zeros.
  if (self.is_past_end_ || jpeg->input_scan_number == 0 || jpeg->arith_code != 0 ||
      (self.file_ != nullptr && std::ferror(self.file_) != 0))
    ERREXIT(jpeg, JWRN_JPEG_EOF);
  self.is_past_end_ = true;
  self.next_input_byte = self.start_ = kEndMarker.data();
  self.bytes_in_buffer = kEndMarker.size();
  return TRUE;
}

void JpegInput::skip(j_decompress_ptr jpeg, long count) {
  auto left = static_cast<std::size_t>(std::max(count, 0L));
  for (; left > jpeg->src->bytes_in_buffer; fill(jpeg)) left -= jpeg->src->bytes_in_buffer;
  jpeg->src->next_input_byte += left;
  jpeg->src->bytes_in_buffer -= left;
}

/// Padding is zeros, or a long run of another byte.
std::int64_t JpegInput::padding_before_marker(int bytes_read) const {
  constexpr std::int64_t kLongRun = 4;
  const JOCTET* end = next_input_byte - bytes_read;
  while (end > start_ && end[-1] == 0xFF) --end;
  const JOCTET* first = end;
  while (first > start_ && first[-1] == end[-1]) --first;
  if (first == start_) return INT32_MAX;  // it may reach back into a block that is gone
  if (*first != 0) return end - first >= kLongRun ? end - first : 0;
  return end - first - (first[-1] == 0xFF ? 1 : 0);  // in coded data, a zero follows each FF
}

/// A flipped bit often makes a scan's pixels end before its data does, and those extraneous bytes
/// are all that libjpeg notices. It may report the ones before a restart only at a later marker.
void JpegInput::on_message(j_common_ptr state, int level) {
  auto* jpeg = reinterpret_cast<j_decompress_ptr>(state);
  JpegInput& self = of(jpeg);
  const jpeg_error_mgr& message = *state->err;
  if (level < 0 && self.is_past_end_) on_error(state);
  if (message.msg_code == JTRC_RST) {
    const std::int64_t here = self.padding_before_marker(1);
    self.padding_ = std::max<std::int64_t>(self.padding_ + here, 0);
    ++self.restarts_;
    self.padded_restarts_ += here > 0 ? 1 : 0;
  }
  if (message.msg_code == JWRN_EXTRANEOUS_DATA && jpeg->input_scan_number > 0) {
    const std::int64_t here = self.padding_before_marker(0);
    // Coded data ends in a zero now and then, but a camera that pads does so often.
    const std::int64_t earlier = 4 * self.padded_restarts_ >= self.restarts_ ? self.padding_ : 0;
    if (message.msg_parm.i[0] > earlier + here) on_error(state);
    const bool is_restart = (message.msg_parm.i[1] & ~7) == JPEG_RST0;
    self.padding_ = is_restart ? -here : 0;  // a restart's own message follows
  }
  JpegSession<jpeg_decompress_struct>::on_message(state, level);
}

void JpegInput::on_error(j_common_ptr state) {
  const bool is_past_end = of(reinterpret_cast<j_decompress_ptr>(state)).is_past_end_;
  if (is_past_end && state->err->msg_code != JERR_OUT_OF_MEMORY)
    state->err->msg_code = JWRN_JPEG_EOF;
  JpegSession<jpeg_decompress_struct>::on_error(state);
}

}  // namespace pixfuse::io
