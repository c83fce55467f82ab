// Readers, writers, and the thread that decodes ahead. Clips are tested against FFmpeg in Python.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <semaphore>
#include <set>

#include "core/fail.hpp"
#include "pixfuse/pixfuse.hpp"
#include "support/canvas.hpp"
#include "video/feed.hpp"
#include "video/rate.hpp"

namespace pixfuse::video {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// A camera whose frames come when the test says so.
class Shutter final : public Decoder {
 public:
  [[nodiscard]] Traits traits() const override { return {}; }
  void cancel() override { releases_.release(); }

  std::optional<Picture> next() override {
    waiting_.release();
    releases_.acquire();
    if (unplugged) fail(Category::device, "unplugged");
    return Picture{};
  }

  /// Returns when the feed has taken them all in.
  void fire(int frames) {
    for (; frames > 0; --frames) {
      waiting_.acquire();
      releases_.release();
    }
    waiting_.acquire();
    waiting_.release();
  }

  std::atomic<bool> unplugged = false;

 private:
  std::counting_semaphore<> waiting_{0};
  std::counting_semaphore<> releases_{0};
};

class LiveFeed : public ::testing::Test {
 protected:
  Shutter* shutter = new Shutter;
  Feed feed{
      std::make_unique<Picker>(
          std::make_unique<Seeker>(std::unique_ptr<Decoder>(shutter), Picture{}), FrameRange{}),
      Feed::Mode::newest};
};

TEST_F(LiveFeed, ASlowTakerGetsTheNewestFrameAndDropsAreCounted) {
  shutter->fire(3);
  EXPECT_EQ(feed.take()->index, 3);
  EXPECT_EQ(feed.dropped(), 0) << "nobody had asked for the first ones";
  shutter->fire(5);
  EXPECT_EQ(feed.take()->index, 8);
  EXPECT_EQ(feed.dropped(), 4);
  EXPECT_FALSE(feed.wait(0));
}

TEST_F(LiveFeed, NoFrameFromAPauseIsGivenOrCounted) {
  EXPECT_EQ(feed.take()->index, 0);
  feed.pause();
  shutter->fire(4);
  EXPECT_FALSE(feed.wait(0));
  shutter->fire(1);
  EXPECT_EQ(feed.take()->index, 5);
  EXPECT_EQ(feed.dropped(), 0);
}

TEST_F(LiveFeed, AFailureComesAfterTheLastFrameAndNoStaleFrameFollows) {
  shutter->fire(1);
  shutter->unplugged = true;
  shutter->cancel();
  EXPECT_EQ(feed.take()->index, 1);
  for (int again = 0; again < 2; ++again) {
    EXPECT_THAT([&] { feed.take(); }, ThrowsMessage<Error>(HasSubstr("unplugged")));
  }
}

TEST(PicturePool, ReusesMemoryThatIsReturned) {
  PicturePool pool;
  std::set<std::byte*> blocks;
  Picture held;
  std::vector<std::vector<std::byte>> others;  // they would take a block that had been freed
  for (int frame = 0; frame < 20; ++frame) {
    held = pool.take({64, 64});
    blocks.insert(held.planes[0]);
    others.emplace_back(64 * 256);
  }
  EXPECT_EQ(blocks.size(), 2U);
}

TEST(Rate, KnowsTheRatiosOfTelevision) {
  const auto text = [](double fps) {
    return concat(at_rate(fps).rate.numerator, '/', at_rate(fps).rate.denominator);
  };
  EXPECT_EQ(text(29.97), "30000/1001");
  EXPECT_EQ(text(24000. / 1001), "24000/1001");
  EXPECT_EQ(text(12.5), "25/2");
  EXPECT_EQ(text(1000), "1000/1");
}

TEST(TestPattern, MovesLeftAndFillsTheCallersMemory) {
  VideoReader reader =
      VideoReader::live("test", {.first = 3, .end = 4, .width = 64, .height = 8, .fps = 100});
  test::Canvas canvas(reader.format(), 1, {.offset = 1, .row_gap = 5, .bottom_up = true});
  const std::optional<VideoFrame> frame = reader.read(canvas.view());
  ASSERT_TRUE(frame);
  EXPECT_EQ(frame->index, 3);
  EXPECT_DOUBLE_EQ(frame->time, 0.03);
  // Twelve pixels on: in the middle of the second bar, which is yellow.
  const auto* pixel = reinterpret_cast<const std::uint8_t*>(canvas.view().data());
  EXPECT_THAT(std::vector<int>(pixel, pixel + 3), ::testing::ElementsAre(255, 255, 0));
  EXPECT_FALSE(reader.read());
  Image wrong({64, 8, 1});
  EXPECT_THAT([&] { reader.read(wrong); }, ThrowsMessage<Error>(HasSubstr("format()")));
}

class Clip : public ::testing::Test {
 protected:
  ~Clip() override { fs::remove(path); }

