#include "io/files.hpp"

namespace pixfuse::test {
namespace {

using namespace std::string_literals;

TEST(Pnm, ReadsAllSixKinds) {
  EXPECT_THAT(samples_of(decoded("P1 3 2\n1 0 1\n010")), ElementsAre(0, 255, 0, 255, 0, 255));
  EXPECT_THAT(samples_of(decoded("P2 3 1 255\n0 17 255")), ElementsAre(0, 17, 255));
  EXPECT_THAT(samples_of(decoded("P3 1 1 255\r\n1 2 3\r\n")), ElementsAre(1, 2, 3));
  EXPECT_THAT(samples_of(decoded("P4 3 2\n\xBF\x40")), ElementsAre(0, 255, 0, 255, 0, 255));
  EXPECT_THAT(samples_of(decoded("P5 2 1 255\n\0\xFF"s)), ElementsAre(0, 255));
  EXPECT_THAT(samples_of(decoded("P6 1 1 255\n\1\2\3")), ElementsAre(1, 2, 3));
}

TEST(Pnm, SkipsCommentsButNotSamplesThatLookLikeThem) {
  EXPECT_THAT(samples_of(decoded("P5 # 9\n3#wide\n#\n1 255\n\n #")), ElementsAre('\n', ' ', '#'));
}

TEST(Pnm, StretchesASmallRange) {
  EXPECT_THAT(samples_of(decoded("P2 3 1 15 0 7 15")), ElementsAre(0, 119, 255));
  EXPECT_THAT(samples_of(decoded("P5 3 1 2\n\0\1\2"s)), ElementsAre(0, 128, 255));
}

TEST(Pnm, DeepSamplesAreBigEndian) {
  EXPECT_THAT(samples_of(decoded("P5 1 1 65535\n\1\2")), ElementsAre(2, 1));
  EXPECT_THAT(samples_of(decoded("P2 2 1 1000 500 1000")), ElementsAre(0, 128, 255, 255));
  const std::uint16_t sample = 0x0102;
  EXPECT_EQ(encoded({&sample, {1, 1, 1, Type::u16}}, "ppm"), "P6\n1 1\n65535\n\1\2\1\2\1\2");
}

TEST(Pnm, NamesWhatIsWrong) {
  EXPECT_THAT(decoding_refusal(Category::file, "P2 1 1 255 256"), HasSubstr("above its maximum"));
  EXPECT_THAT(decoding_refusal(Category::file, "P5 1 1 9\n\12"), HasSubstr("above its maximum"));
  EXPECT_THAT(decoding_refusal(Category::file, "P5 1 1 0\n\1"), HasSubstr("maximum value is 0"));
  EXPECT_THAT(decoding_refusal(Category::file, "P5 0 1 255\n"), HasSubstr("no pixels"));
  EXPECT_THAT(decoding_refusal(Category::file, "P5 -1 1 255\n"), HasSubstr("number"));
  EXPECT_THAT(decoding_refusal(Category::file, "P5 99999999999999999999"), HasSubstr("too large"));
  EXPECT_THAT(decoding_refusal(Category::file, "P6 90000 90000 255\n"), HasSubstr("truncated"));
  EXPECT_THAT(decoding_refusal(Category::file, "P5 1 1 256\n\1\1"), HasSubstr("257 is above"));
  EXPECT_THAT(decoding_refusal(Category::unsupported, "P2 1 1 255\n1 P2 1 1 255\n1"),
              HasSubstr("several images"));
}

TEST(Pnm, WritesTheKindThatTheExtensionNames) {
  const std::vector<std::uint8_t> samples{0, 255, 0};
  const ConstView gray(samples.data(), {3, 1, 1});
  EXPECT_EQ(encoded(gray, "pbm"), "P4\n3 1\n\xA0");
  EXPECT_EQ(encoded(gray, "pgm"), "P5\n3 1\n255\n\0\xFF\0"s);
  EXPECT_EQ(encoded(gray, "ppm"), "P6\n3 1\n255\n\0\0\0\xFF\xFF\xFF\0\0\0"s);
}

TEST(Pnm, RefusesToLoseColourOrLevels) {
  const std::vector<std::uint8_t> samples{0, 128, 255};
  const ConstView colour(samples.data(), {1, 1, 3});
  const ConstView gray(samples.data(), {3, 1, 1});
  EXPECT_THAT(refusal(Category::unsupported, [&] { encode(colour, "pgm"); }), HasSubstr("'gray'"));
  EXPECT_THAT(refusal(Category::unsupported, [&] { encode(gray, "pbm"); }), HasSubstr("threshold"));
}

}  // namespace
}  // namespace pixfuse::test
