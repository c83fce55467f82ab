// What the planner folds and simplifies, and where it ends a pass.
#include <sstream>

#include "cuda/cuda.hpp"
#include "plan/addressing.hpp"
#include "plan/masks.hpp"
#include "plan/partition.hpp"
#include "plan/structure.hpp"
#include "steps/parser.hpp"
#include "support/planned_kernels.hpp"
#include "unit/checks.hpp"

namespace pixfuse::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Graph graph_of(const std::string& pipeline) { return steps::parse(pipeline).lower({10, 8, 3}); }

bool always(const plan::Group& /*group*/) { return true; }

/// For each group, an `r` for each read, an `n` for each node, and an `s` for each store.
std::string outline(const Graph& graph, const plan::CanFuse& can_fuse = always) {
  std::string text;
  for (const plan::Group& group : plan::partition(graph, can_fuse)) {
    text += concat('[', std::string(group.reads.size(), 'r'), std::string(group.nodes.size(), 'n'),
                   std::string(group.stores.size(), 's'), ']');
  }
  return text;
}

Linear only_window(const std::string& pipeline) {
  return std::get<Linear>(plan::simplify(graph_of(pipeline))[1].primitive);
}

Explanation on_gpu(const std::string& pipeline, const Format& format = {3840, 2160, 3}) {
  return Pipeline::parse(pipeline).explain(format, {.device = Device::cuda()});
}

TEST(Planner, GroupsAllThatTheBackEndAllows) {
  EXPECT_EQ(outline(graph_of("")), "[rs]");
  EXPECT_EQ(outline(graph_of("gray | translate 1,1 | threshold 9 | box 3")), "[rnnnns]");
  EXPECT_EQ(outline(graph_of("box 3 | sharpen")), "[rnnns]");
}

TEST(Planner, EndsAPassAtADependencyOnTheWholeImage) {
  EXPECT_EQ(outline(graph_of("gray | open 3 | focus gradient")), "[rnnnn][rn]");
  // A point is worked out again, and a window is stored.
  EXPECT_EQ(outline(graph_of("gray | threshold otsu")), "[rnn][rn][rrnns]");
  EXPECT_EQ(outline(graph_of("box 3 | threshold otsu")), "[rns][rn][rn][rrns]");
}

TEST(Planner, AMeasurementStoresItsImageOnTheWay) {
  Graph graph = graph_of("gray | box 3 | focus gradient");
  graph.store_measured();
  EXPECT_EQ(outline(graph), "[rnnns][rn]");
}

TEST(Planner, EndsAPassWhereTheBackEndDeclines) {
  const auto pairs = [](const plan::Group& group) { return group.nodes.size() <= 2; };
  EXPECT_EQ(outline(graph_of("gray | box 3 | open 3 | box 5"), pairs), "[rnns][rnns][rns]");
  const auto never = [](const plan::Group&) { return false; };
  EXPECT_EQ(outline(graph_of("gray | box 3"), never), "[rns][rns]");
  EXPECT_EQ(outline(graph_of("sharpen"), never), "[rns][rrns]");
}

