// What is said of a formula before any pixel is computed.
#include "cuda/cuda.hpp"
#include "pixfuse/halo.hpp"
#include "steps/parser.hpp"
#include "unit/checks.hpp"

namespace pixfuse::test {
namespace {

constexpr Format kPhoto{640, 480, 3};

Format result_of_formula(const std::string& formula, const Format& input = kPhoto) {
  return Pipeline().expr(formula).output_format(
      input, {.variables = {{"n", 2}, {"dark", kPhoto}, {"small", Format{4, 4}}}});
}

TEST(Formula, QuotesHoldWhatWouldBeSyntax) {
  const Pipeline pipeline =
      Pipeline::parse("box 3|add (expr '(V == 1 ||\n  v>$N)' type=u8) # it's\ninvert");
  EXPECT_EQ(pipeline.text(), "box 3x3 | add (expr \"(v == 1 || v>$n)\" type=u8) | invert");
  EXPECT_EQ(Pipeline::parse(pipeline.text()), pipeline);
  EXPECT_EQ(pipeline.variable_names(), std::vector<std::string>{"n"});
  EXPECT_EQ(Pipeline::parse("expr v*2"), Pipeline().expr("v*2"));
}

TEST(Formula, ItsNamesDecideTheChannels) {
  constexpr Format kClear{640, 480, 4, Type::u8, ChannelOrder::bgr, true};
  EXPECT_EQ(result_of_formula("v / r", kClear), kClear);
  EXPECT_EQ(result_of_formula("$dark * $n"), kPhoto);
  EXPECT_EQ(result_of_formula("r - $dark.g + x", kClear), (Format{640, 480, 1}));
  EXPECT_EQ(result_of_formula("b, g"), (Format{640, 480, 2}));
  EXPECT_TRUE(result_of_formula("r, g, b, a / 2", kClear).alpha);
  EXPECT_EQ(result_of_formula("v, v, 0", {640, 480}), kPhoto);
}

TEST(Formula, AMistakeIsShownInPlace) {
  EXPECT_TRUE(refuses(Category::pipeline,
                      "unknown name 'sqrtt'; did you mean 'sqrt'?\n"
                      "  gray | expr \"2 * sqrtt(v)\"\n"
                      "                   ^~~~~",
                      [] { return Pipeline::parse("gray | expr \"2 * sqrtt(v)\""); }));
  for (const auto& [formula, words] : std::vector<std::pair<std::string, const char*>>{
           {"", "needs a number, a name or a bracket"},
           {"(v + 1", "needs ')'"},
           {"v 2", "needs an operator"},
           {"v = 2", "write == to compare"},
           {"v ** 2", "write ^ for a power"},
           {"v & 1", "write && for and"},
           {"1 < v < 3", "do not chain"},
           {"v ? 1", "needs ':'"},
           {"gain * v", "written $name"},
           {"1e99", "no number that f32 holds"},
           {"clamp(v, 1)", "clamp takes 3 values, not 2"},
           {"v\"); asm(\"trap", "needs an operator"},
           {"$dark.q", "a channel is"},
           {"$n.r", "is a number"},
           {"$gone", "--set gone=NUMBER or --set gone=@FILE"},
           {"$small", "resize or crop"},
           {"a", "it has no alpha"},
           {"v3", "count from v0"},
           {"v, r", "between commas"},
           {"r, r, r, r, r", "at most 4 channels"},
           {std::string(40, '(') + 'v' + std::string(40, ')'), "nests at most 32 deep"},
           {std::string(1000, '-') + 'v', "nests at most 32 deep"},
           {std::string(1 << 20, '1'), "at most 4096 characters"},
       }) {
    EXPECT_TRUE(refuses(Category::pipeline, words, [&, &text = formula] {
      return result_of_formula(text);
    })) << formula.substr(0, 40);
  }
  std::string sum = "v";
  for (int i = 0; i < 128; ++i) sum += "+1";
  EXPECT_TRUE(refuses(Category::pipeline, "at most 256", [&] { return result_of_formula(sum); }));
  EXPECT_EQ(result_of_formula(sum.substr(0, sum.size() - 2)), kPhoto);
}

TEST(Formula, ItIsFusedWithItsNeighbours) {
  const Pipeline pipeline = Pipeline::parse("box 3 | expr \"r - g\" | dilate 3");
  for (const Device device : {Device::cpu(), Device::cuda()})
    EXPECT_EQ(pipeline.explain(kPhoto, {.device = device}).kernels, 1);
}

TEST(Formula, NoNumberIsPartOfItsKernel) {
  const auto kernel_for = [](const std::string& formula, double gain) {
    const Graph graph =
        steps::parse(concat("expr \"", formula, '"')).bound({{"gain", gain}}).lower(kPhoto);
    return cuda::plan_launches(graph).at(0).source.text;
  };
  EXPECT_EQ(kernel_for("v * $gain + 7", 7), kernel_for("v * $gain + 0.125", 1));
}

TEST(Formula, OnlyOneThatIgnoresItsPlaceRunsInChunks) {
  EXPECT_EQ(halo(Pipeline::parse("expr \"r - g\" | box 3"), kPhoto).left, 1);
  for (const char* formula : {"v + x", "y", "v / width"})
    EXPECT_TRUE(refuses(Category::pipeline, "cannot run in chunks",
                        [&] { return halo(Pipeline().expr(formula), kPhoto); }));
}

}  // namespace
}  // namespace pixfuse::test
