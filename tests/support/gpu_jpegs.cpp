#include "support/gpu_jpegs.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <list>

#include "io/gpu_jpeg/decoder.hpp"
#include "io/reader_state.hpp"
#include "support/random_cases.hpp"
#include "support/random_jpegs.hpp"

namespace pixfuse::test {
namespace {

constexpr std::size_t kJpegsInBatch = 100;
/// A damaged header may claim any size.
const ReadOptions kJpegLimits{.max_pixels = 1 << 24, .decoding = Decoding::gpu};

struct JpegVerdict {
  bool is_decoded = false;
  double walked_on_host = 0;
  std::string fault = {};  ///< How the GPU's outcome differs from libjpeg's, if it does.
};

std::string difference(std::span<const std::byte> ours, const JpegBytes& file) try {
  const Image image = decode(file, {.decoding = Decoding::cpu});
  const std::span theirs(image.view().data(), image.format().frame_bytes());
  const auto at = std::ranges::mismatch(ours, theirs).in1 - ours.begin();
  if (at == std::ssize(ours)) return "";
  return concat("byte ", at % image.format().row_bytes(), " of row ",
                at / image.format().row_bytes(), " is ", std::to_integer<int>(ours[at]), ", not ",
                std::to_integer<int>(theirs[at]));
} catch (const Error& error) {
  return concat("libjpeg refuses it: ", error.what());
}

/// In one batch. Each image starts at any address, and ends where its memory does.
std::vector<JpegVerdict> verdicts_on(cuda::Gpu& gpu, std::span<const JpegBytes> files) {
  struct Offer {
    std::size_t index;
    Reader reader;
    Memory memory;
    io::GpuJpeg jpeg;
  };
  std::list<Offer> offers;
  std::vector<io::GpuJpeg*> batch;
  for (std::size_t i = 0; i < files.size(); ++i) {
    try {
      Reader reader(files[i], kJpegLimits);
      Reader::State& state = reader.state();
      std::optional<io::BaselineJpeg> coding = state.baseline();
      if (!coding) continue;
      const Format format = reader.peek().format;
      const auto offset = static_cast<std::int64_t>(i % 4);
      Memory memory = gpu.allocate(offset + format.frame_bytes());
      io::GpuJpeg jpeg{std::move(*coding), &*state.source, state.select().orientation,
                       View(memory.get() + offset, format)};
      offers.push_back({i, std::move(reader), std::move(memory), std::move(jpeg)});
      batch.push_back(&offers.back().jpeg);
    } catch (const Error& error) {
      if (error.category() == Category::device || error.category() == Category::internal) throw;
    }
  }
  io::decode_on_gpu(batch, {gpu, nullptr, on_threads(0)});

  std::vector<JpegVerdict> verdicts(files.size());
  for (const auto& [index, reader, memory, jpeg] : offers) {
    if (!jpeg.is_decoded) continue;
    std::vector<std::byte> pixels(jpeg.upright.format().frame_bytes());
    gpu.download(pixels.data(), jpeg.upright.data(), std::ssize(pixels), nullptr);
    verdicts[index] = {true, jpeg.walked_on_host, difference(pixels, files[index])};
  }
  return verdicts;
}

/// Gives the share of the files that the GPU decoded.
template <class Make>
double check_seeded_jpegs(cuda::Gpu& gpu, int usual, Make file_for) {
  const std::vector<int> seeds = chain_seeds(usual);
  double decoded = 0;
  for (std::size_t first = 0; first < seeds.size(); first += kJpegsInBatch) {
    std::vector<JpegBytes> files(std::min(kJpegsInBatch, seeds.size() - first));
    parallel_for(std::ssize(files), 0,
                 [&](std::int64_t i) { files[i] = file_for(seeds[first + i]); });
    const std::vector<JpegVerdict> verdicts = verdicts_on(gpu, files);
    for (std::size_t i = 0; i < files.size(); ++i) {
      EXPECT_EQ(verdicts[i].fault, "") << to_string(random_recipe(seeds[first + i]));
      decoded += verdicts[i].is_decoded ? 1 : 0;
    }
  }
  std::cout << "The GPU decoded " << decoded << " of " << seeds.size() << " files\n";
  return decoded / static_cast<double>(seeds.size());
}

/// The place after the first such marker.
JpegBytes::iterator after_marker(JpegBytes& file, int code) {
  return std::ranges::search(file, std::array{std::byte{0xFF}, static_cast<std::byte>(code)}).end();
}

}  // namespace

void expect_random_jpegs_to_be_exact(cuda::Gpu& gpu, int usual) {
  // Only the coarsest steps can take a block out of the range where all decoders agree.
  EXPECT_GE(check_seeded_jpegs(gpu, usual, [](int seed) { return jpeg_of(random_recipe(seed)); }),
            0.99);
}

void expect_damaged_jpegs_to_be_exact_or_declined(cuda::Gpu& gpu, int usual) {
  const double decoded = check_seeded_jpegs(
      gpu, usual, [](int seed) { return damaged(jpeg_of(random_recipe(seed)), seed); });
  EXPECT_GT(decoded, 0.1);  // a flipped bit often leaves a valid file
  EXPECT_LT(decoded, 0.7);
}

void expect_public_jpegs_to_be_exact(cuda::Gpu& gpu) {
  const auto data = std::filesystem::path(PIXFUSE_SOURCE_DIR) / "../shared/data/jpeg";
  if (!std::filesystem::exists(data)) GTEST_SKIP() << "the public data is not in ../shared/data";
  std::vector<std::string> names;
  std::vector<JpegBytes> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(data)) {
    if (!entry.is_regular_file()) continue;
    io::Source source(entry.path());
    files.emplace_back(source.bytes().begin(), source.bytes().end());
    names.push_back(entry.path().filename());
  }
  ASSERT_GE(files.size(), 5);
  const std::vector<JpegVerdict> verdicts = verdicts_on(gpu, files);
  for (std::size_t i = 0; i < files.size(); ++i) {
    const auto starts = [&](const char* kind) { return names[i].starts_with(kind); };
    const bool is_for_cpu =
        std::ranges::any_of(std::array{"arith", "prog", "cmyk", "ycck"}, starts);
    EXPECT_EQ(verdicts[i].is_decoded, !is_for_cpu) << names[i];
    EXPECT_EQ(verdicts[i].fault, "") << names[i];
    EXPECT_LT(verdicts[i].walked_on_host, 0.1) << names[i];
  }
}

