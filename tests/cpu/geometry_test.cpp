// Regions, strips and column maps.
#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "cpu/cost.hpp"
#include "cpu/stages/column_map.hpp"
#include "cpu/strips.hpp"
#include "steps/parser.hpp"
#include "support/canvas.hpp"

namespace pixfuse::cpu {
namespace {

using test::draw;

plan::Pass only_pass(const std::string& pipeline, const Format& format) {
  return plan::make_plan(steps::parse(pipeline).lower(format), worth_fusing).at(0);
}

TEST(WindowAxis, NeedsEveryPixelThatTheBorderRepeats) {
  test::Random random(1);
  for (int trial = 0; trial < 20'000; ++trial) {
    const WindowAxis axis{draw(random, 0, 9), draw(random, 0, 9),
                          static_cast<BorderRule>(draw(random, 0, 4)), draw(random, 1, 24)};
    const int size = static_cast<int>(axis.image_size);
    const int begin = draw(random, 0, size - 1);
    const Span result{begin, draw(random, begin + 1, size)};
    const Span needed = axis.needed(result);
    if (axis.rule != BorderRule::wrap) {
      ASSERT_TRUE(needed.begin >= 0 && needed.end <= size) << "trial " << trial;
    }
    for (Index x = axis.covered(result).begin; x < axis.covered(result).end; ++x) {
      const auto found = axis.find(x, needed);
      ASSERT_TRUE(!found || needed.contains(*found)) << "trial " << trial;
      ASSERT_EQ(found ? resolve(axis.rule, *found, size) : std::nullopt,
                resolve(axis.rule, x, size));
    }
  }
}

TEST(Strips, ColumnsCoverTheRowAndAreWideEnoughForKernels) {
  for (const Index width : {1, 63, 64, 127, 128, 129, 1000, 3839, 1'000'001}) {
    for (const Index cache_bytes : {Index{1}, Index{3000}, Tuning().cache_bytes}) {
      const Strips strips(only_pass("box 3", {width, 5, 3}), {.cache_bytes = cache_bytes});
      Index end = 0;
      for (const Span column : strips.columns()) {
        ASSERT_EQ(column.begin, end);
        ASSERT_GE(column.size(), std::min(width, kLeastRun));
        ASSERT_LE(column.size(), cache_bytes + 2 * kLeastRun);
        end = column.end;
      }
      EXPECT_EQ(end, width);
    }
  }
}

TEST(Strips, LargeWorkIsSharedAndSmallWorkIsNot) {
  const Strips large(only_pass("gray | box 11", {3840, 2160, 3}), {});
  EXPECT_EQ(large.useful_threads(1, 16), 16);
  EXPECT_GE(large.bands(1, 16) * std::ssize(large.columns()), 16);
  EXPECT_EQ(large.bands(1, 1), 1);
  EXPECT_EQ(large.bands(1000, 16), 1);

  const Strips small(only_pass("gray | box 11", {64, 64, 3}), {});
  EXPECT_EQ(small.useful_threads(1, 16), 1);
  EXPECT_EQ(small.useful_threads(10'000, 16), 16);
}

/// Steps may be negative here, as for a flip.
plan::Addressing random_addressing(test::Random& random, const Format& stored) {
  plan::Addressing addressing(stored);
  for (int maps = draw(random, 0, 3); maps > 0; --maps) {
    const bool shifts = draw(random, 0, 1) == 0;
    const AxisMap x{draw(random, 1, 300), shifts ? 1 : draw(random, -9, 40), draw(random, -60, 60),
                    shifts ? 1 : draw(random, 1, 9)};
    addressing.fold({x, {.size = 1}, {static_cast<BorderRule>(draw(random, 0, 4))}});
  }
  return addressing;
}

TEST(ColumnMap, MovesEachPixelWhereTheAddressingSays) {
  test::Random random(2);
  for (int trial = 0; trial < 2000; ++trial) {
    const Format stored{draw(random, 1, 300), 1, draw(random, 1, 4),
                        static_cast<Type>(draw(random, 0, 2))};
    const plan::Addressing addressing = random_addressing(random, stored);
    const int begin = draw(random, 0, static_cast<int>(addressing.width()) - 1);
    const Span columns{begin, draw(random, begin + 1, static_cast<int>(addressing.width()))};
    const ColumnMap map(addressing, stored, columns);

    std::vector<Byte> row(stored.row_bytes());
    for (Byte& byte : row) byte = static_cast<Byte>(random());
    std::vector<std::int32_t> codes(columns.size(), 0);
    for (const auto& [pixels, code] : map.fills()) {
      std::fill(codes.begin() + pixels.begin, codes.begin() + pixels.end, code);
    }
    const Index size = stored.pixel_bytes();
    for (const Kernels& kernels : supported_kernels()) {
      constexpr Byte kGuard = 0xA5;
      std::vector<Byte> out(columns.size() * size + 1, kGuard);
      const Byte* part = map.gather(row.data(), out.data(), kernels);
      ASSERT_EQ(out.back(), kGuard) << "trial " << trial;
      for (Index i = 0; i < columns.size(); ++i) {
        const std::int32_t source = addressing.column(columns.begin + i);
        ASSERT_EQ(codes[i], std::min(source, 0)) << "trial " << trial;
        ASSERT_TRUE(source < 0 ||
                    std::equal(part + i * size, part + (i + 1) * size, &row[source * size]))
            << "trial " << trial << ", pixel " << i;
      }
    }
  }
}

}  // namespace
}  // namespace pixfuse::cpu
