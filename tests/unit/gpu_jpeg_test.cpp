// JPEGs that are bound for a GPU: its kernels, and then the calls that use them.

#include "cuda/driver/driver_gpu.hpp"
#include "pixfuse/jobs.hpp"
#include "support/gpu_jpegs.hpp"
#include "support/random_jpegs.hpp"
#include "support/scratch_folder.hpp"
#include "unit/gpu_api.hpp"

namespace pixfuse::test {
namespace {

class GpuJpegKernels : public GpuApi {
 protected:
  static cuda::Gpu& gpu() { return cuda::DriverGpu::get(0); }
};

TEST_F(GpuJpegKernels, RandomFiles) { expect_random_jpegs_to_be_exact(gpu(), 10'000); }
TEST_F(GpuJpegKernels, DamagedFiles) { expect_damaged_jpegs_to_be_exact_or_declined(gpu(), 3000); }
TEST_F(GpuJpegKernels, UnusualFiles) { expect_unusual_jpegs_to_be_exact_or_declined(gpu()); }
TEST_F(GpuJpegKernels, PublicFiles) { expect_public_jpegs_to_be_exact(gpu()); }
TEST_F(GpuJpegKernels, WalksAreJoined) { expect_walks_to_be_joined(gpu(), 3000, 2000); }

class GpuApiJpeg : public GpuApi {
 protected:
  /// Good files, damaged ones, and some of another format.
  static std::vector<JpegBytes> mixed_files() {
    std::vector<JpegBytes> files;
    for (std::uint32_t seed = 0; seed < 60; ++seed) {
      JpegBytes file = jpeg_of(random_recipe(seed));
      files.push_back(seed % 10 == 0  ? encode(decode(file), "png")
                      : seed % 2 == 1 ? damaged(file, seed)
                                      : file);
    }
    return files;
  }

  static std::string bytes_in(const Image& image) {
    const Image host = image.to(Device::cpu());
    return {reinterpret_cast<const char*>(host.view().data()),
            static_cast<std::size_t>(host.format().frame_bytes())};
  }

  /// For each file, its format and pixels or its error.
  static std::vector<std::string> outcomes_of(std::span<const JpegBytes> files,
                                              const ReadOptions& options, Device expected) {
    std::vector<Reader> readers;
    for (const JpegBytes& file : files) readers.emplace_back(file, options);
    std::vector<std::string> outcomes;
    for (const auto& outcome : read_batch(readers)) {
      const auto* page = std::get_if<Page>(&outcome);
      EXPECT_TRUE(page == nullptr || page->image.device() == expected);
      outcomes.push_back(page != nullptr ? to_string(page->image.format()) + bytes_in(page->image)
                                         : std::get<Error>(outcome).what());
    }
    return outcomes;
  }
};

TEST_F(GpuApiJpeg, ABatchGivesTheCpusPixelsAndErrors) {
  const std::vector<JpegBytes> files = mixed_files();
  const std::vector<std::string> expected = outcomes_of(files, {}, Device::cpu());
  const auto is_error = [](const std::string& text) { return text.starts_with("cannot decode"); };
  ASSERT_GT(std::ranges::count_if(expected, is_error), 5);
  const Device gpu = Device::cuda();
  EXPECT_TRUE(outcomes_of(files, {.device = gpu}, gpu) == expected);
  EXPECT_TRUE(outcomes_of(files, {.decoding = Decoding::gpu}, gpu) == expected);
  EXPECT_TRUE(outcomes_of(files, {.decoding = Decoding::cpu, .device = gpu}, gpu) == expected);
  EXPECT_TRUE(outcomes_of(files, {.decoding = Decoding::gpu, .device = Device::cpu()},
                          Device::cpu()) == expected);
}

TEST_F(GpuApiJpeg, AFileIsReadInPiecesIntoTheCallersView) {
  const ScratchFolder folder;
  const std::filesystem::path path = folder.path() / "a.jpg";
  write_bytes(path, jpeg_of({.width = 500,
                             .height = 400,
                             .content = Content::noise,
                             .quality = 100,
                             .restart_interval = 7,
                             .orientation = 6}));
  ASSERT_GT(file_size(path), 300'000);
  const Image expected = read(path);
  Image wide({401, 500, 3}, 1, Device::cuda());
  const View bottom_up(wide.view().row(499), expected.format(),
                       {.pitch = -wide.view().pitch(), .device = wide.device()});
  Reader reader(path);
  reader.read(bottom_up);
  EXPECT_TRUE(reader.at_end());
  Image image(expected.format());
  copy(bottom_up, image);
  EXPECT_TRUE(bytes_in(image) == bytes_in(expected));
}

TEST_F(GpuApiJpeg, LimitsComeBeforeAnyMemory) {
  const JpegBytes file = jpeg_of({.width = 100, .height = 100});
  EXPECT_THAT([&] { decode(file, {.max_pixels = 9999, .device = Device::cuda()}); },
              ::testing::ThrowsMessage<Error>(::testing::HasSubstr("max_pixels")));
}

TEST_F(GpuApiJpeg, AFolderGivesTheCpusFilesAndErrors) {
  const ScratchFolder folder;
  create_directory(folder.path() / "in");
  int number = 0;
  for (const JpegBytes& file : mixed_files())
    write_bytes(folder.path() / concat("in/", number++, ".jpg"), file);
  const auto outcome_on = [&](Device device) {
    const std::filesystem::path out = folder.path() / to_string(device);
    std::string outcome;
    run_job({.pipeline = Pipeline::parse("rgb | resize 20x10"),
             .inputs = {folder.path() / "in"},
             .output = out,
             .options = {.device = device},
             .format = "ppm"},
            {.on_error = [&](const JobFile&, const Error& error) { outcome += error.what(); }});
    for (int i = 0; i < number; ++i) {
      if (const auto path = out / concat(i, ".ppm"); exists(path)) outcome += bytes_in(read(path));
    }
    return outcome;
  };
  const std::string expected = outcome_on(Device::cpu());
  ASSERT_GT(expected.size(), 30 * 600);
  EXPECT_TRUE(outcome_on(Device::cuda()) == expected);
}

}  // namespace
}  // namespace pixfuse::test
