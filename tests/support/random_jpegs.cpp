#include "support/random_jpegs.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <random>
#include <span>

#include "core/fail.hpp"
#include "io/jpeg/session.hpp"
#include "io/metadata/exif.hpp"

namespace pixfuse::test {
namespace {

class JpegDice {
 public:
  explicit JpegDice(std::uint32_t seed) : bits_(seed) {}

  /// Both ends included.
  int between(int low, int high) { return low + static_cast<int>(bits_() % (high - low + 1)); }

 private:
  std::mt19937 bits_;
};

std::vector<JSAMPLE> samples_for(const JpegRecipe& recipe, int channels, JpegDice& dice) {
  const std::array base{dice.between(0, 255), dice.between(0, 255), dice.between(0, 255)};
  const int period = 1 << dice.between(0, 4);
  const int grain = dice.between(0, 30);
  const auto sample = [&](Content content, int x, int y, int c) {
    if (content == Content::flat) return base[c];
    if (content == Content::noise)
      return recipe.seed % 3 == 0 ? 255 * dice.between(0, 1) : dice.between(0, 255);
    if (content == Content::stripes)
      return (x / period + y / 16) % 2 == 0 ? base[c] : 255 - base[c];
    const double wave = std::sin(x * 0.07 + c) * std::cos(y * 0.05 + x * y * 1e-4);
    return base[c] / 2 + 64 + static_cast<int>(90 * wave) + dice.between(-grain, grain);
  };
  std::vector<JSAMPLE> samples;
  for (int y = 0; y < recipe.height; ++y) {
    for (int x = 0; x < recipe.width; ++x) {
      const auto patch = static_cast<Content>((x / 150 + y / 40) % 4);
      const Content content = recipe.content == Content::patches ? patch : recipe.content;
      for (int c = 0; c < channels; ++c)
        samples.push_back(std::clamp(sample(content, x, y, c), 0, 255));
    }
  }
  return samples;
}

/// Gives the table's symbols a new order, and codes of random lengths.
void scramble(JHUFF_TBL& table, JpegDice& dice) {
  int count = 0;
  for (int length = 1; length <= 16; ++length) count += std::exchange(table.bits[length], 0);
  for (int i = 1; i < count; ++i) std::swap(table.huffval[i], table.huffval[dice.between(0, i)]);
  const int longest = dice.between(8, 16);
  int room = (1 << 16) - 1;  // no code is all ones
  for (int left = count - 1; left >= 0; --left) {
    int length = dice.between(1, longest);
    while (room - (1 << (16 - length)) < left << (16 - longest)) ++length;
    room -= 1 << (16 - length);
    ++table.bits[length];
  }
}

void choose_codes(jpeg_compress_struct& jpeg, Codes codes, JpegDice& dice) {
  jpeg.optimize_coding = codes == Codes::optimised ? TRUE : FALSE;
  for (int i = 0; codes == Codes::shared && i < jpeg.num_components; ++i)
    jpeg.comp_info[i].dc_tbl_no = jpeg.comp_info[i].ac_tbl_no = 0;
  if (codes != Codes::random) return;
  for (auto* tables : {jpeg.dc_huff_tbl_ptrs, jpeg.ac_huff_tbl_ptrs}) {
    tables[2] = jpeg_alloc_huff_table(reinterpret_cast<j_common_ptr>(&jpeg));
    *tables[2] = *tables[0];
    for (int i = 0; i < 3; ++i) scramble(*tables[i], dice);
  }
  for (int i = 0; i < jpeg.num_components; ++i) {
    jpeg.comp_info[i].dc_tbl_no = dice.between(0, 2);
    jpeg.comp_info[i].ac_tbl_no = dice.between(0, 2);
  }
}

/// Any that libjpeg can undo, in an MCU of up to ten blocks.
std::array<int, 3> random_sampling(JpegDice& dice) {
  while (true) {
    std::array<int, 3> across{};
    std::array<int, 3> down{};
    std::ranges::generate(across, [&] { return dice.between(1, dice.between(1, 4)); });
    std::ranges::generate(down, [&] { return dice.between(1, dice.between(1, 4)); });
    std::array<int, 3> sampling{};
    int blocks = 0;
    bool divides = true;
    for (int c = 0; c < 3; ++c) {
      sampling[c] = 16 * across[c] + down[c];
      blocks += across[c] * down[c];
      divides = divides && std::ranges::max(across) % across[c] == 0 &&
                std::ranges::max(down) % down[c] == 0;
    }
    if (divides && blocks <= 10) return sampling;
  }
}

}  // namespace

std::string to_string(const JpegRecipe& recipe) {
  std::string sampling;
  for (const int each : recipe.sampling) sampling += concat(' ', each / 16, 'x', each % 16);
  return concat("seed ", recipe.seed, ": ", recipe.width, 'x', recipe.height, ", content ",
                static_cast<int>(recipe.content), ", colours ", static_cast<int>(recipe.colours),
                ", sampling", sampling, ", quality ", recipe.quality, ", codes ",
                static_cast<int>(recipe.codes), ", restarts ", recipe.restart_interval,
                ", orientation ", recipe.orientation);
}

JpegRecipe random_recipe(std::uint32_t seed) {
  JpegDice dice(seed);
  const auto side = [&] {
    return dice.between(1, std::array{6, 20, 70, 140, 330}[dice.between(0, 4)]);
  };
  JpegRecipe recipe{.width = side(), .height = side(), .seed = seed};
  recipe.content = static_cast<Content>(dice.between(0, 4));
  recipe.colours =
      std::array{Colours::gray, Colours::rgb, Colours::ycbcr}[std::min(dice.between(0, 7), 2)];
  recipe.sampling[0] = std::array{0x11, 0x21, 0x12, 0x22}[dice.between(0, 3)];
  if (dice.between(0, 2) == 0) recipe.sampling = random_sampling(dice);
  recipe.quality = std::min(dice.between(1, 105), 100);
  recipe.codes = static_cast<Codes>(dice.between(0, 3));
  recipe.restart_interval = dice.between(0, 2) == 0 ? dice.between(1, dice.between(1, 60)) : 0;
  recipe.orientation = std::max(dice.between(-6, 8), 1);
  return recipe;
}

JpegBytes jpeg_of(const JpegRecipe& recipe) {
  JpegDice dice(recipe.seed);
  const int channels = recipe.colours == Colours::gray ? 1 : 3;
  std::vector<JSAMPLE> samples = samples_for(recipe, channels, dice);

  jpeg_error_mgr errors{};
  jpeg_compress_struct jpeg{};
  jpeg.err = jpeg_std_error(&errors);
  errors.emit_message = [](j_common_ptr, int) {};  // it remarks on steps of 16 bits
  jpeg_create_compress(&jpeg);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&jpeg, &bytes, &size);
  jpeg.image_width = recipe.width;
  jpeg.image_height = recipe.height;
  jpeg.input_components = channels;
  jpeg.in_color_space = channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&jpeg);
  if (recipe.colours == Colours::rgb) jpeg_set_colorspace(&jpeg, JCS_RGB);
  jpeg_set_quality(&jpeg, recipe.quality, recipe.seed % 2 == 0 ? TRUE : FALSE);
  for (int c = 0; c < channels; ++c) {
    jpeg.comp_info[c].h_samp_factor = recipe.sampling[c] / 16;
    jpeg.comp_info[c].v_samp_factor = recipe.sampling[c] % 16;
  }
  choose_codes(jpeg, recipe.codes, dice);
  jpeg.restart_interval = recipe.restart_interval;

  jpeg_start_compress(&jpeg, TRUE);
  const std::string exif = std::string("Exif\0\0", 6) + io::exif_for_viewing(recipe.orientation);
  jpeg_write_marker(&jpeg, JPEG_APP0 + 1, reinterpret_cast<const JOCTET*>(exif.data()),
                    exif.size());
  for (std::size_t at = 0; at < samples.size(); at += samples.size() / recipe.height) {
    JSAMPROW row = &samples[at];
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  const auto written = std::as_bytes(std::span(bytes, size));
  JpegBytes file(written.begin(), written.end());
  std::free(bytes);
  return file;
}

