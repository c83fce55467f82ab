#include <cstdlib>

#include "io/files.hpp"

namespace pixfuse::test {
namespace {

using namespace std::string_literals;

std::string segment(char marker, const std::string& data) {
  const std::size_t length = data.size() + 2;
  return "\xFF"s + marker + static_cast<char>(length >> 8) + static_cast<char>(length) + data;
}

std::string small_jpeg() { return encoded(awkward_frames({40, 40, 3}).view(), "jpg"); }

std::string with_exif(const std::string& exif) {
  return small_jpeg().insert(2, segment('\xE1', "Exif\0\0"s + exif));
}

/// A progressive 8x8 gray image, whose only code means "no change", in that many scans.
std::string with_scans(int scans) {
  std::string file = "\xFF\xD8" + segment('\xDB', '\0' + std::string(64, '\1')) +
                     segment('\xC2', "\10\0\10\0\10\1\1\21\0"s) +
                     segment('\xC4', "\0\1"s + std::string(16, '\0'));
  for (int scan = 0; scan < scans; ++scan) file += segment('\xDA', "\1\1\0\0\0\0"s) + '\x7F';
  return file + "\xFF\xD9";
}

TEST(Jpeg, KeepsASmoothImageWithinAFewLevels) {
  for (const int channels : {1, 3}) {
    Image ramp({33, 17, channels});
    for (int y = 0; y < 17; ++y) {
      for (int i = 0; i < 33 * channels; ++i) {
        ramp.view().row(y)[i] = static_cast<std::byte>(i / channels + y + 60 * (i % channels));
      }
    }
    const Image image = decoded(encoded(ramp, "jpeg"));
    ASSERT_EQ(image.format(), ramp.format());
    const std::vector<int> before = samples_of(ramp);
    const std::vector<int> after = samples_of(image);
    for (std::size_t i = 0; i < before.size(); ++i) ASSERT_LE(std::abs(after[i] - before[i]), 3);
  }
}

TEST(Jpeg, FailsWhenDataEndsEarlyBeforeAProperEndMarker) {
  std::string file = small_jpeg();
  file.erase(file.size() - 202, 200);
  EXPECT_THAT(decoding_refusal(Category::file, file), HasSubstr("premature end of data"));
}

TEST(Jpeg, ToleratesPaddingThatCamerasLeave) {
  std::string file = small_jpeg();
  file.insert(file.size() - 2, 64, '\0');
  EXPECT_EQ(samples_of(decoded(file + "trailer")), samples_of(decoded(small_jpeg())));
}

TEST(Jpeg, TakesDamagedExifAsUpright) {
  for (std::size_t size = 0; size < 20; ++size) {
    EXPECT_EQ(decoded(with_exif(exif_with(6, true).substr(0, size))).format().width, 40);
  }
  EXPECT_EQ(decoded(with_exif("II*\0\xFF\xFF\xFF\xFF"s)).format().width, 40);
}

TEST(Jpeg, FindsTheFirstExifAndTheLongestProfileAmongOtherMarkers) {
  std::string text(255 * 65'519, 'p');
  const auto bytes = std::as_bytes(std::span(text.replace(16, 4, "RGB ")));
  const Metadata metadata{{bytes.begin(), bytes.end()}};
  const auto plain = encode(awkward_frames({5, 3, 3}).view(), "jpg", {}, metadata);
  std::string others;
  for (int i = 0; i < 300; ++i)
    others += segment('\xE1', "http://ns") + segment('\xE2', "MPF") + segment('\xE1', "");
  others += segment('\xE1', "Exif\0\0"s + exif_with(6, true));
  others += segment('\xE1', "Exif\0\0"s + exif_with(1, true));
  std::string file(reinterpret_cast<const char*>(plain.data()), plain.size());
  const Page page = Reader(std::as_bytes(std::span(file.insert(2, others)))).read();
  EXPECT_EQ(page.image.format().width, 3);
  EXPECT_TRUE(page.metadata.profile == metadata.profile);
}

TEST(Jpeg, LimitsTheNumberOfScans) {
  EXPECT_THAT(samples_of(decoded(with_scans(500))), ::testing::Each(128));
  EXPECT_THAT(decoding_refusal(Category::limit, with_scans(501)), HasSubstr("500 scans"));
}

TEST(Jpeg, RefusesASideThatItCannotHold) {
  const Image wide({65'501, 1});
  EXPECT_THAT(refusal(Category::unsupported, [&] { encode(wide, "jpg"); }), HasSubstr("use .png"));
}

}  // namespace
}  // namespace pixfuse::test