  const fs::path path = fs::temp_directory_path() / concat("pixfuse-clip-", getpid(), ".y4m");
};

TEST_F(Clip, AppearsOnlyWhenFinished) {
  test::Canvas frames({5, 3, 1, Type::u16}, 4, {.offset = 1, .row_gap = 3});
  frames.fill_randomly(1);
  VideoWriter(path, frames.view().format()).write(frames.view());
  EXPECT_FALSE(fs::exists(path));

  VideoWriter writer(path, frames.view().format(), {.fps = 10});
  writer.write(frames.view());
  EXPECT_FALSE(fs::exists(path));
  writer.finish();
  EXPECT_THAT([&] { writer.write(frames.view()); }, ThrowsMessage<Error>(HasSubstr("finished")));

  VideoReader reader(path);
  EXPECT_EQ(reader.frames(), 4);
  for (int index = 0; index < 4; ++index) {
    const std::optional<VideoFrame> frame = reader.read();
    EXPECT_DOUBLE_EQ(frame.value().time, index * 0.1);
    EXPECT_EQ(encode(frame->image, "npy"), encode(frames.view().frame(index), "npy"));
  }
  EXPECT_FALSE(reader.read());
}

TEST_F(Clip, TakesBgrWithAlpha) {
  const std::array<std::uint8_t, 8> pixels{255, 0, 0, 255, 0, 0, 0, 0};  // blue, and transparent
  const ConstView image(pixels.data(), {2, 1, 4, Type::u8, ChannelOrder::bgr, true});
  VideoWriter writer(path, image.format(), {.settings = {{"pix_fmt", "yuv444p16"}}});
  writer.write(image);
  writer.finish();
  EXPECT_THAT(writer.notes(), ::testing::ElementsAre(HasSubstr("over white")));
  VideoReader reader(path);
  std::array<std::uint8_t, 6> rgb{};
  Pipeline().convert(Type::u8).run(reader.read()->image, View(rgb.data(), {2, 1, 3}));
  EXPECT_THAT(rgb, ::testing::ElementsAre(0, 0, 255, 255, 255, 255));
}

TEST_F(Clip, GoesFromAndToDeviceMemory) {
  if (!devices()[1].usable) GTEST_SKIP() << "there is no GPU";
  test::Canvas frame({33, 7, 1}, 1, {});
  frame.fill_randomly(2);
  Image on_gpu(frame.view().format(), 1, Device::cuda());
  copy(frame.view(), on_gpu);
  VideoWriter writer(path, on_gpu.format());
  writer.write(on_gpu);
  writer.finish();
  Image again(on_gpu.format(), 1, Device::cuda());
  ASSERT_TRUE(VideoReader(path).read(again));
  EXPECT_EQ(encode(again.to(Device::cpu()).view(), "npy"), encode(frame.view(), "npy"));
}

}  // namespace
}  // namespace pixfuse::video
