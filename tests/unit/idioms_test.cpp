// Back ends pick their faster forms by these, so a miss is a slowdown that no result would show.
#include "primitives/idioms.hpp"

#include <gmock/gmock.h>

#include "steps/parser.hpp"

namespace pixfuse::test {
namespace {

using ::testing::ElementsAre;

PixelProgram last_program(const char* pipeline, const Format& input = {8, 8, 3}) {
  const Graph graph = steps::parse(pipeline).lower(input);
  return *graph[graph.result()].as<PixelProgram>();
}

TEST(Idioms, EachCombinationIsRecognisedAsItself) {
  for (int i = 0; i <= static_cast<int>(Combination::Operation::exceeds); ++i) {
    const auto operation = static_cast<Combination::Operation>(i);
    const bool scales =
        operation != Combination::Operation::mask && operation != Combination::Operation::magnitude;
    const PixelProgram program = program_of({operation, 2.5}, 3, 3);
    const Combination found = as_combination(&program).value();
    EXPECT_EQ(found.operation, operation);
    EXPECT_EQ(found.scale, scales ? 2.5 : 1);
    EXPECT_FALSE(found.constant);
    EXPECT_FALSE(as_rescaling(&program));
  }
}

TEST(Idioms, KeepANumberForEachChannel) {
  const PixelProgram sum = last_program("add 1,2,3");
  EXPECT_THAT(as_combination(&sum).value().constant.value(), ElementsAre(1, 2, 3, 0));
  const PixelProgram scaled = last_program("normalize mean=0,1,2 std=1,2,4");
  EXPECT_THAT(as_rescaling(&scaled).value().divisor, ElementsAre(255, 510, 1020, 0));
  const PixelProgram filled = program_of(HiddenFill{{7, 0}}, 2);
  EXPECT_THAT(as_hidden_fill(&filled).value().colour, ElementsAre(7, 0, 0, 0));
}

TEST(Idioms, AreFoundInAFormulaToo) {
  const PixelProgram program = last_program(R"(expr "(v * -1 + 255) / 1")");
  EXPECT_THAT(as_rescaling(&program).value().offset, ElementsAre(255, 255, 255, 0));
}

TEST(Idioms, AreNotFoundWhereChannelsCross) {
  for (const char* pipeline :
       {"expr \"(g + 1) * 2, (r + 1) * 2, (b + 1) * 2\"", "expr \"(v + r) * 2\"",
        "expr \"(v + 1) * v\"", "expr \"(v + x) * 2\"", "add (gray)"}) {
    const PixelProgram program = last_program(pipeline);
    EXPECT_FALSE(as_combination(&program)) << pipeline;
  }
}

TEST(SamplePrograms, AreTabulatedOnlyIfAllChannelsAgree) {
  const auto function = as_function_of_sample(last_program("expr \"v * v - 1\""));
  EXPECT_THAT(tabulate(function.value(), 4), ElementsAre(-1, 0, 3, 8));
  EXPECT_FALSE(as_function_of_sample(last_program("multiply 1,2,3")));
  EXPECT_FALSE(as_function_of_sample(last_program("expr \"v * g\"")));
}

}  // namespace
}  // namespace pixfuse::test
