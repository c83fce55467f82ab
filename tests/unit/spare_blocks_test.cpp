#include "cuda/driver/spare_blocks.hpp"

#include <gmock/gmock.h>

#include <array>

namespace pixfuse::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

TEST(SpareBlocks, ServeOnlyTheirOwnSizeAndOnlyOnce) {
  cuda::SpareBlocks spare(100);
  char block = 0;
  EXPECT_THAT(spare.keep(&block, 40), IsEmpty());
  EXPECT_EQ(spare.take(39, [] {}), nullptr);
  EXPECT_EQ(spare.take(40, [] {}), &block);
  EXPECT_EQ(spare.take(40, [] {}), nullptr);
}

TEST(SpareBlocks, WaitOnceForAllThatWereKeptBeforeTheWait) {
  cuda::SpareBlocks spare(100);
  std::array<char, 3> blocks{};
  int waits = 0;
  const auto wait = [&] {
    if (++waits == 1) spare.keep(&blocks[2], 10);
  };
  spare.keep(&blocks[0], 10);
  spare.keep(&blocks[1], 10);
  EXPECT_EQ(spare.take(20, wait), nullptr);
  EXPECT_EQ(waits, 0);
  EXPECT_EQ(spare.take(10, wait), &blocks[0]);
  EXPECT_EQ(spare.take(10, wait), &blocks[1]);
  EXPECT_EQ(waits, 1);
  EXPECT_EQ(spare.take(10, wait), &blocks[2]);
  EXPECT_EQ(waits, 2);
}

TEST(SpareBlocks, NeedNoWaitIfTheyWereKeptIdle) {
  cuda::SpareBlocks spare(100);
  std::array<char, 2> blocks{};
  int waits = 0;
  const auto wait = [&] { ++waits; };
  spare.keep(&blocks[0], 10, true);
  spare.keep(&blocks[1], 10);
  EXPECT_EQ(spare.take(10, wait), &blocks[0]);
  EXPECT_EQ(waits, 0);
  EXPECT_EQ(spare.take(10, wait), &blocks[1]);
  EXPECT_EQ(waits, 1);
}

TEST(SpareBlocks, WaitOnlyOnceEnoughOfThemShareTheWait) {
  cuda::SpareBlocks spare(100);
  std::array<char, 2> blocks{};
  int waits = 0;
  const auto take = [&] {
    return spare.take(
        10, [&] { ++waits; }, 2);
  };
  spare.keep(&blocks[0], 10);
  EXPECT_EQ(take(), nullptr);
  spare.keep(&blocks[1], 10);
  EXPECT_EQ(take(), &blocks[0]);
  EXPECT_EQ(take(), &blocks[1]);
  EXPECT_EQ(waits, 1);
}

TEST(SpareBlocks, DropTheOldestToStayWithinTheLimit) {
  cuda::SpareBlocks spare(100);
  std::array<char, 4> blocks{};
  EXPECT_THAT(spare.keep(&blocks[0], 40), IsEmpty());
  EXPECT_THAT(spare.keep(&blocks[1], 60), IsEmpty());
  EXPECT_THAT(spare.keep(&blocks[2], 101), ElementsAre(&blocks[2]));
  EXPECT_THAT(spare.keep(&blocks[3], 10), ElementsAre(&blocks[0]));
  EXPECT_THAT(spare.take_all(), ElementsAre(&blocks[1], &blocks[3]));
  EXPECT_THAT(spare.keep(&blocks[0], 100), IsEmpty());
}

}  // namespace
}  // namespace pixfuse::test
