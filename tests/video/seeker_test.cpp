// What real files seldom show: a list of frames that ends early, or is wrong.
#include "video/seeker.hpp"

#include <gtest/gtest.h>

#include <random>

#include "core/fail.hpp"
#include "video/frame_picks.hpp"

namespace pixfuse::video {
namespace {

/// Frame n starts after n seconds, and every tenth is a key frame.
struct Reel final : FrameList {
  [[nodiscard]] std::int64_t size() const override { return listed; }
  [[nodiscard]] Timing timing(std::int64_t frame) const override {
    return {static_cast<double>(frame), 1};
  }
  [[nodiscard]] bool is_complete() const override { return listed >= frames; }
  bool extend() override { return false; }

  std::int64_t frames = 100;
  std::int64_t listed = 100;
  std::int64_t decoded = 0;
};

class ReelDecoder final : public Decoder {
 public:
  explicit ReelDecoder(Reel& reel) : reel_(reel) {}

  [[nodiscard]] Traits traits() const override { return {}; }
  FrameList* list() override { return &reel_; }
  void skip_to(std::int64_t frame) override { key_ = frame / 10 * 10; }
  [[nodiscard]] std::unique_ptr<Decoder> restarted() const override {
    return std::make_unique<ReelDecoder>(reel_);
  }

  std::optional<Picture> next() override {
    const std::int64_t skipped = std::max<std::int64_t>(key_ - next_, 0);
    next_ += skipped;
    if (next_ >= reel_.frames && key_ > 0 && next_ < reel_.listed) fail(Category::file, "astray");
    if (next_ >= reel_.frames) return std::nullopt;
    ++reel_.decoded;
    return Picture{.time = static_cast<double>(next_++), .duration = 1, .skipped = skipped};
  }

 private:
  Reel& reel_;
  std::int64_t next_ = 0;
  std::int64_t key_ = 0;
};

class Seeking : public ::testing::Test {
 protected:
  static Seeker seeker_of(Reel& reel) {
    auto decoder = std::make_unique<ReelDecoder>(reel);
    Picture opening = decoder->next().value();
    return {std::move(decoder), std::move(opening)};
  }

  Reel reel;
  Seeker seeker = seeker_of(reel);
};

TEST_F(Seeking, DecodesOnlyFromTheKeyFrame) {
  EXPECT_EQ(seeker.count(), 100);
  EXPECT_EQ(seeker.picture(73).value().time, 73);
  EXPECT_EQ(seeker.picture(73).value().time, 73);
  EXPECT_EQ(reel.decoded, 1 + 4);
  EXPECT_EQ(seeker.picture(21).value().time, 21);
  EXPECT_EQ(reel.decoded, 1 + 4 + 1 + 2);
}

TEST_F(Seeking, DecodesWhatIsNotListed) {
  reel.listed = 55;
  EXPECT_EQ(seeker.index_at(80.5), 80);
  EXPECT_EQ(seeker.duration(), 100);
  EXPECT_EQ(reel.decoded, 1 + 50);
  EXPECT_FALSE(seeker.picture(100));
  EXPECT_EQ(seeker.picture(99).value().time, 99);
}

TEST_F(Seeking, WorkIsDoneAgainIfTheListWasWrong) {
  reel.frames = 97;
  const auto last = [&] {
    const std::optional<Picture> picture = seeker.picture(seeker.count() - 1);
    if (!picture) fail(Category::argument, "there is no such frame");
    return picture->time;
  };
  EXPECT_EQ(seeker.consistently(last), 96);
}

TEST(FramePicks, AreThoseOfThePlainFormula) {
  std::mt19937 dice(1);
  const auto below = [&](int limit) { return static_cast<std::int64_t>(dice() % limit); };
  for (int trial = 0; trial < 2000; ++trial) {
    const FrameRange range{
        .first = below(20), .end = below(60), .step = 1 + below(5), .sample = below(12)};
    const std::int64_t frames = below(50);
    std::vector<std::int64_t> left;
    for (std::int64_t i = range.first; i < std::min(range.end, frames); i += range.step)
      left.push_back(i);
    const FramePicks picks(range, frames);
    ASSERT_EQ(picks.size(), range.sample > 0 && !left.empty() ? range.sample : std::ssize(left));
    for (std::int64_t i = 0; i < picks.size(); ++i)
      ASSERT_EQ(picks[i], left[(2 * i + 1) * std::ssize(left) / (2 * picks.size())]);
  }
  const FramePicks huge({.sample = kMostSamples}, kMostSamples * kMostSamples);
  EXPECT_EQ(huge[kMostSamples - 1], kMostSamples * kMostSamples - kMostSamples / 2);
}

}  // namespace
}  // namespace pixfuse::video
