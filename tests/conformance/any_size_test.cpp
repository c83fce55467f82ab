// One plan for frames of any size gives each the bytes of a call on that frame alone.
#include "support/any_size.hpp"

#include "steps/any_size.hpp"
#include "steps/parser.hpp"
#include "support/random_cases.hpp"

namespace pixfuse::test {
namespace {

class AnySize : public OnEachBackend {};

TEST_P(AnySize, EachFilterAndType) {
  for (const AnySizeCase& test : any_size_cases()) EXPECT_TRUE(conforms(GetParam(), test));
}

TEST_P(AnySize, AtRandom) {
  for (const int seed : chain_seeds(30))
    ASSERT_TRUE(conforms(GetParam(), random_any_size_case(seed))) << "seed " << seed;
}

INSTANTIATE_TEST_SUITE_P(Each, AnySize, ::testing::Values(cuda_backend()),
                         ::testing::PrintToStringParamName());

TEST(PlansForAnySize, ExistWhereFramesComeToOneSizeOrOnlyPointsFollow) {
  const auto sizes = [](const char* pipeline) {
    const auto graph = steps::lower_for_any_size(steps::parse(pipeline), {64, 64, 3});
    return std::string(!graph ? "no plan" : (graph->fit()->has_one_size ? "one" : "their own"));
  };
  for (const char* pipeline : {"crop 64", "resize 64x64", "resize long=9 | pad to=9 | stats",
                               "rgb | resize 8 fit=cover | resize scale=2"})
    EXPECT_EQ(sizes(pipeline), "one") << pipeline;
  for (const char* pipeline : {"resize long=64 | gray | planar", "resize 64 fit=inside",
                               "resize 9x9 enlarge=false", "resize 9 fit=cover enlarge=false"})
    EXPECT_EQ(sizes(pipeline), "their own") << pipeline;
  for (const char* pipeline :
       {"", "flip vertical", "box 3 | resize 9x9", "pad 1 | resize 9x9", "pad 1 fill=3 | crop 99",
        "resize scale=2 | resize 9x9", "pad 1 border=mirror | crop 9", "resize long=9 | box 3",
        "resize long=9 | stats", "resize long=9 | expr \"x / width\"",
        "resize long=64 | rotate 90"})
    EXPECT_EQ(sizes(pipeline), "no plan") << pipeline;
}

}  // namespace
}  // namespace pixfuse::test
