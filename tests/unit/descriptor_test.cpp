// What front ends learn of steps, and the text that journals remember them by.
#include <map>

#include "core/limits.hpp"
#include "pixfuse/steps.hpp"
#include "unit/checks.hpp"

namespace pixfuse::test {
namespace {

using ::testing::ElementsAre;
using Form = ValueForm::Kind;

StepInfo::Parameter parameter_of(std::string_view step, std::string_view name) {
  const StepInfo info = describe_step(step);
  return *std::ranges::find(info.parameters, name, &StepInfo::Parameter::name);
}

TEST(Descriptors, GiveKindsRangesChoicesAndTypedDefaults) {
  const auto level = parameter_of("threshold", "level");
  ASSERT_EQ(level.forms.size(), 2);
  EXPECT_EQ(level.forms[0].kind, Form::number);
  EXPECT_THAT(level.forms[1].choices, ElementsAre("otsu"));
  EXPECT_TRUE(std::holds_alternative<std::monostate>(level.typed_default));
  EXPECT_EQ(std::get<bool>(parameter_of("threshold", "invert").typed_default), false);
  EXPECT_EQ(std::get<double>(parameter_of("sauvola", "k").typed_default), 0.2);
  EXPECT_EQ(parameter_of("sauvola", "k").forms.at(0).greatest, 100);
  EXPECT_THAT(parameter_of("pad", "margins").forms.at(0).counts, ElementsAre(1, 2, 4));
  EXPECT_EQ(parameter_of("convert", "type").forms.at(0).kind, Form::sample_type);
  EXPECT_EQ(parameter_of("add", "operand").forms.back().kind, Form::image);
}

TEST(Descriptors, AStatedRangeIsTheOneThatIsEnforced) {
  int checked = 0;
  for (const StepInfo& step : list_steps()) {
    for (const StepInfo::Parameter& parameter : step.parameters) {
      ASSERT_FALSE(parameter.forms.empty()) << step.name << ' ' << parameter.name;
      const ValueForm& form = parameter.forms.front();
      if (form.kind != Form::number && form.kind != Form::whole_number) continue;
      const std::string words = concat("the ", parameter.name, " of ", step.name, " must be");
      const auto is_out_of_range = [&](double value) -> bool {
        return refuses(Category::pipeline, words.c_str(), [&] {
          return Pipeline().then(step.name, {{parameter.name, value}});
        });
      };
      EXPECT_FALSE(is_out_of_range(form.least) || is_out_of_range(form.greatest)) << words;
      EXPECT_TRUE(is_out_of_range(form.least - std::abs(form.least) - 1)) << words;
      EXPECT_TRUE(is_out_of_range(2 * form.greatest + 1)) << words;
      ++checked;
    }
  }
  EXPECT_GT(checked, 20);
}

// A journal holds a hash of `text()`. With another spelling, `--resume` would refuse it.
TEST(Descriptors, TheSpellingOfTheFirstReleaseStays) {
  const std::map<std::string, std::string> spellings{
      {"gray", "gray"},
      {"rgb", "rgb"},
      {"gray | threshold 128", "gray | threshold 128"},
      {"invert", "invert"},
      {"levels 20,235 gamma=1.2", "levels 20,235 gamma=1.2"},
      {"convert u16 | gaussian 2 | convert u8", "convert u16 | gaussian 2 | convert u8"},
      {"rgb | resize short=40 | crop 32 | normalize imagenet | planar",
       "rgb | resize short=40 | crop 32x32 | normalize imagenet | planar"},
      {"rgb | channels 2,1,0", "rgb | channels 2,1,0"},
      {"flatten black", "flatten #000000"},
      {"add (flip horizontal) scale=0.5", "add (flip horizontal) scale=0.5"},
      {"subtract (open 7)", "subtract (open 7x7)"},
      {"absdiff $background | gray | threshold 30", "absdiff $background | gray | threshold 30"},
      {"multiply 1.5", "multiply 1.5"},
      {"gray | divide (close 15) scale=255", "gray | divide (close 15x15) scale=255"},
      {"mask (gray | threshold otsu)", "mask (gray | threshold otsu)"},
      {"flatfield $flat dark=$dark", "flatfield $flat dark=$dark"},
      {"convert f16 | planar", "convert f16 | planar"},
      {"convolve 1,2,1/2,4,2/1,2,1", "convolve 1,2,1/2,4,2/1,2,1"},
      {"gray | box 11 border=shrink", "gray | box 11x11 border=shrink"},
      {"gaussian 1.5", "gaussian 1.5"},
      {"sharpen 1.5 amount=0.7", "sharpen 1.5 amount=0.7"},
      {"gray | sobel", "gray | sobel"},
      {"gaussian 1 | laplacian", "gaussian 1 | laplacian"},
      {"median 3", "median 3x3"},
      {"threshold 128 | erode 3", "threshold 128 | erode 3x3"},
      {"gray | box 7 | dilate 5", "gray | box 7x7 | dilate 5x5"},
      {"gray | gaussian size=5 | threshold 128 | open 3",
       "gray | gaussian size=5x5 | threshold 128 | open 3x3"},
      {"threshold 128 | close 5x3", "threshold 128 | close 5x3"},
      {"gray | adaptive 15 offset=5", "gray | adaptive 15x15 offset=5"},
      {"gray | sauvola 31", "gray | sauvola 31x31"},
      {"resize 64 fit=pad fill=114", "resize 64 fit=pad fill=114"},
      {"translate 20,-10 fill=white", "translate 20,-10 fill=#ffffff"},
      {"crop 48x32", "crop 48x32"},
      {"pad 8 border=mirror", "pad 8 border=mirror"},
      {"flip horizontal", "flip horizontal"},
      {"rotate 30 expand=true", "rotate 30 expand=true"},
      {"affine 1,0.2,-5,0,1,0", "affine 1,0.2,-5,0,1,0"},
      {"perspective 1,0.1,0,0,1.2,0,0,0.002,1", "perspective 1,0.1,0,0,1.2,0,0,0.002,1"},
      {"gray | histogram", "gray | histogram"},
      {"stats", "stats"},
      {"gray | threshold 200 | count", "gray | threshold 200 | count"},
      {"focus smoothed sigma=2", "focus sigma=2"},
      {"BOX 3 Border = Wrap", "box 3x3 border=wrap"},
      {"pad 1,2 fill=WHITE", "pad 1,2 fill=#ffffff"},
      {"threshold +1e2 invert=yes", "threshold 100 invert=true"},
      {"convolve 1,2;3,4 divisor=0.5", "convolve 1,2/3,4 divisor=0.5"},
  };
  for (const auto& [typed, spelling] : spellings)
    EXPECT_EQ(Pipeline::parse(typed).text(), spelling);
}

TEST(Variables, ANumberIsNeverPastedIntoText) {
  const auto size_with = [](const char* text, const Variables& variables) {
    const Format format = Pipeline::parse(text).output_format({9, 9}, {.variables = variables});
    return std::pair(format.width, format.height);
  };
  EXPECT_EQ(size_with("resize ${w}x${max}", {{"w", 3}, {"max", 4}}), std::pair(3L, 4L));
  EXPECT_EQ(size_with("resize 5x$max", {{"max", 4}}), std::pair(5L, 4L));
  EXPECT_EQ(size_with("pad -$n,0", {{"n", -2}}), std::pair(13L, 9L));
  for (const char* text : {"box 1$n", "box $a$b", "gaussian $n.5", "flip $way", "box $a,$b"})
    EXPECT_TRUE(
        refuses(Category::pipeline, "a $name stands for", [&] { return Pipeline::parse(text); }));
  EXPECT_TRUE(refuses(Category::pipeline, "$n is 2.5", [&] {
    return size_with("box $n", {{"n", 2.5}});
  }));
}

TEST(PipelineFiles, TheParserAsksForEachByItsName) {
  const PipelineFiles files{
      .steps = [](std::string_view name) { return Pipeline().box(static_cast<int>(name.size())); },
      .value = [](std::string_view name) { return concat(name.size(), ",1"); }};
  EXPECT_EQ(Pipeline::parse("@abc|add (@'a | b' | convolve @k=(1.csv) # @not\n"
                            "convolve kernel = @it's(2)",
                            files)
                .text(),
            "box 3x3 | add (box 5x5 | convolve 8,1) | convolve 7,1");
  EXPECT_TRUE(
      refuses(Category::pipeline, "put | after", [&] { return Pipeline::parse("@a b", files); }));
  const PipelineFiles deep{.steps =
                               [](std::string_view) {
                                 Pipeline steps;
                                 for (int i = 0; i < kMaxNesting; ++i)
                                   steps = Pipeline().add(steps);
                                 return steps;
                               },
                           .value = files.value};
  EXPECT_TRUE(refuses(Category::pipeline, "nest at most",
                      [&] { return Pipeline::parse("add (@a)", deep); }));
}

}  // namespace
}  // namespace pixfuse::test