TEST(Planner, EachMapKeepsItsBoundsAndTakesItsFillThroughLaterPoints) {
  const Graph graph = graph_of("translate 3,0 fill=255,0,0 | gray | translate -1,2 fill=7");
  plan::Addressing read(graph.input());
  read.fold(std::get<Remap>(graph[1].primitive));
  read.carry_fills(graph[2].primitive);
  read.fold(std::get<Remap>(graph[3].primitive));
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
    const Graph graph = graph_of(pipeline);
    return static_cast<bool>(plan::find_masks(graph)[graph.result()]);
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

TEST(Explain, ReductionsOfOneImageShareAPass) {
  EXPECT_EQ(on_gpu("focus").kernels, 1);
  EXPECT_EQ(on_gpu("focus ratio grid=4x3").kernels, 1);
  EXPECT_EQ(on_gpu("threshold otsu | count").kernels, 2);  // the second needs the first
}

TEST(Planner, OneKernelServesEverySigmaOfAGaussianOfOneSize) {
  for (const int channels : {1, 3}) {
    for (const int size : {3, 5, 13}) {
      const steps::Chain chain = steps::parse(concat("gaussian $v size=", size));
      const auto text = [&](double sigma) {
        const Graph graph = chain.bound({{"v", sigma}}).lower({640, 480, channels});
        return cuda::plan_launches(graph).front().source.text;
      };
      for (int i = 2; i <= 100; ++i) EXPECT_EQ(text(0.05 * i), text(1)) << size << ' ' << i;
    }
  }
}

TEST(Layout, FitsTheSharedMemoryOfEachGeneration) {
  // What a multiprocessor has, and what a block may have: sm_75, sm_80, sm_86 and sm_90.
  for (const auto& [kib, kib_per_block] : {std::pair{64, 64}, {164, 163}, {100, 99}, {228, 227}}) {
    const cuda::Tuning tuning{.shared = cuda::SharedLimits::of_multiprocessor(kib << 10)};
    for (const auto& [pipeline, kind] : other_planned_kernels()) {
      const Graph graph = lowered(pipeline, kind.sized(640, 480));
      const std::vector<cuda::Launch> launches = cuda::plan_launches(graph, tuning);
      EXPECT_EQ(std::ssize(launches), std::ssize(cuda::plan_launches(graph))) << pipeline;
      for (const cuda::Launch& launch : launches) {
        EXPECT_LE(launch.source.shared_bytes, kib_per_block << 10) << pipeline;
      }
    }
  }
}

TEST(Layout, WideGaussiansFitTheTilesOfAnH100) {
  const cuda::Tuning tuning{.shared = cuda::SharedLimits::of_multiprocessor(228 << 10)};
  const std::vector<Workload> workloads{{"gaussian 38", {1}},
                                        {"gaussian 24", {3}},
                                        {"gaussian 55", {1, Type::u16}},
                                        {"gaussian 50", {3, Type::u16}}};
  for (const auto& [pipeline, kind] : workloads) {
    const Graph graph = lowered(pipeline, kind.sized(640, 480));
    const std::vector<cuda::Launch> launches = cuda::plan_launches(graph, tuning);
    EXPECT_EQ(std::ssize(launches), kind.type == Type::u8 ? 1 : 2) << pipeline;
    for (const cuda::Launch& launch : launches) {
      EXPECT_GT(launch.source.shared_bytes, 0) << pipeline;
      EXPECT_LE(launch.source.shared_bytes, 227 << 10) << pipeline;
    }
  }
}

TEST(Layout, BatchesOfSmallFramesHaveBlocksThatWasteLittle) {
  for (const auto& [pipeline, kind] : founding_jobs()) {
    const auto launch = [&](int side, bool in_batches) {
      return cuda::plan_launches(lowered(pipeline, kind.sized(side, side)),
                                 {.in_batches = in_batches})[0];
    };
    EXPECT_EQ(launch(1000, true).source.text, launch(1000, false).source.text) << pipeline;
    const cuda::Launch small = launch(224, true);
    const std::string& text = small.source.text;
    std::istringstream block(text.substr(text.find("a.frames, ")));
    std::string word;
    int width = 0;
    int height = 0;
    ASSERT_TRUE(block >> word >> width >> word >> height);
    const auto covered = small.blocks_across * width * small.blocks_down * height;
    EXPECT_LT(2 * covered, 3 * small.width * small.height) << pipeline;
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

TEST(Explain, WorkIsNotRepeatedManyTimesForAHalo) {
  EXPECT_EQ(on_gpu("gray | resize 3000x2000 | box 5").kernels, 2);
  EXPECT_EQ(on_gpu("gray | resize 3000x2000 | box 201").kernels, 3);
  EXPECT_EQ(on_gpu("gray | box 201").kernels, 1);
}

TEST(Explain, AVastReductionTakesOneAxisAtATime) {
  EXPECT_EQ(on_gpu("resize 32x18").kernels, 1);
  EXPECT_EQ(on_gpu("resize 1x1").kernels, 2);
}

TEST(Explain, AVeryLongRowIsNotMovedWithinAPass) {
  EXPECT_EQ(on_gpu("box 3 | flip horizontal", {100'000, 2}).kernels, 1);
  EXPECT_EQ(on_gpu("box 3 | flip horizontal", {100'000'000, 2}).kernels, 2);
}

TEST(Explain, SaysWhenAWindowFitsNoTile) {
  const Explanation plan = on_gpu("box 1001");
  EXPECT_EQ(plan.kernels, 2);
  EXPECT_THAT(plan.passes.at(0).method, HasSubstr("fits no tile"));
}

}  // namespace
}  // namespace pixfuse::test
