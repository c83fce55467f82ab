// Frames large enough that most of a GPU's blocks touch no edge.
#include "cuda/cuda.hpp"
#include "support/planned_kernels.hpp"

namespace pixfuse::test {
namespace {

class ManyBlocks : public OnEachBackend {
 protected:
  static void check(const std::vector<Workload>& workloads) {
    for (const auto& [pipeline, kind] : workloads) {
      const Format format = kind.sized(1311, 421);
      EXPECT_TRUE(conforms(GetParam(), {pipeline, format, 2}));
      EXPECT_TRUE(conforms(GetParam(), {pipeline, format, 1, Layout::aligned(format)}));
    }
  }
};

TEST_P(ManyBlocks, FoundingJobs) { check(founding_jobs()); }
TEST_P(ManyBlocks, BranchesAndTypes) { check(branching_kernels()); }
TEST_P(ManyBlocks, Measurements) { check(measuring_kernels()); }

TEST_P(ManyBlocks, GeometryAfterWindows) {
  check({{"box 3 | translate 700,-300 border=mirror | dilate 3", {3}},
         {"sobel | crop 500x200 at=777,201 | flip vertical | focus tenengrad grid=7x3", {1}},
         {"box 3 | flip vertical | adaptive 5 | translate 9,-70 | focus gradient", {1}},
         {"erode 2 | pad 400,150,3,300 border=symmetric | flip horizontal", {3, Type::u16}}});
}

// Enough bytes that blocks ask for rows ahead, up to the last byte of the buffer.
TEST_P(ManyBlocks, BatchesLargerThanWhatIsFetchedAhead) {
  for (const char* pipeline : {"flip vertical | erode 3", "resize 400x99 filter=area"}) {
    EXPECT_TRUE(conforms(GetParam(), {pipeline, {1311, 421, 3}, 6, {3, 2}}));
  }
}

TEST_P(ManyBlocks, SmallFramesInBlocksOfTheirOwn) {
  Backend in_batches = GetParam();
  in_batches.prepare = [&](const Graph& graph) {
    return cuda::prepare(graph, GetParam().gpu(), {.in_batches = true});
  };
  for (const auto& [pipeline, kind] : founding_jobs())
    EXPECT_TRUE(conforms(in_batches, {pipeline, kind.sized(224, 224), 3}));
}

TEST_P(ManyBlocks, WarpsOfEverySlope) {
  check({{"rotate 75 border=mirror", {1}},
         {"rotate 160 expand=true", {3}},
         {"affine 0,1,0.5,1,0,0.25 filter=nearest", {2}},
         {"affine 0.0000001,0,600,0,0.0000001,200", {1}}});
}

// Fixed point is a little off in the first ones, and exact with many ties in the last ones.
TEST_P(ManyBlocks, WarpsNearTies) {
  for (const std::string filter : {"", " filter=nearest"}) {
    check({{"rotate 7" + filter, {1}},
           {"affine 1,0,0.3,0,1,-0.5" + filter, {3}},
           {"affine 10,0,0,0,3,0" + filter, {1}},
           {"affine 0.135,0,0,0,0.135,0 border=mirror" + filter, {4}},
           {"affine 1,0.001,900000000,0,1,0.1 border=wrap" + filter, {1}},
           {"affine 2,0,0.5,0,-2,400 fill=255" + filter, {2}},
           {"affine 1,0,0.5078125,0,1,0.4921875" + filter, {1}}});
  }
}

TEST_P(ManyBlocks, LargeRanks) {
  const std::vector<Workload> workloads{{"close 17", {1}},
                                        {"dilate 101x5", {3}},
                                        {"erode 3x75", {1, Type::f32}},
                                        {"dilate 23 shape=disk", {1}},
                                        {"median 9", {1, Type::u16}}};
  for (const auto& [pipeline, kind] : workloads)
    EXPECT_TRUE(conforms(GetParam(), {pipeline, kind.sized(600 / kind.channels, 200)}));
}

TEST_P(ManyBlocks, HistogramsOfManyBins) {
  for (const Format& format : {Format{2104, 600, 1, Type::u16}, Format{1100, 70, 1, Type::f32}}) {
    for (const char* pipeline : {"histogram", "threshold otsu"})
      EXPECT_TRUE(conforms(GetParam(), {pipeline, format, 2, Layout::aligned(format)}));
  }
}

TEST_P(ManyBlocks, WindowsThatNeedTheLargestBlocks) {
  check({{"box 51", {4}}, {"gaussian 6", {3}}});
}

// Those of `u8` take nearly all of a thread's registers. Smaller frames spare the reference.
TEST_P(ManyBlocks, WideGaussians) {
  const std::vector<Workload> workloads{{"gaussian 34", {1}},
                                        {"gaussian 21", {3}},
                                        {"gaussian 6", {1, Type::u16}},
                                        {"gaussian 12.2", {3, Type::u16}},
                                        {"gaussian 55", {1, Type::u16}}};
  for (const auto& [pipeline, kind] : workloads)
    EXPECT_TRUE(conforms(GetParam(), {pipeline, kind.sized(1200 / kind.channels, 330)}));
}

TEST_P(ManyBlocks, Resampling) {
  check({{"resize 437x140 filter=area", {3}},
         {"resize 1500x900 filter=cubic | crop 1000x500", {2}},
         {"resize 3x2 filter=lanczos", {1}},
         {"resize 90x40 antialias=false", {4}}});
}

TEST_P(ManyBlocks, ResamplingByWholeRatios) {
  for (const char* pipeline : {"resize 320x100 filter=area", "resize 240x75", "resize 1920x600",
                               "resize 480x77 filter=area", "resize 480x150 filter=cubic"}) {
    const Format format{960, 300, 3};
    EXPECT_TRUE(conforms(GetParam(), {pipeline, format, 1, Layout::aligned(format)}));
  }
}

// With aligned rows, these leave the tiles on a chunk, on a word, and on neither. In the last, most
// of each row is mirrored.
TEST_P(ManyBlocks, ShiftsBeforeWindows) {
  check({{"translate 32,5 | erode 3", {1}},
         {"translate -7,9 | flip vertical | box 3", {4}},
         {"translate 5,0 | erode 3", {3}},
         {"translate 1000,300 border=mirror | erode 3", {4}}});
}

INSTANTIATE_TEST_SUITE_P(Each, ManyBlocks, ::testing::Values(cuda_backend()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace pixfuse::test
