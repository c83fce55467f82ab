// Regions, strips and column maps.
#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "cpu/stages/geometry/column_map.hpp"
#include "cpu/strips.hpp"
#include "steps/parser.hpp"
#include "support/canvas.hpp"

namespace pixfuse::cpu {
namespace {

using test::draw;

Strips strips_of(const std::string& pipeline, const Format& format, const Tuning& tuning = {}) {
  const Graph graph = steps::parse(pipeline).lower(format);
  const auto groups = plan::partition(graph, [](const plan::Group&) { return true; });
  return {Pass(graph, groups.at(0)), tuning};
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
      const Strips strips = strips_of("box 3", {width, 5, 3}, {.cache_bytes = cache_bytes});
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

TEST(Strips, NoRoundOfTasksLeavesManyThreadsIdle) {
  for (const char* pipeline : {"gaussian size=15", "box 51", "median 15", "box 3", "rotate 30"}) {
    const Strips strips = strips_of(pipeline, {3840, 2160, 3});
    for (const int threads : {2, 6, 16}) {
      const Index tasks = strips.bands(1, threads) * std::ssize(strips.columns());
      const Index seats = (tasks + threads - 1) / threads * threads;
      EXPECT_GE(10 * tasks, 8 * seats) << pipeline << " on " << threads << " threads";
    }
  }
}

TEST(Strips, LargeWorkIsSharedAndSmallWorkIsNot) {
  const Strips large = strips_of("gray | box 11", {3840, 2160, 3});
  EXPECT_EQ(large.useful_threads(1, 16), 16);
  EXPECT_GE(large.bands(1, 16) * std::ssize(large.columns()), 16);
  EXPECT_EQ(large.bands(1, 1), 1);
  EXPECT_EQ(large.bands(1000, 16), 1);

  const Strips small = strips_of("gray | box 11", {64, 64, 3});
  EXPECT_EQ(small.useful_threads(1, 16), 1);
  EXPECT_EQ(small.useful_threads(10'000, 16), 16);
}

TEST(ColumnMap, MovesEachPixelWhereTheMapSays) {
  test::Random random(2);
  for (int trial = 0; trial < 2000; ++trial) {
    const Format input{draw(random, 1, 300), 1, draw(random, 1, 4),
                       static_cast<Type>(draw(random, 0, 2))};
    const bool shifts = draw(random, 0, 1) == 0;
    const AxisMap x{draw(random, 1, 300), shifts ? 1 : draw(random, -9, 40), draw(random, -60, 60),
                    shifts ? 1 : draw(random, 1, 9)};
    const auto rule = static_cast<BorderRule>(draw(random, 0, 4));
    const int begin = draw(random, 0, static_cast<int>(x.size) - 1);
    const Span columns{begin, draw(random, begin + 1, static_cast<int>(x.size))};
    const Index size = input.pixel_bytes();
    for (const Kernels& kernels : supported_kernels()) {
      const ColumnMap map(x, rule, input, columns, kernels);
      std::vector<Byte> row(map.source().size() * size);
      for (Byte& byte : row) byte = static_cast<Byte>(random());
      std::vector<bool> filled(columns.size());
      for (const Span pixels : map.fills())
        std::fill_n(filled.begin() + pixels.begin, pixels.size(), true);
      constexpr Byte kGuard = 0xA5;
      std::vector<Byte> out(columns.size() * size + 1, kGuard);
      map.gather(row.data(), out.data());
      ASSERT_EQ(out.back(), kGuard) << "trial " << trial;
      for (Index i = 0; i < columns.size(); ++i) {
        const auto source = resolve(rule, x.source(columns.begin + i), input.width);
        ASSERT_EQ(filled[i], !source) << "trial " << trial;
        ASSERT_TRUE(!source || std::equal(&out[i * size], &out[(i + 1) * size],
                                          &row[(*source - map.source().begin) * size]))
            << "trial " << trial << ", pixel " << i;
      }
    }
  }
}

}  // namespace
}  // namespace pixfuse::cpu
