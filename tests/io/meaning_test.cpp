#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <thread>

#include "io/colour/profiles.hpp"
#include "pixfuse/pixfuse.hpp"

namespace pixfuse {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr Format kTwelveBits{4, 3, 1, Type::u16, ChannelOrder::rgb, false, false, {.white = 4095}};
static_assert(kTwelveBits == Format{4, 3, 1, Type::u16} && kTwelveBits.white() == 4095);

template <class Sample>
Image level_image(const Format& format, Sample level) {
  Image image(format);
  std::fill_n(reinterpret_cast<Sample*>(image.view().data()), format.frame_bytes() / sizeof level,
              level);
  return image;
}

template <class Sample>
Sample first_sample(const ConstView& image) {
  return *reinterpret_cast<const Sample*>(image.data());
}

std::vector<std::byte> profile_in(const std::vector<std::byte>& file) {
  return Reader(file).peek().metadata.profile;
}

TEST(Meaning, AProfileTravelsThroughReadRunAndWrite) {
  const std::vector<std::byte> profile = io::adobe_rgb_profile();
  const Image photo =
      decode(encode(level_image<std::uint8_t>({8, 6, 3}, 90), "png", {}, {.profile = profile}));
  const Pipeline steps = Pipeline::parse("resize 4x3 | sharpen");
  EXPECT_EQ(profile_in(encode(steps.run(photo), "jpg")), profile);
  EXPECT_EQ(profile_in(encode(photo.to(Device::cpu()), "tif")), profile);
  EXPECT_TRUE(profile_in(encode(steps.gray().run(photo), "png")).empty());

  Image own(steps.output_format(photo.format()));
  steps.prepare({8, 6, 3}).run(photo, own);
  EXPECT_EQ(profile_in(encode(own, "webp")), profile);
  own.set_profile({});
  EXPECT_TRUE(profile_in(encode(own, "png")).empty());

  // A plan that was made for one photo does not lend its profile to the next.
  const Image plain = level_image<std::uint8_t>({8, 6, 3}, 90);
  EXPECT_TRUE(steps.run(plain).format().profile.empty());
  const std::vector<ConstView> both{photo, photo};
  EXPECT_EQ(steps.run_batch(both).at(0).format().profile, Profile(profile));
}

TEST(Meaning, FramesOfOneImageKeepProfilesThatDiffer) {
  const Profile adobe(io::adobe_rgb_profile());
  const Profile linear(io::make_profile("linear", io::kSrgbChromaticities, {}));
  const std::vector<Profile> given{adobe, {}, linear};
  const Image plain = level_image<std::uint8_t>({8, 6, 3}, 90);
  std::vector<ConstView> photos(given.size(), plain);
  for (std::size_t i = 0; i < given.size(); ++i) photos[i].set_profile(given[i]);
  const auto of_frames = [](const ConstView& image) {
    std::vector<Profile> found;
    for (std::int64_t i = 0; i < image.frames(); ++i)
      found.push_back(image.frame(i).format().profile);
    return found;
  };

  const Pipeline steps = Pipeline::parse("resize 4x3");
  const Image stack = std::move(steps.run_batch(photos).at(0));
  EXPECT_TRUE(stack.format().profile.empty());
  EXPECT_EQ(of_frames(stack), given);
  EXPECT_EQ(of_frames(Pipeline().invert().run(stack).to(Device::cpu())), given);
  EXPECT_EQ(of_frames(decode(encode(stack, "tif"))), given);
  EXPECT_EQ(profile_in(encode(stack.view().frame(0), "jpg")), io::adobe_rgb_profile());
  EXPECT_EQ(of_frames(Pipeline().gray().run(stack)), std::vector<Profile>(3));
  EXPECT_EQ(of_frames(Image(stack.format(), 4)), std::vector<Profile>(4));

  const std::vector<ConstView> more{photos[2], stack};
  EXPECT_EQ(of_frames(steps.run_batch(more).at(0)), (std::vector{linear, adobe, {}, linear}));

  for (const char* extension : {"png", "webp"}) {
    std::vector<std::byte> file;
    Writer animation(file, extension, {}, {.kind = Stack::Kind::animation, .times = 3});
    EXPECT_THAT([&] { animation.add(stack); },
                ThrowsMessage<Error>(HasSubstr("one colour profile")));
  }
}

TEST(Meaning, ThreadsShareAProfile) {
  const Profile profile(io::adobe_rgb_profile());
  std::vector<std::jthread> threads;
  for (int i = 0; i < 2; ++i) {
    threads.emplace_back([profile] {
      for (int copies = 0; copies < 1000; ++copies)
        EXPECT_EQ(std::vector(2, profile).back().bytes().data(), profile.bytes().data());
    });
  }
}

TEST(Meaning, PlansAreKeptApartByTheWhiteLevel) {
  const Image twelve = level_image<std::uint16_t>(kTwelveBits, 95);
  const Image sixteen = level_image<std::uint16_t>({4, 3, 1, Type::u16}, 95);
  const Pipeline invert = Pipeline().invert();
  const Prepared prepared = invert.prepare(sixteen.format());
  Image result(sixteen.format());
  for (int round = 0; round < 2; ++round) {
    for (const auto& [image, expected] : {std::pair(&twelve, 4000), {&sixteen, 65'440}}) {
      EXPECT_EQ(first_sample<std::uint16_t>(invert.run(*image)), expected);
      prepared.run(*image, result);
      EXPECT_EQ(first_sample<std::uint16_t>(result), expected);
    }
  }
  const std::vector<ConstView> mixed{twelve, sixteen, twelve};
  const std::vector<Image> batch = invert.run_batch(mixed);
  EXPECT_EQ(first_sample<std::uint16_t>(batch.at(0).view().frame(1)), 65'440);
  EXPECT_EQ(first_sample<std::uint16_t>(batch.at(0).view().frame(2)), 4000);
  EXPECT_EQ(batch.at(0).format().white(), std::nullopt);
}

TEST(Meaning, ABranchLeavesTheImagesOwnAsItWas) {
  const auto white_after = [](const char* text) {
    return Pipeline::parse(text).output_format(kTwelveBits).white();
  };
  EXPECT_EQ(white_after("mask (threshold 9)"), 4095);
  EXPECT_EQ(white_after("subtract (levels 0,9)"), 4095);
  EXPECT_EQ(white_after("divide (box 3) scale=4095"), 4095);
  EXPECT_EQ(white_after("divide (box 3) scale=65535"), 65'535);
  EXPECT_EQ(white_after("adaptive 3"), 255);
}

TEST(Meaning, AReusedImageLearnsWhatEachPageHolds) {
  const Format floats{4, 3, 1, Type::f32};
  std::vector<std::byte> file;
  Writer writer(file, "tif");
  for (const float level : {900.0F, 0.5F}) writer.add(level_image(floats, level));
  writer.finish();
  Reader reader(file);
  Image page(reader.peek().format);
  reader.read(page);
  EXPECT_EQ(page.format().white(), std::nullopt);
  reader.read(page);
  EXPECT_EQ(page.format().white(), 1);
  EXPECT_EQ(decode(file).format().white(), std::nullopt);
}

TEST(Meaning, OtherColourSpacesAreNotTakenForRgb) {
  Image image = level_image<std::uint8_t>({4, 3, 3}, 90);
  image.set_meaning({.space = ColourSpace::hsv});
  for (const char* text : {"gray", "rgb", "focus", "pad 1 fill=white", "normalize imagenet"}) {
    EXPECT_THAT([&] { (void)Pipeline::parse(text).output_format(image.format()); },
                ThrowsMessage<Error>(HasSubstr("is in hsv")));
  }
  const Image smooth = Pipeline().median(3).run(image);
  EXPECT_THAT([&] { encode(smooth, "png"); }, ThrowsMessage<Error>(HasSubstr("use .npy")));
  EXPECT_EQ(first_sample<std::uint8_t>(decode(encode(smooth, "npy"))), 90);
  EXPECT_EQ(first_sample<std::uint8_t>(decode(encode(Pipeline().channels({2}).run(image), "png"))),
            90);
}

TEST(Meaning, I32IsHeldAndNeverTakenForAnotherType) {
  const Image labels = level_image<std::int32_t>({4, 3, 1, Type::i32}, 16'777'217);
  EXPECT_EQ(first_sample<std::int32_t>(labels.to(Device::cpu())), 16'777'217);
  const auto refusal = ThrowsMessage<Error>(HasSubstr("i32"));
  EXPECT_THAT([&] { (void)Pipeline().box(3).run(labels); }, refusal);
  EXPECT_THAT([&] { encode(labels, "npy"); }, refusal);
  EXPECT_THAT(
      [&] {
        (void)Pipeline::parse("add $a").run(Image({4, 3}), {.variables = {{"a", labels.view()}}});
      },
      refusal);
}

TEST(Meaning, AWhiteLevelIsAboveZero) {
  Image image({4, 3});
  for (const float white : {-1.0F, NAN, INFINITY})
    EXPECT_THROW(image.set_meaning({.white = white}), Error);
}

}  // namespace
}  // namespace pixfuse
