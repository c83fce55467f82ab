// Each of several outputs is what its own steps give alone.
#include "steps/outputs.hpp"
#include "conformance/backends.hpp"
#include "core/fail.hpp"
#include "steps/parser.hpp"
#include "support/random_cases.hpp"
#include "support/several_outputs.hpp"

namespace pixfuse::test {
namespace {

class SeveralOutputs : public OnEachBackend {
 protected:
  static void check(const std::string& pipeline, const std::vector<std::string>& alone) {
    for (const auto& [width, height] : {std::pair{1, 1}, {3, 90}, {301, 70}}) {
      for (const Kind& kind : {Kind{3}, Kind{1, Type::u16}, Kind{.channels = 3, .planar = true}}) {
        const Case whole{pipeline, kind.sized(width, height), 2};
        EXPECT_TRUE(each_conforms(GetParam(), OutputsCase{whole, alone}));
      }
    }
  }
};

TEST_P(SeveralOutputs, OfThreeSizes) {
  check(
      "name frame | resize 32x18 | output preview | use frame | resize 64x64 fit=pad | "
      "convert f16 | planar | output tensor | use frame | focus | output score",
      {"resize 32x18", "resize 64x64 fit=pad | convert f16 | planar", "focus"});
}

TEST_P(SeveralOutputs, GoOnFromTheImageThatWasMeasuredOrLaidInPlanes) {
  check("box 3 | stats | output a | output b | planar | output c | invert | output d",
        {"box 3 | stats", "box 3", "box 3 | planar", "box 3 | invert"});
}

TEST_P(SeveralOutputs, MayBeTheInputOrEachOther) {
  check("output a | output b | box 3 | output c | output d | convert f16 | output e | output f",
        {"", "", "box 3", "box 3", "box 3 | convert f16", "box 3 | convert f16"});
}

TEST_P(SeveralOutputs, ShareAWindowAndAReduction) {
  const std::string mask = "gray | gaussian 2 | threshold otsu";
  check(
      "gray | gaussian 2 | name soft | threshold otsu | output mask | count | output area | "
      "open 5 | output clean | use soft | histogram | output levels | sobel | output edges",
      {mask, mask + " | count", mask + " | open 5", "gray | gaussian 2 | histogram",
       "gray | gaussian 2 | sobel"});
}

TEST_P(SeveralOutputs, KeepAnImageThatResamplingCouldSkip) {
  check("rgb | channels 2,1,0 | output swapped | resize 2x2 | output small",
        {"rgb | channels 2,1,0", "rgb | channels 2,1,0 | resize 2x2"});
}

TEST_P(SeveralOutputs, OfOneSizeAndSeveralTypes) {
  check(
      "name f | output a | planar | output b | box 3 | name soft | convert f32 | output c | "
      "use soft | dilate 3 border=constant | planar | output d | use f | flip vertical | output e",
      {"", "planar", "box 3 | convert f32", "box 3 | dilate 3 border=constant | planar",
       "flip vertical"});
}

TEST_P(SeveralOutputs, AtRandom) {
  for (const int seed : chain_seeds(30))
    ASSERT_TRUE(each_conforms(GetParam(), random_outputs_case(seed))) << "seed " << seed;
}

INSTANTIATE_TEST_SUITE_P(Each, SeveralOutputs,
                         ::testing::Values(reference_backend(), cpu_backends().front(),
                                           cpu_backends().back(), cuda_backend()),
                         ::testing::PrintToStringParamName());

TEST(OneOfSeveralOutputs, IsTheSameWithOnlyItsOwnSteps) {
  for (const int seed : chain_seeds(30)) {
    const OutputsCase test = random_outputs_case(seed);
    const steps::Chain chain = steps::parse(test.whole.pipeline);
    for (std::size_t i = 0; i < test.alone.size(); ++i) {
      OutputsCase one{test.whole, {test.alone[i]}};
      one.whole.pipeline = steps::only_outputs(chain, {concat('o', i)}).text();
      ASSERT_TRUE(each_conforms(cpu_backends().front(), one)) << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace pixfuse::test
