// Readers and writers: pages, orientation, drafts, and what is changed to suit a format.
#include <cstdlib>
#include <filesystem>
#include <random>
#include <sstream>

#include "io/files.hpp"

namespace pixfuse::test {
namespace {

TEST(Pages, RandomStacksComeBackInAnyOrder) {
  std::mt19937 random(5);
  const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
  for (int round = 0; round < 80; ++round) {
    const char* extension = std::array{"tif", "png", "webp", "npy"}[round % 4];
    Format format{up_to(40), up_to(40), round % 4 == 2 ? 2 + up_to(2) : up_to(4)};
    format.type = static_cast<Type>(up_to(std::array{3, 2, 1, 3}[round % 4]) - 1);
    format.alpha = format.channels % 2 == 0 && round % 4 != 3;
    Stack stack{.kind = Stack::Kind::animation, .times = 1 + up_to(4), .loops = 3};
    if (round % 4 == 0) stack = {Stack::Kind::ome, up_to(3), up_to(3), up_to(2), "ztc", 0.25, 2};
    if (round % 8 == 0) stack = {Stack::Kind::imagej, up_to(3), up_to(3), up_to(2), "czt", 0.3, 1};
    if (round % 4 == 3) stack = {.planes = up_to(5)};
    const Canvas original = awkward_frames(format, stack.pages());
    std::vector<std::byte> file;
    Writer writer(file, extension, {.lossless = true}, stack);
    writer.add(original.view());
    EXPECT_TRUE(file.empty());
    writer.finish();

    Reader reader(file);
    ASSERT_EQ(reader.stack(), stack) << round;
    for (int visit = 0; visit < 6; ++visit) {
      const int page = up_to(static_cast<int>(stack.pages())) - 1;
      EXPECT_EQ(stack.page_at(stack.place_of(page)), page);
      reader.seek(page);
      ASSERT_EQ(reader.peek().format, format) << round;
      ASSERT_EQ(samples_of(reader.read().image), samples_of(original.view().frame(page))) << round;
    }
  }
}

TEST(Pages, EachOrientationIsUndone) {
  const std::array upright_steps{"",
                                 "flip horizontal",
                                 "rotate 180",
                                 "flip vertical",
                                 "rotate 90 | flip horizontal",
                                 "rotate 90",
                                 "rotate 90 | flip vertical",
                                 "rotate 270"};
  for (const char* extension : {"jpg", "png", "webp"}) {
    for (char turn = 1; turn <= 8; ++turn) {
      const std::string tags = exif_with(turn, turn % 2 == 0);
      const auto exif = std::as_bytes(std::span(tags));
      const auto file = encode(awkward_frames({70, 133, 3}).view(), extension, {},
                               {.exif = {exif.begin(), exif.end()}});
      const Image expected =
          Pipeline::parse(upright_steps.at(turn - 1)).run(decode(file, {.orient = false}));
      EXPECT_EQ(decode(file).format(), expected.format());
      EXPECT_EQ(samples_of(decode(file)), samples_of(expected)) << extension << int{turn};
    }
  }
}

TEST(Pages, ADraftShrinksNoFurtherThanAllowed) {
  const auto file =
      encode(awkward_frames({161, 80, 3}).view(), "jpg", {}, {.resolution = Resolution{300, 300}});
  Reader reader(file, {.decoding = Decoding::draft});
  EXPECT_EQ(reader.peek().format, (Format{161, 80, 3}));
  reader.set_draft_size({21, 10});
  EXPECT_EQ(reader.peek().full_size, (Size{161, 80}));
  const Page page = reader.read();
  EXPECT_EQ(page.image.format(), (Format{41, 20, 3}));
  EXPECT_EQ(page.metadata.resolution.value_or(Resolution()).y, 75);
}

TEST(Pages, AnImageIsMadeToFitWithNotes) {
  const std::vector<std::uint16_t> bgra{257, 514, 65535, 65535, 0, 0, 0, 0};
  std::ostringstream stream;
  Writer writer(stream, "ppm", WriteOptions::parse("Quality = 85, bits=8"));
  writer.add({bgra.data(), {2, 1, 4, Type::u16, ChannelOrder::bgr, true}});
  writer.finish();
  EXPECT_THAT(samples_of(decoded(stream.str())), ElementsAre(255, 2, 1, 255, 255, 255));
  EXPECT_THAT(writer.notes(), ElementsAre(HasSubstr("quality"), HasSubstr("flattened")));

  std::vector<std::byte> file;
  Writer shallow(file, "bmp");
  shallow.add({bgra.data(), {3, 1, 1, Type::u16}});
  shallow.finish();
  EXPECT_THAT(samples_of(decode(file)), ElementsAre(1, 2, 255));
  EXPECT_THAT(shallow.notes(), ElementsAre(HasSubstr("u16 was scaled")));
}

TEST(Pages, WhatCannotBeWrittenIsRefusedBeforeAnyWork) {
  const auto checking = [](const char* extension, const char* text) {
    return refusal(Category::argument,
                   [&] { check_writable(extension, WriteOptions::parse(text)); });
  };
  EXPECT_EQ(checking("jpg", "quality=85,subsampling=4:4:4"), "no error");
  EXPECT_THAT(checking("jpg", "quality=101"), HasSubstr("1 to 100"));
  EXPECT_THAT(checking("jpg", "lossless"), HasSubstr("cannot be lossless"));
  EXPECT_THAT(checking("png", "quality=5"), HasSubstr("no use for"));
  EXPECT_THAT(checking("tif", "bits=8,compression=g4"), HasSubstr("need bits=1"));
  EXPECT_THAT(checking("tif", "qualty=5"), HasSubstr("'qualty'"));
  EXPECT_THAT(refusal(Category::unsupported,
                      [] {
                        check_writable("webp", {}, {16'384, 1});
                      }),
              HasSubstr("16383"));
}

TEST(Pages, TiffBecomesBigTiffByItself) {
  if (std::getenv("PIXFUSE_TEST_SLOW") == nullptr) GTEST_SKIP() << "set PIXFUSE_TEST_SLOW=1";
  const auto path = std::filesystem::temp_directory_path() / "pixfuse-big.tif";
  const std::vector<std::uint8_t> page(1 << 24, 7);
  const Canvas last = awkward_frames({30, 20, 3});
  Writer writer(path, {.compression = Compression::none});
  for (int i = 0; i < 256; ++i) writer.add({page.data(), {4096, 4096}});
  writer.add(last.view());
  writer.finish();
  Reader reader(path);
  std::filesystem::remove(path);
  reader.seek(256);
  EXPECT_EQ(samples_of(reader.read().image), samples_of(last.view()));
}

}  // namespace
}  // namespace pixfuse::test
