#include "io/files.hpp"

namespace pixfuse::test {
namespace {

TEST(ReadLimits, OnlyTheListedFormatsAreAccepted) {
  const Canvas image = awkward_frames({4, 3});
  const ReadOptions options{.formats = {"JPEG", ".Png", "ppm"}};
  for (const char* extension : {"jpg", "png", "pgm"})
    EXPECT_EQ(decoded(encoded(image.view(), extension), options).format().width, 4);
  // Its decoder would call this file truncated.
  EXPECT_THAT(
      decoding_refusal(Category::unsupported, encoded(image.view(), "tif").substr(0, 9), options),
      HasSubstr("TIFF file, which is not among the accepted"));
  EXPECT_THAT(decoding_refusal(Category::argument, encoded(image.view(), "png"),
                               {.formats = {"png", "jpge"}}),
              HasSubstr("'jpge'"));
}

TEST(ReadLimits, MaxMemoryBoundsAllPagesTogether) {
  const Canvas frames = awkward_frames({64, 64}, 40);
  for (const char* extension : {"tif", "npy", "webp", "png"}) {
    std::vector<std::byte> file;
    Writer writer(file, extension, {}, {.kind = Stack::Kind::animation, .times = 40});
    writer.add(frames.view());
    writer.finish();
    const std::int64_t one_page = Reader(file).peek().memory;
    EXPECT_THAT(refusal(Category::limit, [&] { decode(file, {.max_memory = one_page + 4096}); }),
                HasSubstr("max_memory"));
    EXPECT_EQ(decode(file, {.max_memory = one_page + 40 * 3 * 4096}).frames(), 40);
  }
}

}  // namespace
}  // namespace pixfuse::test
