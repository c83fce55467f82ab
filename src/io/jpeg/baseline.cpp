#include "io/jpeg/baseline.hpp"

#include <algorithm>
#include <numeric>
#include <span>

#include "io/jpeg/session.hpp"

namespace pixfuse::io {
namespace {

/// Returns its index.
int add_codes(std::vector<HuffmanCodes>& all, const JHUFF_TBL& table, bool is_dc) {
  HuffmanCodes codes{is_dc};
  std::ranges::copy(std::span(table.bits).subspan(1), codes.counts.begin());
  std::copy_n(table.huffval, std::reduce(codes.counts.begin(), codes.counts.end(), 0),
              codes.symbols.begin());
  const auto index = std::ranges::find(all, codes) - all.begin();
  if (index == std::ssize(all)) all.push_back(codes);
  return static_cast<int>(index);
}

}  // namespace

bool is_baseline(jpeg_decompress_struct& jpeg) {
  for (int i = 0; i < jpeg.comps_in_scan; ++i) {
    if (jpeg.cur_comp_info[i] != &jpeg.comp_info[i]) return false;
  }
  // A lossless scan, which libjpeg-turbo 3 reads, has its predictor in `Ss`.
  return jpeg.arith_code == 0 && jpeg.Ss == 0 && jpeg_has_multiple_scans(&jpeg) == 0 &&
         jpeg.scale_num == jpeg.scale_denom && jpeg.out_color_space != JCS_CMYK;
}

BaselineJpeg describe_baseline(const jpeg_decompress_struct& jpeg, std::int64_t scan_start) {
  const std::int64_t mcus = std::int64_t{jpeg.MCUs_per_row} * jpeg.MCU_rows_in_scan;
  BaselineJpeg found{.width = static_cast<int>(jpeg.image_width),
                     .height = static_cast<int>(jpeg.image_height),
                     .is_ycbcr = jpeg.jpeg_color_space == JCS_YCbCr,
                     .mcu = {jpeg.MCU_membership, jpeg.MCU_membership + jpeg.blocks_in_MCU},
                     .mcus_across = static_cast<int>(jpeg.MCUs_per_row),
                     .mcus = mcus,
                     .interval_mcus = jpeg.restart_interval > 0 ? jpeg.restart_interval : mcus,
                     .scan_start = scan_start};
  for (const jpeg_component_info& each : std::span(jpeg.comp_info, jpeg.num_components)) {
    found.components.push_back(
        {.width = static_cast<int>(each.downsampled_width),
         .height = static_cast<int>(each.downsampled_height),
         .mcu_across = each.MCU_width,
         .mcu_down = each.MCU_height,
         .zoom_x = jpeg.max_h_samp_factor / each.h_samp_factor,
         .zoom_y = jpeg.max_v_samp_factor / each.v_samp_factor,
         .dc_codes = add_codes(found.codes, *jpeg.dc_huff_tbl_ptrs[each.dc_tbl_no], true),
         .ac_codes = add_codes(found.codes, *jpeg.ac_huff_tbl_ptrs[each.ac_tbl_no], false)});
    std::ranges::copy(each.quant_table->quantval, found.components.back().quantisation.begin());
  }
  return found;
}

}  // namespace pixfuse::io
