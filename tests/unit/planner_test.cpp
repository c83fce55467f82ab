// What the planner folds and simplifies, and where it ends a pass.
#include "plan/plan.hpp"
#include "steps/parser.hpp"
#include "support/planned_kernels.hpp"
#include "unit/checks.hpp"

namespace pixfuse::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

bool always(const plan::Pass& /*pass*/) { return true; }

plan::Plan planned(const std::string& pipeline, const plan::Fusible& fusible = always) {
  return plan::make_plan(steps::parse(pipeline).lower({10, 8, 3}), fusible);
}

/// For each pass, an `m` for each folded map and then an `o` for each operation.
std::string outline(const std::string& pipeline, const plan::Fusible& fusible = always) {
  std::string text;
  for (const plan::Pass& pass : planned(pipeline, fusible)) {
    text += concat('[', std::string(pass.addressing.map_count(), 'm'),
                   std::string(pass.operations.size(), 'o'), ']');
  }
  return text;
}

Linear only_window(const std::string& pipeline) {
  return std::get<Linear>(planned(pipeline).at(0).operations.at(0).primitive);
}

Explanation on_gpu(const std::string& pipeline, const Format& format = {3840, 2160, 3}) {
  return Pipeline::parse(pipeline).explain(format, {.device = Device::cuda()});
}

TEST(Planner, FoldsGeometryIntoTheReadEvenAcrossPoints) {
  EXPECT_EQ(outline(""), "[]");
  EXPECT_EQ(outline("translate 1,1 | resize scale=2 filter=floor"), "[mm]");
  EXPECT_EQ(outline("gray | translate 1,1 | threshold 9 | translate 2,2 | box 3"), "[mmooo]");
  EXPECT_EQ(outline("gray | gray | open 3 | focus gradient"), "[oooo]");
}

TEST(Planner, EndsAPassBeforeWhatReadsAWindowFromAfar) {
  EXPECT_EQ(outline("box 3 | translate 1,1 | box 3"), "[o][mo]");
  EXPECT_EQ(outline("box 3 | gray | resize scale=2 filter=floor"), "[oo][m]");
  EXPECT_EQ(outline("gray | box 3 border=wrap | box 3"), "[ooo]");
  EXPECT_EQ(outline("box 3 | box 3 border=wrap"), "[o][o]");
  EXPECT_EQ(outline("open 3 border=wrap"), "[o][o]");
}

TEST(Planner, EndsAPassWhereTheBackEndDeclines) {
  const auto pairs = [](const plan::Pass& pass) { return pass.operations.size() <= 2; };
  EXPECT_EQ(outline("gray | box 3 | open 3 | box 5", pairs), "[oo][oo][o]");
  const auto never = [](const plan::Pass&) { return false; };
  EXPECT_EQ(outline("gray | box 3", never), "[o][o]");
  const plan::Plan passes = planned("gray | resize 5x4 filter=floor | box 3", never);
  ASSERT_EQ(passes.size(), 3U);
  EXPECT_EQ(to_string(passes[1].input), "10x8, 1 channel, u8");
  EXPECT_EQ(to_string(passes[2].input), "5x4, 1 channel, u8");
}

TEST(Planner, EachMapKeepsItsBoundsAndTakesItsFillThroughLaterPoints) {
  const plan::Addressing read =
      planned("translate 3,0 fill=255,0,0 | gray | translate -1,2 fill=7").at(0).addressing;
  std::vector<int> columns;
  for (int x = 0; x < 10; ++x) columns.push_back(read.column(x));
  EXPECT_THAT(columns, ElementsAre(-1, -1, 0, 1, 2, 3, 4, 5, 6, -2));
  EXPECT_EQ(read.row(1), -2);
  EXPECT_EQ(read.row(2), 0);
  EXPECT_EQ(read.fill(-1)[0], 76);
  EXPECT_EQ(read.fill(-2)[0], 7);
}

TEST(Planner, FactorsAKernelAndCancelsCommonFactors) {
  const Linear linear = only_window("convolve 10,20,10/30,60,30");
  ASSERT_TRUE(std::holds_alternative<Separable>(linear.weights));
  EXPECT_THAT(std::get<Separable>(linear.weights).row, ElementsAre(1, 2, 1));
  EXPECT_THAT(std::get<Separable>(linear.weights).column, ElementsAre(1, 3));
  EXPECT_EQ(linear.divisor, 16);
  EXPECT_EQ(linear.bias, 8);
  EXPECT_EQ(only_window("gaussian size=5").divisor, 256);
  for (const std::string kernel : {"1,2/3,4", "-1,1/-1,1", "0,0/0,0", "1,0/0,1"}) {
    EXPECT_TRUE(std::holds_alternative<Dense>(only_window("convolve " + kernel).weights)) << kernel;
  }
}

TEST(Planner, KnowsWhichImagesAreMasks) {
  const auto is_mask = [](const std::string& pipeline) {
    return planned(pipeline + " | erode 3").back().operations.back().input_is_mask;
  };
  EXPECT_TRUE(is_mask("threshold 9"));
  EXPECT_TRUE(is_mask("threshold 9 | dilate 3 | translate 1,1 fill=255"));
  EXPECT_FALSE(is_mask("dilate 3"));
  EXPECT_FALSE(is_mask("threshold 9 | gray"));
  EXPECT_FALSE(is_mask("threshold 9 | box 3"));
  EXPECT_FALSE(is_mask("threshold 9 | translate 1,1 fill=0,9,0"));
  EXPECT_FALSE(is_mask("threshold 9 | dilate 3 border=constant fill=9"));
}

TEST(Explain, TheFoundingJobsAndOtherShortChainsAreOneKernel) {
  std::vector<Workload> jobs = founding_jobs();
  jobs.push_back({"gray | box 7 | dilate 5", {3}});
  for (const auto& [pipeline, kind] : jobs) {
    EXPECT_EQ(on_gpu(pipeline, kind.sized(3840, 2160)).kernels, 1) << pipeline;
    EXPECT_EQ(on_gpu(pipeline, kind.sized(3839, 2159)).kernels, 1) << pipeline;
  }
}

TEST(Explain, ListsEachPassAndItsOperations) {
  const Explanation plan = on_gpu("gray | erode 3 | resize 8x6 filter=floor");
  EXPECT_EQ(plan.device, Device::cuda());
  EXPECT_EQ(plan.output, (Format{8, 6}));
  EXPECT_EQ(plan.kernels, 2);
  ASSERT_EQ(plan.passes.size(), 2U);
  EXPECT_THAT(plan.passes[0].operations,
              ElementsAre("read 3840x2160, 3 channels, u8", HasSubstr("mix"),
                          HasSubstr("least of 3x3"), "store 3840x2160, 1 channel, u8"));
  EXPECT_THAT(plan.passes[1].operations.at(1), HasSubstr("folded into the read"));
}

TEST(Explain, SaysWhenAWindowFitsNoTile) {
  const Explanation plan = on_gpu("box 1001");
  EXPECT_EQ(plan.kernels, 2);
  EXPECT_THAT(plan.passes.at(0).method, HasSubstr("fits no tile"));
}

}  // namespace
}  // namespace pixfuse::test
