// A fused chain gives the same as its steps, run one by one.
#include "conformance/backends.hpp"
#include "support/random_cases.hpp"
#include "support/tolerance.hpp"

namespace pixfuse::test {
namespace {

using Unfused = OnEachBackend;

/// Splits at each bar that is outside brackets.
std::vector<std::string> steps_of(const std::string& pipeline) {
  std::vector<std::string> steps(1);
  int depth = 0;
  for (const char c : pipeline) {
    if (c == '(' || c == ')') depth += c == '(' ? 1 : -1;
    if (c == '|' && depth == 0) {
      steps.emplace_back();
    } else {
      steps.back() += c;
    }
  }
  // A half float is no input, so its planar cannot stand alone.
  if (steps.size() > 1 && steps.end()[-2].find("f16") != std::string::npos) {
    steps.end()[-2] += '|' + steps.back();
    steps.pop_back();
  }
  return steps;
}

TEST_P(Unfused, RandomChains) {
  for (const int seed : chain_seeds(40)) {
    const Case test = random_case(seed);
    Outcome outcome;
    for (const std::string& step : steps_of(test.pipeline)) {
      const Canvas* input = outcome.image ? &*outcome.image : nullptr;
      Graph graph =
          lowered(step, input != nullptr ? input->view().format() : test.format, test.format);
      graph.store_measured();
      outcome = outcome_of(GetParam(), test, graph, input);
    }
    Graph graph = lowered(test.pipeline, test.format);
    graph.store_measured();
    const Outcome fused = outcome_of(GetParam(), test, graph);
    ASSERT_EQ(fused.image->difference_from(*outcome.image), "") << to_string(test);
    ASSERT_EQ(value_difference(graph, fused.image->view(), fused.values, outcome.values), "")
        << to_string(test);
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Unfused,
                         ::testing::Values(reference_backend(), cpu_backends().front(),
                                           cuda_backend()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace pixfuse::test
