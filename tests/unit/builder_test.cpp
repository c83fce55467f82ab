// Pipelines put together by method calls.
#include <cmath>

#include "unit/checks.hpp"

namespace pixfuse::test {
namespace {

TEST(Builder, EachMethodMatchesItsText) {
  const Pipeline none;
  const std::vector<std::pair<Pipeline, const char*>> cases{
      {none.gray().box(11), "gray | box 11"},
      {none.box({5, 3}, {{"border", "wrap"}}), "box 5x3 border=wrap"},
      {none.threshold(1.0 / 3, {{"invert", true}}), "threshold 0.3333333333333333 invert=true"},
      {none.convolve({{1, -2.5}, {3, 4}}, {{"offset", 9}}), "convolve 1,-2.5/3,4 offset=9"},
      {none.gaussian(1.5), "gaussian 1.5"},
      {none.gaussian({{"size", 5}}), "gaussian size=5"},
      {none.erode(2).dilate(3).open(4).close({5, 1}), "erode 2 | dilate 3 | open 4 | close 5x1"},
      {none.resize(30, 20, {{"filter", "floor"}}), "resize 30x20 filter=floor"},
      {none.resize({{"scale", 2}, {"filter", "nearest"}}), "resize scale=2 filter=nearest"},
      {none.translate(100'000, -2, {{"fill", "#010203"}}), "translate 100000,-2 fill=#010203"},
      {none.rgb().invert().threshold("otsu").planar(), "rgb | invert | threshold otsu | planar"},
      {none.levels(1, 9, {{"gamma", 2}}).convert(Type::u16, {{"bits", 12}}),
       "levels 1,9 gamma=2 | convert u16 bits=12"},
      {none.normalize("imagenet").normalize({0.5}, {1, 2, 3}),
       "normalize imagenet | normalize mean=0.5 std=1,2,3"},
      {none.channels({2, 1, 0}).flatten().flatten("1,2,3"),
       "channels 2,1,0 | flatten | flatten 1,2,3"},
      {none.add(0).subtract("$dark").absdiff(none.box(3)),
       "add 0 | subtract $dark | absdiff (box 3)"},
      {none.multiply(2).divide(none.close(3), {{"scale", 255}}).mask("$m"),
       "multiply 2 | divide (close 3) scale=255 | mask $m"},
      {none.flatfield("$f", {{"dark", none.erode(9)}}), "flatfield $f dark=(erode 9)"},
      {none.sharpen().sobel().sobel({{"axis", "x"}}).laplacian(),
       "sharpen | sobel | sobel x | laplacian"},
      {none.median(3).adaptive({5, 3}).sauvola(31, {{"k", 0.3}}),
       "median 3 | adaptive 5x3 | sauvola 31 k=0.3"},
      {none.crop(4, 3).pad(1).pad(1, 2, 3, 4).flip("vertical"),
       "crop 4x3 | pad 1 | pad 1,2,3,4 | flip vertical"},
      {none.rotate(30).affine({1, 0, 2, 0, 1, 3}).perspective({1, 0, 0, 0, 1, 0, 0.5, 0, 1}),
       "rotate 30 | affine 1,0,2,0,1,3 | perspective 1,0,0,0,1,0,0.5,0,1"},
      {none.histogram(), "histogram"},
      {none.histogram(-5, 0.5), "histogram range=-5,0.5"},
      {none.stats(), "stats"},
      {none.count(), "count"},
      {none.focus(), "focus"},
      {none.focus("gradient"), "focus gradient"},
      {none.then("Box", {{"SIZE", 3}}).then(none.gray().open(3)), "box 3 | gray | open 3"},
  };
  for (const auto& [built, text] : cases) EXPECT_EQ(built.text(), Pipeline::parse(text).text());
}

TEST(Builder, APipelineIsAnImmutableValue) {
  const Pipeline gray = Pipeline().gray();
  const Pipeline longer = gray.box(3);
  EXPECT_EQ(gray.text(), "gray");
  EXPECT_TRUE(longer == Pipeline::parse("GRAY | box 3x3 border=mirror"));
  EXPECT_FALSE(longer == gray.box(5));
}

TEST(Builder, AValueIsNeverTakenForSyntax) {
  EXPECT_TRUE(refuses(Category::pipeline, "not 'wrap | gray'", [] {
    return Pipeline().box(3, {{"border", "wrap | gray"}});
  }));
  EXPECT_TRUE(refuses(Category::pipeline, "unknown step", [] { return Pipeline().then("box 3"); }));
}

TEST(Builder, RefusesWhatTheParserWould) {
  const Pipeline none;
  const auto wrong = [](const char* words, auto call) {
    return refuses(Category::pipeline, words, call);
  };
  EXPECT_TRUE(wrong("from 1 to 65535", [&] { return none.box(-1); }));
  EXPECT_TRUE(wrong("must be a number", [&] { return none.threshold(NAN); }));
  EXPECT_TRUE(wrong("rows of numbers", [&] { return none.convolve({}); }));
  EXPECT_TRUE(wrong("row 2 has 1", [&] { return none.convolve({{1, 2}, {3}}); }));
  EXPECT_TRUE(wrong("two numbers", [&] { return none.translate(2e9, 0); }));
  EXPECT_TRUE(wrong("given twice", [&] { return none.box(3, {{"size", 5}}); }));
  EXPECT_TRUE(wrong("last step", [&] { return none.focus("gradient").then(none.gray()); }));
}

}  // namespace
}  // namespace pixfuse::test