JpegBytes damaged(JpegBytes file, std::uint32_t seed) {
  JpegDice dice(seed);
  const std::array marker{std::byte{0xFF}, std::byte{0xDA}};
  const auto scan = static_cast<int>(std::ranges::search(file, marker).begin() - file.begin());
  for (int left = dice.between(1, dice.between(1, 4)); left > 0 && file.size() > 3; --left) {
    const int last = static_cast<int>(file.size()) - 1;
    const int place = dice.between(dice.between(0, 2) == 0 ? 2 : std::min(scan, last), last);
    const auto at = file.begin() + place;
    const int count = std::min(dice.between(1, dice.between(1, 300)), last + 1 - place);
    const auto value =
        static_cast<std::byte>(std::array{0, 0xFF, 0xD0, dice.between(0, 255)}[dice.between(0, 3)]);
    switch (dice.between(0, 15)) {
      case 0: file.erase(at, file.end()); break;
      case 1: file.erase(at, at + count); break;
      case 2: file.insert(at, count, value); break;
      case 3: std::fill_n(at, count, value); break;
      case 4: file.insert(file.end() - 2, count % 9, value); break;
      case 5:
      case 6: *at = value; break;
      default: *at ^= static_cast<std::byte>(1 << dice.between(0, 7));
    }
  }
  return file;
}

}  // namespace pixfuse::test
