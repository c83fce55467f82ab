// On a GPU, frames of different sizes share their launches.
#include "support/mixed_batch.hpp"

namespace pixfuse::test {
namespace {

class MixedSizes : public OnEachBackend {};

TEST_P(MixedSizes, ManyPhotosBecomeTensorsInOneLaunch) {
  const MixedOutcome outcome = run_mixed_batch(
      GetParam().gpu(), "rgb | resize short=256 | crop 224 | normalize imagenet | planar", {3}, 256,
      257, 600);
  EXPECT_EQ(outcome.first_difference, "");
  EXPECT_EQ(outcome.launches, 1);
}

TEST_P(MixedSizes, EachPassIsOneLaunch) {
  // A histogram, its level, a blur of the mask, and the two axes of a wide window.
  const MixedOutcome outcome =
      run_mixed_batch(GetParam().gpu(), "threshold otsu | box 3 | erode 40", {1}, 40, 1, 300);
  EXPECT_EQ(outcome.first_difference, "");
  EXPECT_EQ(outcome.launches, 5);
}

INSTANTIATE_TEST_SUITE_P(Each, MixedSizes, ::testing::Values(cuda_backend()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace pixfuse::test
