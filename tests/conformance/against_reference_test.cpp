// Every step, and random chains of them, on every executor.

#include "conformance/backends.hpp"
#include "core/fail.hpp"
#include "support/planned_kernels.hpp"
#include "support/random_cases.hpp"

namespace pixfuse::test {
namespace {

class AgainstReference : public OnEachBackend {
 protected:
  static void check(const std::vector<std::string>& pipelines,
                    const std::vector<int>& channel_counts = {1, 2, 3, 4}) {
    for (const std::string& pipeline : pipelines) {
      for (const int channels : channel_counts) {
        EXPECT_TRUE(conforms_at_all_sizes(GetParam(), pipeline, channels));
      }
    }
  }

  /// The border on a pass's first window comes from addressing, and on later ones from patching.
  static void check_every_border(const std::string& step, bool may_shrink) {
    for (const std::string border :
         {"mirror", "symmetric", "replicate", "wrap", "constant fill=77", "shrink"}) {
      if (border == "shrink" && !may_shrink) continue;
      const std::string bordered = concat(step, " border=", border);
      check({bordered, "box 2 | " + bordered}, {1, 3});
    }
  }
};

TEST_P(AgainstReference, NoSteps) { check({""}); }

TEST_P(AgainstReference, TheExampleOfEveryStep) {
  for (const Workload& example : step_examples()) check({example.pipeline}, {3});
}

TEST_P(AgainstReference, BordersOfBox) { check_every_border("box 6x5", true); }
TEST_P(AgainstReference, BordersOfGaussian) { check_every_border("gaussian 1.2", false); }
TEST_P(AgainstReference, BordersOfConvolve) {
  check_every_border("convolve 1,-2,3,4/5,6,-7,8", false);
}
TEST_P(AgainstReference, BordersOfOpen) { check_every_border("open 4x2", true); }
TEST_P(AgainstReference, BordersOfTranslate) { check_every_border("translate -37,9", false); }

TEST_P(AgainstReference, EachMapKeepsItsOwnFill) {
  check({"translate 20,3 fill=10,20,30 | translate -7,-5 fill=40,50,60 | box 3 border=constant "
         "fill=9",
         "translate 33,2 fill=200,100,50 | gray | translate -3,4 fill=7 | threshold 100 | erode 2",
         "translate 5,5 fill=1,2,3 | resize scale=1.5 filter=floor | translate -40,1 border=wrap"},
        {3});
}

TEST_P(AgainstReference, Levels) {
  check(
      {"threshold -3", "threshold 0", "threshold 1", "threshold 127.5", "threshold 129 invert=true",
       "threshold 255", "threshold 256", "threshold 256 invert=true"},
      {1});
}

TEST_P(AgainstReference, MasksWithAGrayFillAreNotMasks) {
  check({"threshold 128 | translate 3,3 fill=99 | erode 3",
         "threshold 128 | open 3 border=constant fill=99", "threshold 128 | box 2 | dilate 3"},
        {1});
}

TEST_P(AgainstReference, PointsBetweenWindows) {
  check({"box 3 | gray | dilate 3",
         "threshold 90 | gray | box 3 | threshold 60 | threshold 1 invert=1",
         "erode 3 | threshold 99 | gray | threshold 30", "gaussian 1 | focus gradient"},
        {2, 3, 4});
}

TEST_P(AgainstReference, ResizesUpAndDown) {
  check({"resize scale=3 filter=floor", "resize scale=0.5 filter=nearest",
         "resize 333x7 filter=nearest | gray", "gray | resize scale=1.1 filter=floor | box 3"});
}

TEST_P(AgainstReference, WindowsOfEverySize) {
  for (const int side : {1, 2, 7, 16, 17, 18, 19, 33, 34, 51}) {
    check({concat("box ", side), concat("box ", side, " border=shrink")}, {side % 4 + 1});
  }
  check({"gaussian 0.1", "gaussian size=1", "gaussian size=15", "gaussian 6", "gaussian size=1x9",
         "erode 1", "dilate 15x1", "erode 1x15", "close 8"},
        {1, 3});
}

TEST_P(AgainstReference, WindowsLargerThanAnyTile) {
  for (const char* pipeline :
       {"box 301x259", "box 1001x3 border=shrink", "box 3x700 border=constant fill=200",
        "gaussian 40", "gray | erode 150x3 border=wrap | threshold 9",
        "dilate 2x140 border=constant fill=100",
        "translate 3,3 | box 400 border=symmetric | focus gradient"}) {
    EXPECT_TRUE(conforms(GetParam(), {pipeline, {90, 47, 3}, 2, {1, 2, 3}, {3, 2, 1}}));
  }
}

TEST_P(AgainstReference, KernelsOfEveryKind) {
  Random random(7);
  for (const std::string& kernel : {
           random_kernel(random, 9, 9, -3, 9),
           random_kernel(random, 3, 3, -128, 127) + " divisor=1 offset=128",
           random_kernel(random, 4, 2, -30000, 30000) + " divisor=-40001",
           random_kernel(random, 2, 3, 0, 1'000'000'000),
           std::string("-1,0,1/-2,0,2/-1,0,1 offset=127.5"),
           std::string("0.1234567,0.7654321/0.3141592,-0.2718281"),
           std::string("1,2,1/2,4,2/1,2,1 divisor=3"),
           std::string("200,100/400,200"),
           std::string("0,0/0,0 offset=9"),
           std::string("3 divisor=2 offset=-100"),
       }) {
    check({"convolve " + kernel}, {1, 3});
  }
  for (const int side : {15, 40}) {
    const std::string pipeline = "convolve " + random_kernel(random, side, side, -2, 5);
    EXPECT_TRUE(conforms(GetParam(), {pipeline, {101, 33, 3}, 1, {1, 2, 3}, {3, 2, 1}}));
  }
}

TEST_P(AgainstReference, ALongChain) {
  std::string pipeline = "gray";
  for (int i = 0; i < 12; ++i) pipeline += " | box 2 | dilate 2x1 | convolve -1,3,-1";
  EXPECT_TRUE(conforms(GetParam(), {pipeline, {300, 70, 3}}));
  for (int i = 0; i < 40; ++i) pipeline += concat(" | translate 1,", i % 2, " fill=", i);
  for (int i = 0; i < 40; ++i) pipeline += " | threshold 30 invert=true";
  EXPECT_TRUE(conforms(GetParam(), {pipeline, {300, 70, 3}}));
}

TEST_P(AgainstReference, RandomResizes) {
  for (const int seed : chain_seeds(40))
    ASSERT_TRUE(conforms(GetParam(), random_resampling_case(seed))) << "seed " << seed;
}

TEST_P(AgainstReference, RandomChains) {
  for (const int seed : chain_seeds(150)) {
    ASSERT_TRUE(conforms(GetParam(), random_case(seed))) << "seed " << seed;
  }
}

TEST_P(AgainstReference, RandomBranches) {
  for (const int seed : chain_seeds(100)) {
    ASSERT_TRUE(conforms(GetParam(), random_branching_case(seed))) << "seed " << seed;
  }
}

INSTANTIATE_TEST_SUITE_P(Each, AgainstReference, ::testing::ValuesIn(fast_backends()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace pixfuse::test
