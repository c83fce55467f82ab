// What holds for every format.
#include "io/files.hpp"

namespace pixfuse::test {
namespace {

class EveryFormat : public ::testing::TestWithParam<std::string> {
 protected:
  static std::string small_file() {
    return encoded(awkward_frames({19, 11, 3}).view(), GetParam());
  }
};

INSTANTIATE_TEST_SUITE_P(Io, EveryFormat,
                         ::testing::Values("jpg", "png", "tif", "webp", "bmp", "pnm", "npy"));

TEST_P(EveryFormat, NoticesTruncationAtAnyByte) {
  const std::string file = small_file();
  for (std::size_t size = 18; size < file.size(); ++size) {
    if (file.ends_with("\xFF\xD9") && size + 2 >= file.size()) {  // only JPEG's end marker is cut
      EXPECT_EQ(samples_of(decoded(file.substr(0, size))), samples_of(decoded(file)));
      continue;
    }
    ASSERT_THAT(decoding_refusal(Category::file, file.substr(0, size)), HasSubstr("truncated"))
        << "at " << size << " of " << file.size();
  }
}

TEST_P(EveryFormat, SurvivesDamageAtAnyByte) {
  const std::string file = small_file();
  int refused = 0;
  for (std::size_t at = 0; at < file.size(); ++at) {
    std::string damaged = file;
    damaged[at] = static_cast<char>(~damaged[at]);
    try {
      decoded(damaged, {.max_pixels = 1 << 20});
    } catch (const Error& error) {
      ++refused;
      EXPECT_THAT(error.category(),
                  ::testing::AnyOf(Category::file, Category::unsupported, Category::limit));
    }
  }
  EXPECT_GT(refused, 0);
}

TEST_P(EveryFormat, KeepsToThePixelLimit) {
  EXPECT_EQ(decoded(small_file(), {.max_pixels = 209}).format(), (Format{19, 11, 3}));
  EXPECT_THAT(decoding_refusal(Category::limit, small_file(), {.max_pixels = 208}),
              HasSubstr("--max-pixels"));
}

TEST_P(EveryFormat, KeepsToTheMemoryLimit) {
  EXPECT_THAT(decoding_refusal(Category::limit, small_file(), {.max_memory = 600}),
              HasSubstr("--max-memory"));
}

TEST_P(EveryFormat, RefusesToWriteSamplesThatItWouldMislabel) {
  const auto writing = [](const Format& format) {
    return refusal(Category::unsupported, [&] { encode(Image(format), GetParam()); });
  };
  const std::string& extension = GetParam();
  const bool is_array = extension == "npy";
  EXPECT_THAT(writing({2, 2, 1, Type::f32}),
              HasSubstr(is_array || extension == "tif" ? "no error" : "f32"));
  EXPECT_THAT(writing({2, 2, 1, Type::bf16}), HasSubstr("bf16"));
  EXPECT_THAT(writing({.width = 2, .height = 2, .channels = 3, .planar = true}),
              HasSubstr(is_array ? "no error" : "'planar'"));
}

TEST(LosslessFormats, GiveBackEverySample) {
  for (const char* extension : {"png", "tif", "pnm", "npy", ".PNG"}) {
    for (const Format& format : {Format{1, 1, 1}, Format{37, 21, 1}, Format{37, 21, 3},
                                 Format{37, 21, 1, Type::u16}, Format{37, 21, 3, Type::u16}}) {
      const Canvas original = awkward_frames(format);
      const Image image = decoded(encoded(original.view(), extension));
      EXPECT_EQ(image.format(), format) << extension;
      EXPECT_EQ(samples_of(image), samples_of(original.view())) << extension;
    }
  }
}

TEST(LosslessFormats, GiveTheSameGray) {
  const std::vector<std::uint8_t> primaries{255, 0, 0, 0, 255, 0, 0, 0, 255};
  for (const char* extension : {"png", "tif", "bmp", "ppm", "npy"}) {
    const Image image = decoded(encoded({primaries.data(), {3, 1, 3}}, extension));
    EXPECT_THAT(samples_of(Pipeline().gray().run(image)), ElementsAre(76, 150, 29)) << extension;
  }
}

TEST(PictureFormats, RefuseBatchesAndChannelsThatWouldPassForAlpha) {
  for (const std::string& extension : writable_extensions()) {
    if (holds_pages(extension)) continue;
    EXPECT_THAT(refusal(Category::unsupported,
                        [&] {
                          encode(Image({2, 2, 1}, 3), extension);
                        }),
                HasSubstr("one page, not 3; use .tif or .npy"));
    EXPECT_THAT(refusal(Category::unsupported,
                        [&] {
                          encode(Image({2, 2, 4}), extension);
                        }),
                HasSubstr("4 channels"));
  }
}

// Each claims about 60,000 pixels a side: within the limits, but far more than the file could hold.
TEST(HostileHeaders, AreRefusedBeforeDecoding) {
  using namespace std::string_literals;
  const auto peeking = [](const std::string& file) {
    return refusal(Category::file, [&] { return Reader(std::as_bytes(std::span(file))).peek(); });
  };
  const Canvas small = awkward_frames({19, 11, 3});
  std::string jpeg = encoded(small.view(), "jpg");
  EXPECT_THAT(peeking(jpeg.replace(jpeg.find("\xFF\xC0") + 5, 4, 4, '\xEA')),
              HasSubstr("truncated"));
  EXPECT_THAT(peeking(encoded(small.view(), "bmp").replace(18, 6, "\xEA\xEA\0\0\xEA\xEA"s)),
              HasSubstr("truncated"));
  std::string tiff = encoded(small.view(), "tif");
  for (const char tag : {'\0', '\1', '\x16'})  // width, height, and rows in a strip
    tiff.replace(tiff.rfind(tag + "\1\4\0\1\0\0\0"s) + 8, 2, 2, '\xEA');
  EXPECT_THAT(peeking(tiff), HasSubstr("truncated"));
}

TEST(OtherContent, IsNamed) {
  using namespace std::string_view_literals;
  EXPECT_THAT(decoding_refusal(Category::unsupported, "IIU\0abcd"sv), HasSubstr("camera raw"));
  EXPECT_THAT(decoding_refusal(Category::unsupported, "RIFF1234AVI LIST"),
              HasSubstr("video (AVI)"));
  EXPECT_THAT(decoding_refusal(Category::unsupported, "1234ftypheic"), HasSubstr("HEIC"));
  EXPECT_EQ(decoding_refusal(Category::file, "hi"),
            "this is not a JPEG, PNG, TIFF, WebP, BMP, PNM or NPY file");
  EXPECT_EQ(decoding_refusal(Category::file, {}), "the file is empty");
}

}  // namespace
}  // namespace pixfuse::test
