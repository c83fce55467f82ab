// `$name` in the library: numbers and images that are given when a pipeline runs.
#include <array>

#include "unit/checks.hpp"

namespace pixfuse::test {
namespace {

using ::testing::ElementsAre;

class RunTimeValues : public ::testing::Test {
 protected:
  template <class Call>
  static ::testing::AssertionResult wrong(const char* words, Call call) {
    return refuses(Category::argument, words, call);
  }

  std::array<std::uint8_t, 4> pixels{10, 20, 30, 40};
  std::array<std::uint8_t, 6> darks{1, 2, 3, 4, 5, 6};
  const ConstView input{pixels.data(), {2, 1}, {.frames = 2}};
  const Pipeline pipeline = Pipeline::parse("subtract $Dark scale=$gain");

  View dark(int first, int frames) { return {&darks.at(first), {2, 1}, {.frames = frames}}; }
};

TEST_F(RunTimeValues, EachRunTakesItsOwn) {
  const auto run = [&](const Variables& variables) {
    return samples_of(pipeline.run(input, {.variables = variables}));
  };
  EXPECT_THAT(pipeline.variable_names(), ElementsAre("dark", "gain"));
  EXPECT_THAT(run({{"dark", 5}, {"gain", 1}}), ElementsAre(5, 15, 25, 35));
  EXPECT_THAT(run({{"DARK", 5}, {"gain", 2}, {"unused", 0}}), ElementsAre(10, 30, 50, 70));
  EXPECT_THAT(run({{"dark", dark(0, 1)}, {"gain", 1}}), ElementsAre(9, 18, 29, 38));
  EXPECT_THAT(run({{"dark", dark(2, 2)}, {"gain", 1}}), ElementsAre(7, 16, 25, 34));
}

TEST_F(RunTimeValues, WrongOnesAreRefusedWithTheRemedy) {
  const auto run = [&](const Variables& variables) {
    return [=, this] { return pipeline.run(input, {.variables = variables}); };
  };
  EXPECT_TRUE(refuses(Category::pipeline, "$gain has no value; give it one", run({{"dark", 1}})));
  EXPECT_TRUE(refuses(Category::pipeline, "resize or crop",
                      run({{"dark", ConstView(darks.data(), {3, 1})}, {"gain", 1}})));
  EXPECT_TRUE(wrong("one frame, or one for each", run({{"dark", dark(0, 3)}, {"gain", 1}})));
  EXPECT_TRUE(wrong("needs pixels", run({{"dark", Format{2, 1}}, {"gain", 1}})));
  EXPECT_TRUE(wrong("given twice", run({{"dark", 1}, {"Dark", 1}, {"gain", 1}})));
  const ConstView elsewhere(darks.data(), {2, 1}, {.device = Device::cuda()});
  EXPECT_TRUE(wrong("$dark is on cuda:0", run({{"dark", elsewhere}, {"gain", 1}})));
  EXPECT_TRUE(wrong("overlaps", [&] {
    pipeline.run(input, dark(0, 2), {.variables = {{"dark", dark(3, 1)}, {"gain", 1}}});
  }));
}

TEST_F(RunTimeValues, APreparedRunFixesNumbersAndFormatsButNotPixels) {
  const Prepared ready =
      pipeline.prepare({2, 1}, {.variables = {{"dark", Format{2, 1}}, {"gain", 2}}});
  Image result({2, 1}, 2);
  const auto run = [&](const Variables& variables) {
    return [&, variables] {
      ready.run(input, result, {.variables = variables});
      return samples_of(result);
    };
  };
  EXPECT_THAT(run({{"dark", dark(0, 1)}})(), ElementsAre(18, 36, 58, 76));
  EXPECT_THAT(run({{"dark", dark(4, 1)}, {"gain", 2}})(), ElementsAre(10, 28, 50, 68));
  EXPECT_TRUE(wrong("needs pixels", run({})));
  EXPECT_THAT(run({{"dark", dark(0, 1)}, {"gain", 3}})(), ElementsAre(27, 54, 87, 114));
  EXPECT_TRUE(wrong("prepared for 2x1", run({{"dark", ConstView(darks.data(), {2, 1, 3})}})));
}

}  // namespace
}  // namespace pixfuse::test
