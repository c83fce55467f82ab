// Decoding on a GPU, and our declarations of nvJPEG against its header.
#include "io/gpu_jpeg.hpp"

#if __has_include(<nvjpeg.h>)
#include <nvjpeg.h>
#elif __has_include("/usr/local/cuda/include/nvjpeg.h")
#include "/usr/local/cuda/include/nvjpeg.h"
#endif

#include <cstdlib>
#include <iostream>
#include <map>

#include "io/files.hpp"
#include "io/nvjpeg_api.hpp"

namespace pixfuse::test {
namespace {

TEST(GpuJpeg, OnlyAWholeBaselineFileIsOffered) {
  const auto file = encode(awkward_frames({40, 40, 3}).view(), "jpg");
  EXPECT_TRUE(io::suits_gpu(file));
  for (std::size_t size = 0; size < file.size(); ++size)
    ASSERT_FALSE(io::suits_gpu(std::span(file).first(size))) << size;
}

TEST(GpuJpeg, GrayWithAnySamplingFactorsGivesLibjpegsPixels) {
  auto file = encode(awkward_frames({100, 70}).view(), "jpg");
  const std::vector<int> exact = samples_of(Reader(file).read().image);
  const std::array baseline{std::byte{0xFF}, std::byte{0xC0}};
  std::byte& factors = std::ranges::search(file, baseline).begin()[11];
  const bool has_gpu = devices().size() > 1 && devices().back().usable;
  for (const int each : {0x11, 0x22, 0x41, 0x12}) {
    factors = static_cast<std::byte>(each);
    EXPECT_EQ(io::suits_gpu(file), each == 0x11) << each;
    const ReadOptions options{.decoding = has_gpu ? Decoding::gpu : Decoding::exact};
    EXPECT_EQ(samples_of(Reader(file, options).read().image.to(Device::cpu())), exact) << each;
  }
}

TEST(GpuJpeg, ABatchStaysNearLibjpegAndFailsFileByFile) {
  if (!devices().back().usable || devices().size() < 2) GTEST_SKIP() << "there is no GPU";
  const auto data = std::filesystem::path(PIXFUSE_SOURCE_DIR) / "../shared/data";
  if (!std::filesystem::exists(data)) GTEST_SKIP() << "the public data is not in ../shared/data";
  std::vector<std::filesystem::path> paths{data / "photos/kodim03.png"};
  for (const auto& entry : std::filesystem::recursive_directory_iterator(data)) {
    if (entry.path().extension() == ".jpg") paths.push_back(entry.path());
  }
  const auto whole = encode(read(paths.front()), "jpg");
  std::vector<Reader> readers;
  for (const auto& path : paths) readers.emplace_back(path, ReadOptions{.decoding = Decoding::gpu});
  readers.emplace_back(std::span(whole).first(whole.size() / 2),
                       ReadOptions{.decoding = Decoding::gpu});

  const auto outcomes = read_batch(readers);
  EXPECT_THAT(std::get<Error>(outcomes.back()).what(), HasSubstr("truncated"));
  int inexact = 0;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const Image& image = std::get<Page>(outcomes[i]).image;
    const Image exact = read(paths[i]);
    ASSERT_EQ(image.device(), Device::cuda(0));
    ASSERT_EQ(image.format(), exact.format()) << paths[i];
    const std::vector<int> ours = samples_of(image.to(Device::cpu()));
    const std::vector<int> theirs = samples_of(exact);
    const double share = 1.0 / static_cast<double>(ours.size());
    double differing = 0;
    double mean = 0;
    int worst = 0;
    for (std::size_t at = 0; at < ours.size(); ++at) {
      const int difference = std::abs(ours[at] - theirs[at]);
      differing += difference != 0 ? share : 0;
      mean += difference * share;
      worst = std::max(worst, difference);
    }
    std::cout << paths[i].filename().native() << ": " << 100 * differing
              << "% of bytes differ, by up to " << worst << '\n';
    EXPECT_LT(mean, 1) << paths[i];
    inexact += worst > 0 ? 1 : 0;
  }
  EXPECT_GT(inexact, 0) << "every file went to the CPU";
}

#ifdef NVJPEG_VER_MAJOR

/// The size of each parameter, negated for a pointer.
template <class Result, class... Parameters>
std::vector<int> shape_of(Result (*)(Parameters...)) {
  return {int{sizeof(Result)},
          (std::is_pointer_v<Parameters> ? -1 : 1) * int{sizeof(Parameters)}...};
}

struct Recorder {
  void bind(auto* member, const char* symbol) { shapes[symbol] = shape_of(member); }
  std::map<std::string, std::vector<int>> shapes;
};

#define DECLARED(function) std::pair(#function, shape_of(decltype(&function){}))

TEST(GpuJpeg, DeclarationsMatchTheHeader) {
  using namespace io::nvjpeg;
  Api api{};
  Recorder ours;
  bind_all(ours, api);
  EXPECT_EQ(ours.shapes,
            (std::map<std::string, std::vector<int>>{
                DECLARED(nvjpegCreateEx), DECLARED(nvjpegJpegStateCreate),
                DECLARED(nvjpegJpegStreamCreate), DECLARED(nvjpegJpegStreamParseHeader),
                DECLARED(nvjpegDecodeBatchedSupported), DECLARED(nvjpegDecodeBatchedInitialize),
                DECLARED(nvjpegDecodeBatched)}));
  static_assert(kSuccess == NVJPEG_STATUS_SUCCESS);
  static_assert(kHybridBackend == NVJPEG_BACKEND_GPU_HYBRID &&
                kHardwareBackend == NVJPEG_BACKEND_HARDWARE);
  static_assert(kGrayOutput == NVJPEG_OUTPUT_Y && kRgbOutput == NVJPEG_OUTPUT_RGBI);
  static_assert(kSmoothChroma == (NVJPEG_FLAGS_UPSAMPLING_WITH_INTERPOLATION));
  static_assert(sizeof(Planes) == sizeof(nvjpegImage_t) &&
                offsetof(Planes, pitch) == offsetof(nvjpegImage_t, pitch));
}

#else

TEST(GpuJpeg, DeclarationsMatchTheHeader) { GTEST_SKIP() << "nvjpeg.h was not found"; }

#endif

}  // namespace
}  // namespace pixfuse::test
