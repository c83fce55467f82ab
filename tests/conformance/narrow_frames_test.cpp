// Frames a few pixels wide, which the CPU runs sideways.
#include "conformance/families.hpp"
#include "core/fail.hpp"
#include "cpu/cpu.hpp"
#include "support/random_cases.hpp"

namespace pixfuse::test {
namespace {

bool has_sideways_pass(const std::string& pipeline, const Format& format) {
  return std::ranges::any_of(cpu::explain(lowered(pipeline, format)).passes, [](const auto& pass) {
    return pass.method.starts_with("column by column");
  });
}

class NarrowFrames : public OnEachBackend {
 protected:
  /// Packed, where one column is read in place, and laid out at random.
  static void check(const std::vector<std::string>& pipelines, const Kinds& kinds,
                    int least_width = 1) {
    Random random(1);
    for (const std::string& pipeline : pipelines) {
      for (const Kind& kind : kinds) {
        for (const int width : {least_width, draw(random, 2, 5)}) {
          Case test{pipeline, kind.sized(width, draw(random, 130, 200)), draw(random, 1, 2)};
          if (draw(random, 0, 1) == 0) {
            test.input = Layout::random(random, test.format);
            test.output = Layout::random(random, lowered(pipeline, test.format).output());
          }
          test.oddities = draw(random, 0, 2) == 0 ? Oddities::some : Oddities::none;
          test.stores_measured = draw(random, 0, 1) == 0;
          EXPECT_TRUE(has_sideways_pass(pipeline, test.format)) << to_string(test);
          EXPECT_TRUE(conforms(GetParam(), test));
        }
      }
    }
  }
};

TEST_P(NarrowFrames, Windows) {
  std::vector<std::string> pipelines{"box 4x7 border=shrink",
                                     "sobel",
                                     "sharpen",
                                     "median 3x5",
                                     "median 3x41",
                                     "erode 2x13",
                                     "dilate 7 shape=disk",
                                     "subtract (box 3x9) | add $like"};
  Random random(2);
  for (const std::string border :
       {"mirror", "symmetric", "replicate", "wrap", "constant fill=77"}) {
    for (const std::string& step :
         {std::string("box 4x7"), std::string("gaussian 1.3 size=3x7"), std::string("sauvola 3x5"),
          "convolve " + random_kernel(random, 3, 2, -9, 9),
          "convolve " + random_kernel(random, 4, 8, 0, 9)})
      pipelines.push_back(concat(step, " border=", border));
  }
  check(pipelines, kThreeTypes);
  check({"box 4x7", "gaussian 1.3 size=3x7 border=constant fill=77", "convolve 1,2,3/4,5,6"},
        kWithAlpha);
}

TEST_P(NarrowFrames, Geometry) {
  const std::vector<std::string> pipelines{
      "resize 1x50",
      "resize 2x333 filter=cubic",
      "resize 4x61 filter=lanczos",
      "box 3 | resize 3x40 filter=area",
      "resize 3x77 filter=nearest",
      "box 3 | flip horizontal",
      "box 3 | flip vertical",
      "translate 1,-9 border=wrap",
      "pad 1,2,0,5 fill=9",
      "rotate 0.5",
      "perspective 1,0.01,0/0.02,1,3/0.001,0.002,1",
      "affine 1,0.01,0/0.3,0.9,2 border=mirror filter=nearest | box 2"};
  check(pipelines, kThreeTypes);
  check(pipelines, kWithAlpha);
  for (const char* turn : {"rotate 90", "rotate 270"})
    EXPECT_TRUE(conforms(GetParam(), {turn, {150, 2, 3}}));
}

TEST_P(NarrowFrames, Planes) {
  check({"rgb | planar", "box 3 | convert f16 | planar", "add $real | box 2"}, kColour);
  check({"", "box 3 | planar"}, {{3, Type::u16, ChannelOrder::rgb, false, true}});
}

TEST_P(NarrowFrames, Measurements) {
  check({"stats", "count", "histogram", "threshold otsu", "box 3 | stats"}, kThreeTypes);
  for (const char* measure : {"smoothed", "gradient", "ratio", "tenengrad", "laplacian",
                              "modified-laplacian", "brenner", "vollath", "normalized-variance"}) {
    check({concat("focus ", measure)}, {{3}, {1, Type::f32}});
    check({concat("focus ", measure, " grid=2x7")}, {{1, Type::u16}, {1, Type::f32}}, 2);
  }
}

TEST_P(NarrowFrames, RandomChains) {
  int sideways = 0;
  for (const int seed : chain_seeds(100)) {
    Case test = random_case(seed);
    test.format.width = 1 + seed % 4;
    test.format.height += 64;
    test.input = test.output = {};
    try {
      sideways += has_sideways_pass(test.pipeline, test.format) ? 1 : 0;
    } catch (const Error& error) {
      if (error.category() == Category::pipeline) continue;  // it needs its own size
      throw;
    }
    ASSERT_TRUE(conforms(GetParam(), test)) << "seed " << seed;
  }
  EXPECT_GT(sideways, 30);
}

INSTANTIATE_TEST_SUITE_P(Each, NarrowFrames, ::testing::ValuesIn(cpu_backends()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace pixfuse::test
