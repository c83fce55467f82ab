#include "io/files.hpp"

namespace pixfuse::test {
namespace {

using namespace std::string_literals;

/// The samples count up from 0.
std::string array(const std::string& shape, const std::string& type = "'|u1'",
                  const std::string& fortran = "False") {
  const std::string header =
      "{'descr': " + type + ", 'fortran_order': " + fortran + ", 'shape': " + shape + ", }\n";
  std::string file = "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header;
  for (char sample = 0; sample < 48; ++sample) file += sample;
  return file;
}

TEST(Npy, HoldsBatchesOfAnyChannels) {
  for (int channels = 1; channels <= 4; ++channels) {
    const Canvas original = awkward_frames({7, 5, channels}, 3);
    const Image image = decoded(encoded(original.view(), "npy"));
    EXPECT_EQ(image.format(), original.view().format());
    EXPECT_EQ(image.frames(), 3);
    EXPECT_EQ(samples_of(image), samples_of(original.view()));
  }
}

TEST(Npy, InterleavesPlanes) {
  const Image chw = decoded(array("(3, 1, 2)"), {.layout = ArrayLayout::chw});
  EXPECT_EQ(chw.format(), (Format{2, 1, 3}));
  EXPECT_THAT(samples_of(chw), ElementsAre(0, 2, 4, 1, 3, 5));

  const Image nchw = decoded(array("(2, 2, 2, 1)"), {.layout = ArrayLayout::nchw});
  EXPECT_EQ(nchw.frames(), 2);
  EXPECT_THAT(samples_of(nchw), ElementsAre(0, 2, 1, 3, 4, 6, 5, 7));
}

TEST(Npy, ReadsEitherByteOrder) {
  EXPECT_THAT(samples_of(decoded(array("(1, 2)", "'<u2'"))), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(samples_of(decoded(array("(1, 1)", "'>f4'"))), ElementsAre(3, 2, 1, 0));
}

TEST(Npy, RefusesALayoutThatLacksAnAxis) {
  const Image batch({2, 2, 3}, 2);
  const auto writing = [&](ArrayLayout layout) {
    return refusal(Category::unsupported, [&] { encode(batch, "npy", {layout}); });
  };
  EXPECT_THAT(writing(ArrayLayout::nhw), HasSubstr("one channel, not 3; use nchw"));
  EXPECT_THAT(writing(ArrayLayout::chw), HasSubstr("one frame, not 2; use nchw"));
}

TEST(Npy, ReadsFortranOrder) {
  EXPECT_THAT(samples_of(decoded(array("(2, 3)", "'|u1'", "True"))), ElementsAre(0, 2, 4, 1, 3, 5));
}

TEST(Npy, AsksForALayoutRatherThanGuess) {
  EXPECT_THAT(decoding_refusal(Category::unsupported, array("(2, 3, 5)")), HasSubstr("--layout"));
  const Image stack = decoded(array("(2, 3, 5)"), {.layout = ArrayLayout::nhw});
  EXPECT_EQ(stack.format(), (Format{5, 3, 1}));
  EXPECT_EQ(stack.frames(), 2);
  EXPECT_THAT(
      decoding_refusal(Category::unsupported, array("(2, 3)"), {.layout = ArrayLayout::chw}),
      HasSubstr("(2, 3) is not in the layout CHW"));
}

TEST(Npy, RefusesOtherTypesAndShapesByName) {
  const auto reading = [](const std::string& file) {
    return decoding_refusal(Category::unsupported, file);
  };
  EXPECT_THAT(reading(array("(2, 2)", "'<f8'")), HasSubstr("float64"));
  EXPECT_THAT(reading(array("(2, 2)", "'<c8'")), HasSubstr("'<c8'"));
  EXPECT_THAT(reading(array("(2, 2)", "'|O'")), HasSubstr("'|O'"));
  EXPECT_THAT(reading(array("(2, 2)", "[('a', '|u1')]")), HasSubstr("records"));
  EXPECT_THAT(reading(array("(4,)")), HasSubstr("shape (4,)"));
  EXPECT_THAT(reading(array("()")), HasSubstr("shape ()"));
}

TEST(Npy, ChecksTheShapeBeforeAllocating) {
  EXPECT_THAT(decoding_refusal(Category::file, array("(0, 3)")), HasSubstr("no pixels"));
  EXPECT_THAT(decoding_refusal(Category::file, array("(0, 3, 3, 1)")), HasSubstr("no frames"));
  EXPECT_THAT(decoding_refusal(Category::file, array("(-1, 3)")), HasSubstr("'shape'"));
  EXPECT_THAT(decoding_refusal(Category::file, array("(999999999, 99, 99, 1)")),
              HasSubstr("truncated"));
  EXPECT_THAT(decoding_refusal(Category::limit, array("(999999999999999999, 99, 99, 1)")),
              HasSubstr("memory"));
}

}  // namespace
}  // namespace pixfuse::test
