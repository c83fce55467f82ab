// Planned kernels must compile for every generation of GPU. That needs NVRTC, but no GPU.
#include "cuda/jit/nvrtc.hpp"

#include <gmock/gmock.h>

#include <set>

#include "cuda/cuda.hpp"
#include "io/gpu_jpeg/decoder.hpp"
#include "steps/parser.hpp"
#include "support/open_numbers.hpp"
#include "support/planned_kernels.hpp"

namespace pixfuse::test {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

class Nvrtc : public ::testing::Test {
 protected:
  void SetUp() override {
    try {
      cuda::nvrtc_version();
    } catch (const Error& error) {
      GTEST_SKIP() << error.what();
    }
  }
};

class NvrtcForEach : public Nvrtc, public ::testing::WithParamInterface<int> {
 protected:
  static void compile(const std::string& text) {
    const cuda::Target target = cuda::nvrtc_target(GetParam());
    EXPECT_THAT(cuda::nvrtc_compile(text, target), StartsWith(target.ptx ? "//" : "\177ELF"));
  }

  static void compile(const std::vector<Workload>& workloads) {
    for (const auto& [pipeline, kind] : workloads) {
      const Graph graph = lowered(pipeline, kind.sized(640, 480));
      for (const cuda::Launch& launch : cuda::plan_launches(graph)) compile(launch.source.text);
    }
  }
};

TEST_P(NvrtcForEach, CompilesTheFoundingJobs) { compile(founding_jobs()); }
TEST_P(NvrtcForEach, CompilesEveryStage) { compile(other_planned_kernels()); }
TEST_P(NvrtcForEach, CompilesBranchesAndTypes) { compile(branching_kernels()); }
TEST_P(NvrtcForEach, CompilesMeasurements) { compile(measuring_kernels()); }
TEST_P(NvrtcForEach, CompilesWindowsThatFitNoTile) { compile(untiled_kernels()); }
TEST_P(NvrtcForEach, CompilesTheJpegDecoder) {
  for (const cuda::KernelSource& kernel : io::jpeg_kernels()) compile(kernel.text);
}

INSTANTIATE_TEST_SUITE_P(Capability, NvrtcForEach, ::testing::Values(75, 86, 90, 120),
                         ::testing::PrintToStringParamName());

// In the form for a batch of mixed sizes, which the tests above do not compile.
TEST_F(Nvrtc, CompilesTheExampleOfEveryStep) {
  std::set<std::string> kernels;
  for (const auto& [pipeline, kind] : step_examples()) {
    const auto program = cuda::plan(lowered(pipeline, kind.sized(640, 480)));
    for (const cuda::Launch& launch : program->launches) kernels.insert(launch.mixed_source.text);
  }
  ASSERT_GT(kernels.size(), 30);
  for (const std::string& text : kernels)
    EXPECT_THAT(cuda::nvrtc_compile(text, cuda::nvrtc_target(90)), StartsWith("\177ELF"));
}

TEST_F(Nvrtc, CompilesKernelsForOpenNumbers) {
  for (const OpenCase& test : open_cases()) {
    for (const cuda::Launch& launch : cuda::plan_launches(test.graph(test.kind.sized(640, 480)))) {
      EXPECT_THAT(cuda::nvrtc_compile(launch.source.text, cuda::nvrtc_target(75)),
                  StartsWith("\177ELF"));
    }
  }
}

TEST_F(Nvrtc, GivesPtxOnlyToAGpuNewerThanItself) {
  EXPECT_FALSE(cuda::nvrtc_target(90).ptx);
  const cuda::Target future = cuda::nvrtc_target(990);
  EXPECT_TRUE(future.ptx);
  const Graph graph = steps::parse("threshold 1").lower({64, 64});
  EXPECT_THAT(cuda::nvrtc_compile(cuda::plan_launches(graph)[0].source.text, future),
              HasSubstr(".entry pass"));
}

TEST_F(Nvrtc, ShowsWhatItCouldNotCompile) {
  EXPECT_THAT([] { cuda::nvrtc_compile("int broken = missing_name;", cuda::nvrtc_target(90)); },
              ::testing::ThrowsMessage<Error>(HasSubstr("\"missing_name\" is undefined")));
}

}  // namespace
}  // namespace pixfuse::test
