#include "support/several_outputs.hpp"

#include <deque>
#include <utility>

#include "core/fail.hpp"
#include "support/random_cases.hpp"
#include "support/random_steps.hpp"
#include "support/tolerance.hpp"

namespace pixfuse::test {
namespace {

/// The steps between an image and its output.
std::string random_ending(Random& random, const Format& format) {
  switch (draw(random, 0, 5)) {
    case 0:
    case 1: return " | " + random_last_step(random, format);
    case 2: return pick(random, std::vector<std::string>{" | invert", " | box 3", " | dilate 7x9"});
    default: return "";
  }
}

std::string difference_of_result(const Case& test, const Result& result, const Canvas& actual) {
  Graph graph = lowered(test.pipeline, test.format);
  graph.store_measured();
  const Outcome expected = outcome_of(reference_backend(), test, graph);
  if (!result.is_image())
    return value_difference(graph, expected.image->view(), values_in(actual), expected.values);
  actual.unify_nans();
  return actual.difference_from(*expected.image);
}

}  // namespace

OutputsCase random_outputs_case(std::uint64_t seed) {
  OutputsCase test{random_branching_case(seed)};
  const std::string trunk = std::exchange(test.whole.pipeline, "");
  Random random(seed);
  // Every image of the trunk has a name: `name n0 | step | name n1 | ...`.
  std::size_t done = 0;
  for (int index = 0; done < trunk.size(); ++index) {
    const std::string naming = concat("name n", index);
    const std::size_t end = trunk.find(naming, done) + naming.size();
    test.whole.pipeline += trunk.substr(done, end - done);
    done = end;
    const std::string so_far = trunk.substr(0, end);
    for (int left = draw(random, end == trunk.size() ? 1 : -1, 2); left > 0; --left) {
      const std::string ending = random_ending(random, lowered(so_far, test.whole.format).output());
      test.whole.pipeline += concat(" | use n", index, ending, " | output o", test.alone.size());
      test.alone.push_back(so_far + ending);
    }
    if (end < trunk.size()) test.whole.pipeline += concat(" | use n", index);
  }
  return test;
}

::testing::AssertionResult each_conforms(const Backend& backend, const OutputsCase& test) {
  const Case& whole = test.whole;
  const Graph graph = lowered(whole.pipeline, whole.format);
  expect(graph.results().size() == test.alone.size(), "a pipeline for each output");
  const Canvas input(whole.format, whole.frames, whole.input);
  input.fill_randomly(whole.seed, whole.oddities);

  Random random(whole.seed);
  std::vector<Case> cases;
  std::deque<Canvas> canvases;
  std::vector<const Canvas*> outputs;
  for (const Result& result : graph.results()) {
    Case& own = cases.emplace_back(whole);
    own.pipeline = test.alone[outputs.size()];
    own.output = Layout::random(random, graph.format_of(result));
    outputs.push_back(&canvases.emplace_back(graph.storage_of(result), whole.frames,
                                             result.is_image() ? own.output : Layout()));
  }
  backend.run_all(*backend.prepare(graph), input, outputs, operands_for(whole, graph));

  for (std::size_t i = 0; i < cases.size(); ++i) {
    const Result& result = graph.results()[i];
    const std::string difference = difference_of_result(cases[i], result, canvases[i]);
    if (difference.empty()) continue;
    return ::testing::AssertionFailure() << backend.name << ": " << result.name << ": "
                                         << difference << ", in the case " << to_string(whole);
  }
  return ::testing::AssertionSuccess();
}

}  // namespace pixfuse::test
