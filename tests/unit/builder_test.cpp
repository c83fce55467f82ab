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
      {none.translate(100'000, -2, {{"fill", "#010203"}}), "translate 100000,-2 fill=1,2,3"},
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
  EXPECT_TRUE(wrong("whole numbers", [&] { return none.translate(0.5, 0); }));
  EXPECT_TRUE(wrong("given twice", [&] { return none.box(3, {{"size", 5}}); }));
  EXPECT_TRUE(wrong("last step", [&] { return none.focus("gradient").then(none.gray()); }));
}

}  // namespace
}  // namespace pixfuse::test
