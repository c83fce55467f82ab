// Pipeline text: what it may look like, how it prints back, and how mistakes are shown.
#include "pixfuse/steps.hpp"
#include "support/random_cases.hpp"
#include "unit/checks.hpp"

namespace pixfuse::test {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;
using Pairs = std::vector<std::pair<const char*, const char*>>;

std::string printed(const std::string& text) { return Pipeline::parse(text).text(); }

/// Empty if the text is a pipeline.
std::string complaint(const std::string& text) {
  try {
    Pipeline::parse(text);
  } catch (const Error& error) {
    EXPECT_EQ(error.category(), Category::pipeline) << error.what();
    return error.what();
  }
  return "";
}

void expect_complaints(const Pairs& cases) {
  for (const auto& [text, words] : cases) EXPECT_THAT(complaint(text), HasSubstr(words)) << text;
}

std::string repeated(const std::string& piece, int count, char separator) {
  std::string text = piece;
  for (int i = 1; i < count; ++i) text += separator + piece;
  return text;
}

TEST(Parser, PrintsEverySpellingInOneForm) {
  for (const auto& [text, form] : Pairs{
           {" \n # nothing\n", ""},
           {"GRAY|Box 11 BORDER=Wrap", "gray | box 11x11 border=wrap"},
           {"gray\r\n#note\r\n\tbox 3X5 # more | erode 3\n| open 2", "gray | box 3x5 | open 2x2"},
           {"gray |\n threshold +1.50", "gray | threshold 1.5"},
           {"box border = mirror size=3", "box 3x3"},
           {"threshold -0 invert=yes", "threshold 0 invert=true"},
           {"convolve 1, 2 ; 3 ,4 divisor=1e1", "convolve 1,2/3,4 divisor=10"},
           {"translate 10, -5 fill=#FF0080", "translate 10,-5 fill=#ff0080"},
           {"translate $DX, -5 fill = $Fill", "translate $dx,-5 fill=$fill"},
           {"divide ( GRAY|close size=3 # a (note\n add (invert) ) scale=2",
            "divide (gray | close 3x3 | add (invert)) scale=2"},
           {"mask operand=(threshold OTSU)", "mask (threshold otsu)"},
           {"resize 640 fit=PAD fill=white", "resize 640 fit=pad fill=#ffffff"},
           {"affine 1,0,0/0,1,0", "affine 1,0,0,0,1,0"},
           {"gaussian size=5", "gaussian size=5x5"},
           {"threshold 0.30000000000000004", "threshold 0.30000000000000004"},
       }) {
    EXPECT_EQ(printed(text), form);
    EXPECT_EQ(printed(form), form);
  }
}

TEST(Parser, PrintedTextGivesTheSamePixels) {
  for (int seed = 0; seed < 200; ++seed) {
    const Case test = random_case(seed);
    const Pipeline pipeline = Pipeline::parse(test.pipeline);
    const Pipeline again = Pipeline::parse(pipeline.text());
    ASSERT_EQ(again.text(), pipeline.text());
    const auto digest = [&](const std::string& text) {
      return outcome_of(cpu_backends().front(), test, lowered(text, test.format)).hash();
    };
    ASSERT_EQ(digest(pipeline.text()), digest(test.pipeline)) << test.pipeline;
  }
}

TEST(Parser, TakesTheExampleOfEveryStep) {
  for (const StepInfo& step : list_steps()) {
    EXPECT_THAT(printed(step.example), HasSubstr(step.name));
  }
}

TEST(Parser, DamagedTextIsRefusedOrPrintsBack) {
  const std::string_view kMarks = " \t\r\n|#=,/;x-+.e0919@$()\xC3";
  Random random(5);
  for (int seed = 0; seed < 2000; ++seed) {
    std::string text = random_case(seed % 100).pipeline + ' ';
    for (int edits = draw(random, 1, 3); edits > 0; --edits) {
      text[random() % text.size()] = kMarks[random() % kMarks.size()];
    }
    if (const std::string message = complaint(text); !message.empty()) {
      ASSERT_THAT(message, HasSubstr(" ^")) << text;
    } else {
      ASSERT_EQ(printed(printed(text)), printed(text)) << text;
    }
  }
}

TEST(Parser, ShowsAMistakeInPlace) {
  EXPECT_EQ(complaint("gray | guassian 2"),
            "unknown step 'guassian'; did you mean 'gaussian'?\n"
            "  gray | guassian 2\n"
            "         ^~~~~~~~");
  EXPECT_EQ(complaint("gray\r\n\tbox 3 size=5\r\nerode 3"),
            "line 2: size is given twice\n"
            "   box 3 size=5\n"
            "         ^~~~");
  EXPECT_THAT(complaint("gray | größe 2"), ::testing::EndsWith("\n         ^~~~~"));
}

TEST(Parser, ClipsALongLineAroundTheMistake) {
  const std::string grays = repeated("gray", 200, '|');
  const std::string some = repeated("gray", 7, '|');
  EXPECT_EQ(complaint(grays + "|bax|" + grays),
            concat("unknown step 'bax'; did you mean 'box'?\n  ...|", some, "|bax|", some, "|...\n",
                   std::string(41, ' '), "^~~"));
  EXPECT_LT(complaint("box " + std::string(100'000, '9')).size(), 400U);
}

TEST(Parser, NamesTheNearestWord) {
  expect_complaints({
      {"GREY", "did you mean 'gray'?"},
      {"thresh 9", "did you mean 'threshold'?"},
      {"box 3 boarder=wrap", "did you mean 'border'?"},
      {"box 3 border=warp", "did you mean 'wrap'?"},
      {"zzzzzz", "use gray, rgb, threshold, "},
      {"box 3 border=reflect", "mirror (cb|abc) or symmetric (ba|abc)"},
  });
}

TEST(Parser, SaysWhatIsWrongWithTheSyntax) {
  expect_complaints({
      {"| gray", "missing before this |"},
      {"gray || gray", "missing before this |"},
      {"gray |\n", "missing after this |"},
      {"gray box 3", "put | between steps"},
      {"threshold 9 invert", "as in invert=true; for the step, put | before it"},
      {"box 3 4", "the form is: box SIZE [border=] [fill=]"},
      {"box =3", "name is missing before ="},
      {"box", "box needs its size"},
      {"gray level=3", "it takes none"},
      {"add (box 3", "never closed"},
      {"add (box 3))", "closes nothing"},
      {"add (bax 3)", "add (bax 3)\n       ^~~"},
      {"add (stats)", "must give an image"},
      {"box (gray)", "N or WxH"},
      {"add $", "a name is missing after $"},
      {"add $a*2", "a whole value, or for one number"},
      {"planar | gray", "must be the last step"},
      {"focus gradient | gray", "must be the last step"},
  });
}

TEST(Parser, SaysWhatIsWrongWithAValue) {
  expect_complaints({
      {"box 0", "from 1 to 65535"},
      {"box 2.5", "N or WxH"},
      {"box 1x2x3", "N or WxH"},
      {"threshold nan", "must be a number"},
      {"threshold 1e999", "must be a number"},
      {"threshold 1 invert=perhaps", "true or false"},
      {"gaussian", "needs a sigma"},
      {"gaussian 0", "above 0"},
      {"gaussian size=4", "must be odd"},
      {"gaussian 1 border=shrink", "not 'shrink'"},
      {"convolve 1,2/3", "row 1 has 2 numbers, but row 2 has 1"},
      {"convolve 1/q", "'q' in row 2"},
      {"convolve 1 divisor=0", "must not be 0"},
      {"convolve @kernel.csv", "only the command line reads @FILE"},
      {"resize 512 filter=floor", "a lone number is ambiguous"},
      {"resize 5x5 scale=2 filter=floor", "exactly one of"},
      {"translate 1", "two numbers"},
      {"resize scale=2 fit=pad", "needs a size to fit"},
      {"resize 5x5 fill=9", "only by fit=pad"},
      {"resize 5x5 filter=area antialias=false", "always antialiases"},
      {"median 1024", "from 1 to 1023"},
      {"erode 3x5 shape=disk", "one number"},
      {"erode 1024 shape=disk", "up to 1023"},
      {"levels 5,5", "must differ"},
      {"normalize", "either a preset"},
      {"normalize std=0", "above 0"},
      {"convert u8 scale=2 bits=12", "give one of them"},
      {"pad 1,2,3", "L,T,R,B"},
      {"affine 0.1,0.3,0,0.2,0.6,0", "no inverse"},
      {"perspective 1,2,3,4,5,6,7,8,9", "no inverse"},
      {"focus ratio sigma=2", "only the measure smoothed"},
      {"translate 1,1 fill=#ff00", "#rrggbb"},
      {"box 3 fill=9", "add border=constant"},
  });
}

TEST(Parser, AMistakeThatDependsOnTheImageIsShownInPlaceToo) {
  const auto lower = [](const char* text) {
    return [=] { return Pipeline::parse(text).output_format({4, 4, 3}); };
  };
  EXPECT_TRUE(refuses(Category::pipeline, "fill=1,2,3\n                            ^~~~~",
                      lower("gray | translate 1,1 fill=1,2,3")));
  EXPECT_TRUE(refuses(Category::pipeline, "0 to 255, not 256", lower("translate 1,1 fill=256")));
  EXPECT_TRUE(refuses(Category::pipeline, "too large", lower("convolve 1e9 divisor=1e-300")));
  for (const auto& each : Pairs{
           {"gray | normalize imagenet", "put the step rgb before"},
           {"add $x", "--set x=NUMBER or --set x=@FILE"},
           {"add (crop 2)", "resize or crop one of them"},
           {"add (channels 0,1)", "with gray or rgb"},
           {"channels 3", "no channel 3"},
           {"crop 2 at=3,0", "does not fit"},
           {"focus grid=5x1", "use fewer cells"},
           {"convert f16 | invert", "only planar can follow"},
           {"convert f32 bits=12", "leave it out"},
           {"convert u16 | gaussian 9000", "sigma is at most 8191"},
           {"convert u16 | pad 1 fill=65536", "0 to 65535"},
       }) {
    EXPECT_TRUE(refuses(Category::pipeline, each.second, lower(each.first)));
  }
}

TEST(Parser, HoldsToItsLimitsExactly) {
  EXPECT_EQ(complaint(repeated("gray", 1024, '|')), "");
  EXPECT_THAT(complaint(repeated("gray", 1025, '|')), StartsWith("a pipeline has at most 1024"));

  EXPECT_EQ(complaint("add (" + repeated("gray", 1023, '|') + ")"), "");
  EXPECT_THAT(complaint("add (" + repeated("gray", 1024, '|') + ")"), HasSubstr("at most 1024"));

  EXPECT_EQ(complaint(repeated("add (", 16, ' ') + std::string(16, ')')), "");
  EXPECT_THAT(complaint(repeated("add (", 17, ' ') + std::string(17, ')')),
              HasSubstr("at most 16 deep"));

  EXPECT_EQ(complaint(std::string(16 << 20, '#')), "");
  EXPECT_THAT(complaint(std::string((16 << 20) + 1, '#')), HasSubstr("the limit is 16 MiB"));

  EXPECT_EQ(complaint("box 65535"), "");
  EXPECT_THAT(complaint("box 1x65536"), HasSubstr("65535"));
  EXPECT_THAT(complaint("convolve " + repeated("1", 65'536, ',')), HasSubstr("65535 taps a side"));

  const std::string row = repeated("1", 1024, ',');
  EXPECT_EQ(complaint("convolve " + repeated(row, 1024, '/')), "");
  EXPECT_THAT(complaint("convolve " + repeated(row, 1025, '/')), HasSubstr("1048576 taps"));
}

}  // namespace
}  // namespace pixfuse::test
