// The JPEG decoder's kernels on the host, under AddressSanitizer.
#include "emulator/emulated_gpu.hpp"
#include "support/gpu_jpegs.hpp"
#include "support/harness.hpp"

namespace pixfuse::test {
namespace {

using EmulatedJpeg = OnEachBackend;

TEST_P(EmulatedJpeg, RandomFiles) { expect_random_jpegs_to_be_exact(GetParam().gpu(), 300); }
TEST_P(EmulatedJpeg, DamagedFiles) {
  expect_damaged_jpegs_to_be_exact_or_declined(GetParam().gpu(), 500);
}
TEST_P(EmulatedJpeg, UnusualFiles) {
  expect_unusual_jpegs_to_be_exact_or_declined(GetParam().gpu());
}
TEST_P(EmulatedJpeg, PublicFiles) { expect_public_jpegs_to_be_exact(GetParam().gpu()); }
TEST_P(EmulatedJpeg, WalksAreJoined) { expect_walks_to_be_joined(GetParam().gpu(), 900, 500); }

INSTANTIATE_TEST_SUITE_P(InBothOrders, EmulatedJpeg,
                         ::testing::Values(emulated_backend(false), emulated_backend(true)),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace pixfuse::test
