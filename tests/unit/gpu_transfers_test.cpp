// Host images on a GPU: pinned or not, in pieces, and in lanes.
#include <cstring>
#include <thread>

#include "core/addresses.hpp"
#include "engine/pieces.hpp"
#include "pixfuse/pin.hpp"
#include "support/backend.hpp"
#include "unit/checks.hpp"

namespace pixfuse::test {
namespace {

Canvas noise(const Format& format, std::int64_t frames, const Layout& layout = {}) {
  Canvas canvas(format, frames, layout);
  Random random(frames);
  for (std::int64_t frame = 0; frame < frames; ++frame) {
    for (std::int64_t y = 0; y < format.rows(); ++y) {
      for (std::int64_t x = 0; x < format.row_bytes(); x += 8) {
        const std::uint64_t word = random();
        std::memcpy(canvas.view().row(y, frame) + x, &word,
                    std::min<std::int64_t>(8, format.row_bytes() - x));
      }
    }
  }
  return canvas;
}

TEST(Pieces, CoverEachByteOnceAndKeepToTheirSize) {
  Random random(3);
  for (int trial = 0; trial < 300; ++trial) {
    const Format format{.width = draw(random, 1, 30),
                        .height = draw(random, 1, 20),
                        .channels = draw(random, 1, 4),
                        .planar = trial % 3 == 0};
    const int frames = draw(random, 1, 6);
    const Layout layout = Layout::random(random, format);
    const Canvas from = noise(format, frames, layout);
    const Canvas to(format, frames, layout);
    const std::int64_t most = draw(random, 1, 3000);
    std::int64_t total = 0;
    for (const Transfer& piece : pieces_of({from.view(), to.view()}, most)) {
      ASSERT_LE(piece.bytes(), std::max(most, format.row_bytes()));
      total += piece.bytes();
      copy_on_host(piece, 1);
    }
    ASSERT_EQ(total, frames * format.frame_bytes());
    ASSERT_EQ(to.difference_from(from), "");
  }
}

class GpuTransfers : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!gpu_obstacle().empty()) GTEST_SKIP() << gpu_obstacle();
  }

  static std::string round_trip(const Canvas& source, const Canvas& back) {
    Image there(source.view().format(), source.view().frames(), kGpu);
    copy(source.view(), there);
    copy(there, back.view());
    return back.difference_from(source);
  }

  /// Of five frames, whose parts hold two each.
  static std::string difference_in_lanes(bool pinned) {
    constexpr Format kFormat{1101, 1000};
    const Layout layout{3, pinned ? 0 : 5, 7};
    const Canvas input = noise(kFormat, 5, layout);
    const Canvas dark = noise(kFormat, 1);
    const Canvas actual(kFormat, 5, layout);
    const Canvas wanted(kFormat, 5, layout);
    std::vector<Pin> pins;
    for (const Canvas* canvas : {&input, &actual}) {
      if (pinned) pins.emplace_back(canvas->view());
    }
    const Pipeline pipeline = Pipeline::parse("absdiff $dark | count");
    const auto measure = [&](const Canvas& output, Device device) {
      return pipeline.measure(input.view(), output.view(),
                              {.device = device, .variables = {{"dark", dark.view()}}});
    };
    if (measure(actual, kGpu).values != measure(wanted, Device::cpu()).values) return "the counts";
    return actual.difference_from(wanted);
  }
};

TEST_F(GpuTransfers, LargeCopiesArriveInEveryLayout) {
  const std::vector<std::pair<Format, int>> shapes{
      {{4000, 5500, 3}, 1},  // more pieces than there are buffers
      {{301, 200, 3}, 50},   // several frames in a piece
      {{.width = 1500, .height = 1001, .channels = 3, .planar = true}, 2},
      {{5'000'000, 2}, 1},  // rows that fit no buffer
  };
  for (const auto& [format, frames] : shapes) {
    for (const Layout& layout : {Layout{}, Layout{1, 5, 3, true}}) {
      EXPECT_EQ(round_trip(noise(format, frames, layout), Canvas(format, frames, layout)), "")
          << to_string(format) << ", " << to_string(layout);
    }
  }
}

TEST_F(GpuTransfers, MemoryMayBePinnedWhollyOrInPart) {
  constexpr Format kFormat{500, 100};
  for (const auto& [first, frames] : {std::pair{0, 3}, {0, 1}, {2, 1}}) {
    const Canvas source = noise(kFormat, 3);
    const Canvas back(kFormat, 3);
    const Pin from({source.view().row(0, first), kFormat, {.frames = frames}});
    const Pin to({back.view().row(0, first), kFormat, {.frames = frames}});
    EXPECT_EQ(round_trip(source, back), "") << frames << " from " << first;
  }
}

TEST_F(GpuTransfers, PinningIsUndoneAndMayBeRepeated) {
  const Canvas frames({500, 100}, 2);
  {
    const Pin first(frames.view().frame(0));
    const Pin again(frames.view().frame(0));
    EXPECT_TRUE(refuses(Category::device, "pinned in part", [&] { return Pin(frames.view()); }));
  }
  EXPECT_NO_THROW(Pin{frames.view()});
  const Image there({9, 9}, 1, kGpu);
  EXPECT_TRUE(refuses(Category::argument, "only host memory", [&] { return Pin(there); }));
}

TEST_F(GpuTransfers, ABatchInLanesGivesTheSameBytes) {
  EXPECT_EQ(difference_in_lanes(false), "");
  EXPECT_EQ(difference_in_lanes(true), "");
}

TEST_F(GpuTransfers, ManyThreadsShareTheBuffersAndStreams) {
  std::vector<std::string> differences(4, "it did not run");
  {
    std::vector<std::jthread> threads;
    threads.reserve(differences.size());
    for (std::string& difference : differences)
      threads.emplace_back([&] { difference = difference_in_lanes(false); });
  }
  EXPECT_THAT(differences, ::testing::Each(""));
}

}  // namespace
}  // namespace pixfuse::test
