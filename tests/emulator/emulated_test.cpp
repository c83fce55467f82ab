// The real kernels on the host, where a wrong index or a missing barrier shows without a GPU.
#include <limits>

#include "emulator/emulated_gpu.hpp"
#include "support/any_size.hpp"
#include "support/mixed_batch.hpp"
#include "support/planned_kernels.hpp"
#include "support/random_cases.hpp"
#include "support/several_outputs.hpp"

namespace pixfuse::test {
namespace {

class Emulated : public OnEachBackend {
 protected:
  static void check(const std::vector<Workload>& workloads) {
    for (const auto& [pipeline, kind] : workloads) {
      EXPECT_TRUE(conforms_at_all_sizes(GetParam(), pipeline, kind));
    }
  }
};

TEST_P(Emulated, FoundingJobs) { check(founding_jobs()); }
TEST_P(Emulated, EveryStage) { check(other_planned_kernels()); }
TEST_P(Emulated, BranchesAndTypes) { check(branching_kernels()); }
TEST_P(Emulated, Measurements) { check(measuring_kernels()); }
TEST_P(Emulated, WindowsThatFitNoTile) { check(untiled_kernels()); }

TEST_P(Emulated, TheExampleOfEveryStep) {
  for (const auto& [pipeline, kind] : step_examples())
    EXPECT_TRUE(conforms(GetParam(), {pipeline, kind.sized(150, 70), 1, {3, 2}, {5, 1}}));
}

TEST_P(Emulated, NanAsAFill) {
  Format marked{150, 70, 1, Type::f32};
  marked.meaning.no_data = std::numeric_limits<float>::quiet_NaN();
  for (const char* pipeline : {"pad 5", "rotate 30 filter=nearest"})
    EXPECT_TRUE(conforms(GetParam(), {pipeline, marked}));
}

TEST_P(Emulated, BlocksAwayFromEveryEdge) {
  for (const auto& [pipeline, kind] : founding_jobs()) {
    EXPECT_TRUE(conforms(GetParam(), {pipeline, kind.sized(1100, 210), 1, {3, 2}, {5, 1}}));
  }
}

TEST_P(Emulated, FramesOfMixedSizesShareLaunches) {
  const MixedOutcome outcome = run_mixed_batch(
      GetParam().gpu(), "threshold otsu | resize 30x20 | flip vertical", {1}, 5, 31, 200);
  EXPECT_EQ(outcome.first_difference, "");
  EXPECT_EQ(outcome.launches, 4);
}

TEST_P(Emulated, FramesOfAnySize) {
  for (const AnySizeCase& test : any_size_cases()) EXPECT_TRUE(conforms(GetParam(), test));
}

TEST_P(Emulated, RandomSizesAndBoxes) {
  for (const int seed : chain_seeds(4))
    ASSERT_TRUE(conforms(GetParam(), random_any_size_case(seed))) << "seed " << seed;
}

TEST_P(Emulated, RandomResizes) {
  for (const int seed : chain_seeds(16))
    ASSERT_TRUE(conforms(GetParam(), random_resampling_case(seed))) << "seed " << seed;
}

TEST_P(Emulated, RandomChains) {
  for (const int seed : chain_seeds(8)) {
    ASSERT_TRUE(conforms(GetParam(), random_case(seed))) << "seed " << seed;
  }
}

TEST_P(Emulated, RandomBranches) {
  for (const int seed : chain_seeds(3)) {
    ASSERT_TRUE(conforms(GetParam(), random_branching_case(seed))) << "seed " << seed;
  }
}

TEST_P(Emulated, RandomOutputs) {
  for (const int seed : chain_seeds(2))
    ASSERT_TRUE(each_conforms(GetParam(), random_outputs_case(seed))) << "seed " << seed;
}

INSTANTIATE_TEST_SUITE_P(InBothOrders, Emulated,
                         ::testing::Values(emulated_backend(false), emulated_backend(true)),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace pixfuse::test
