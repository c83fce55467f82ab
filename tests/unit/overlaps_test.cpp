#include "engine/overlaps.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "support/canvas.hpp"

namespace pixfuse::test {
namespace {

/// Marks every byte.
bool share_a_byte(const std::vector<std::byte>& memory, const std::vector<ConstView>& read,
                  const std::vector<View>& written) {
  std::vector<bool> is_written(memory.size());
  bool shared = false;
  const auto mark = [&](const ConstView& view, bool writes) {
    for (std::int64_t frame = 0; frame < view.frames(); ++frame) {
      for (std::int64_t y = 0; y < view.format().height; ++y) {
        for (std::int64_t x = 0; x < view.format().width; ++x) {
          const std::size_t at = view.row(y, frame) + x - memory.data();
          shared = shared || is_written[at];
          if (writes) is_written[at] = true;
        }
      }
    }
  };
  for (const View& view : written) mark(view, true);
  for (const ConstView& view : read) mark(view, false);
  return shared;
}

TEST(Overlaps, RectanglesOfAnImageClashOnlyIfTheyShareAByte) {
  constexpr int kPitch = 97;
  constexpr int kRows = 40;
  std::vector<std::byte> memory(kPitch * kRows * 2);
  Random random(1);
  int clashes = 0;
  for (int trial = 0; trial < 60; ++trial) {
    const int frames = 1 + trial % 2;
    std::vector<ConstView> read;
    std::vector<View> written;
    for (int attempt = 0; attempt < 120; ++attempt) {
      const Format format{draw(random, 1, 3), draw(random, 2, 20)};
      const int top = draw(random, 0, kRows - 1 - static_cast<int>(format.height));
      const bool upward = draw(random, 0, 3) == 0;
      const View view(
          &memory[(top + (upward ? format.height - 1 : 0)) * kPitch + draw(random, 0, kPitch - 1)],
          format, {upward ? -kPitch : kPitch, frames, kPitch * kRows});
      const bool writes = draw(random, 0, 2) > 0;
      writes ? written.push_back(view) : read.push_back(view);
      const bool clash = share_a_byte(memory, read, written);
      ASSERT_EQ(any_overlap(read, written), clash) << "trial " << trial << ", attempt " << attempt;
      if (!clash) continue;
      ++clashes;
      writes ? written.pop_back() : read.pop_back();
    }
    EXPECT_GT(written.size(), 16U);
  }
  EXPECT_GT(clashes, 1000);
}

/// Pair by pair, this would take minutes.
TEST(Overlaps, ManyColumnsAndOneInputManyTimes) {
  constexpr int kCount = 100'000;
  std::vector<std::byte> memory(3 * (kCount + 1));
  const auto column = [&](int x) { return View(&memory[x], {1, 3}, {.pitch = kCount + 1}); };
  const std::vector<ConstView> read(kCount, column(0));
  std::vector<View> written;
  for (int x = kCount; x > 0; --x) written.push_back(column(x));
  EXPECT_FALSE(any_overlap(read, written));
  written.push_back(column(kCount / 2));
  EXPECT_TRUE(any_overlap(read, written));
}

}  // namespace
}  // namespace pixfuse::test