void expect_walks_to_be_joined(cuda::Gpu& gpu, int width, int height) {
  double most_walked = 0;
  for (const Codes codes : {Codes::standard, Codes::optimised, Codes::shared}) {
    for (const Content content :
         {Content::smooth, Content::flat, Content::stripes, Content::patches}) {
      const JpegRecipe recipe{.width = width, .height = height, .content = content, .codes = codes};
      const JpegVerdict verdict = verdicts_on(gpu, std::array{jpeg_of(recipe)}).front();
      EXPECT_TRUE(verdict.is_decoded) << to_string(recipe);
      EXPECT_EQ(verdict.fault, "") << to_string(recipe);
      if (content == Content::smooth) {
        EXPECT_LT(verdict.walked_on_host, 0.05) << to_string(recipe);
      }
      most_walked = std::max(most_walked, verdict.walked_on_host);
    }
  }
  EXPECT_GT(most_walked, 0.2) << "no file needs the host's walks";
}

void expect_unusual_jpegs_to_be_exact_or_declined(cuda::Gpu& gpu) {
  std::vector<JpegBytes> files;
  for (std::uint32_t seed = 0; seed < 60; ++seed) {
    JpegBytes& file =
        files.emplace_back(jpeg_of({.width = 8,
                                    .height = 16,
                                    .content = seed % 2 == 0 ? Content::noise : Content::stripes,
                                    .colours = Colours::gray,
                                    .sampling = {0x11},
                                    .quality = 100,
                                    .seed = seed}));
    // Each step was 1. The larger ones overflow libjpeg's 16 bits.
    std::fill_n(after_marker(file, 0xDB) + 3, 64, static_cast<std::byte>(1 + seed * seed / 14));
  }
  JpegBytes& filled =
      files.emplace_back(jpeg_of({.width = 40, .height = 40, .restart_interval = 2}));
  for (const int code : {0xD1, 0xD9})
    filled.insert(after_marker(filled, code) - 1, 3, std::byte{0xFF});

  const std::vector<JpegVerdict> verdicts = verdicts_on(gpu, files);
  for (std::size_t i = 0; i < files.size(); ++i) EXPECT_EQ(verdicts[i].fault, "") << i;
  EXPECT_TRUE(verdicts[0].is_decoded);
  EXPECT_FALSE(verdicts[58].is_decoded);
  EXPECT_TRUE(verdicts.back().is_decoded);
}

}  // namespace pixfuse::test
