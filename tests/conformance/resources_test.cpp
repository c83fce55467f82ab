// What a run must not cost: a started GPU, a new kernel, or memory that is never given back.
#include <gtest/gtest.h>
#include <malloc.h>

#include <cstdlib>
#include <set>

#include "core/fail.hpp"
#include "cuda/cuda.hpp"
#include "cuda/driver/api.hpp"
#include "steps/parser.hpp"
#include "support/backend.hpp"
#include "support/planned_kernels.hpp"
#include "support/random_cases.hpp"

namespace pixfuse::test {
namespace {

enum ChildOutcome { as_promised, started_cuda, start_went_unseen };

ChildOutcome run_small_work() {
  const Canvas input({64, 64, 3});
  for (const Workload& job : founding_jobs()) {
    const Pipeline pipeline = Pipeline::parse(job.pipeline);
    if (pipeline.measures()) {
      std::ignore = pipeline.measure(input.view());
    } else {
      std::ignore = pipeline.run(input.view());
    }
    std::ignore = pipeline.explain(input.view().format(), {.device = Device::cuda()});
  }
  if (cuda::driver_was_requested()) return started_cuda;
  devices();
  return cuda::driver_was_requested() ? as_promised : start_went_unseen;
}

TEST(SmallWork, NeverStartsCuda) {
  // This style starts the program afresh, so that other tests cannot have started CUDA.
  ::testing::GTEST_FLAG(death_test_style) = "threadsafe";
  EXPECT_EXIT(std::_Exit(run_small_work()), ::testing::ExitedWithCode(as_promised), "");
}

std::string kernel_text(const std::string& pipeline, const Format& format = {640, 480, 3}) {
  std::string text;
  for (const cuda::Launch& launch : cuda::plan_launches(steps::parse(pipeline).lower(format))) {
    text += launch.source.text;
  }
  return text;
}

TEST(KernelText, DependsOnChannelsAndWindows) {
  EXPECT_NE(kernel_text("erode 3"), kernel_text("erode 5"));
  EXPECT_NE(kernel_text("erode 3"), kernel_text("erode 3", {640, 480, 1}));
}

TEST(KernelText, IsTheSameAtEverySize) {
  for (const auto& [pipeline, kind] : founding_jobs()) {
    const std::string usual = kernel_text(pipeline, kind.sized(3840, 2160));
    for (const auto& [width, height] : {std::pair{1, 1}, {17, 5}, {641, 3}, {3839, 2159}}) {
      EXPECT_EQ(kernel_text(pipeline, kind.sized(width, height)), usual)
          << pipeline << ", at " << width << 'x' << height;
    }
  }
}

TEST(KernelText, IsTheSameForNewLevelsShiftsAndRatios) {
  const std::vector<std::vector<std::string>> families{
      {"threshold 128", "threshold 0", "threshold 3.5 invert=true", "threshold 999"},
      {"translate 200,200", "translate -3,1 fill=1,2,3", "translate 16,0 border=wrap"},
      {"translate 1,1 | box 5", "translate -77,30 fill=9 | box 5"},
      {"resize scale=2 filter=nearest", "resize scale=0.3 filter=floor",
       "resize 77x9 filter=floor"},
      {"convolve -1,0,1", "convolve -1,0,1 offset=128", "convolve -1,0,1 offset=-7"},
      {"gaussian 1 size=7", "gaussian 1.1 size=7", "gaussian size=7"},
  };
  for (const auto& family : families) {
    const std::string first = kernel_text(family[0]);
    for (const std::string& pipeline : std::span(family).subspan(1)) {
      EXPECT_EQ(kernel_text(pipeline), first) << pipeline;
    }
  }
}

TEST(KernelText, IsTheSameForNewWeights) {
  Random random(11);
  std::set<std::string> texts;
  for (int i = 0; i < 20; ++i) {
    texts.insert(kernel_text("convolve " + random_kernel(random, 9, 9, -3, 9)));
  }
  EXPECT_EQ(texts.size(), 1U);
}

std::int64_t heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
}

using ManySizes = ::testing::TestWithParam<std::string>;

TEST_P(ManySizes, LeaveTheHeapLevel) {
  const Device device = Device::parse(GetParam());
  if (device == Device::cuda() && !gpu_obstacle().empty()) GTEST_SKIP() << gpu_obstacle();
  if (heap_bytes() == 0) GTEST_SKIP() << "this allocator does not say what it holds";

  const Pipeline pipeline = Pipeline::parse("threshold 99 | dilate 2x1");
  const Canvas pixels({200, 20});
  Random random(12);
  const auto call = [&](int count) {
    for (int i = 0; i < count; ++i) {
      const ConstView input(pixels.view().data(), {draw(random, 1, 200), draw(random, 1, 20)});
      std::ignore = pipeline.run(input, {.device = device});
    }
  };
  call(1'000);
  const std::int64_t settled = heap_bytes();
  call(9'000);
  // Keeping even the smallest block of each call, 32 bytes, would come to more.
  EXPECT_LT(heap_bytes() - settled, 256 << 10);
}

INSTANTIATE_TEST_SUITE_P(On, ManySizes, ::testing::Values("cpu", "cuda", "reference"),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace pixfuse::test
