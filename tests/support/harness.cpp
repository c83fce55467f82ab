#include "support/harness.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <string_view>
#include <utility>

#include "core/fail.hpp"
#include "steps/parser.hpp"

namespace pixfuse::test {
namespace {

std::string describe(const Case& test) {
  return concat("{\"", test.pipeline, "\", {", test.format.width, ", ", test.format.height, ", ",
                test.format.channels, "}, ", test.frames, ", ", to_string(test.input), ", ",
                to_string(test.output), ", ", test.seed, '}');
}

/// The reference takes far longer than any back end, and they all meet the same cases. So a hash
/// of each of its results is kept, and it runs again only to explain a difference.
std::string compare_images(const Case& test, const Graph& graph, const Canvas& input,
                           const Canvas& actual) {
  static thread_local std::set<std::pair<std::string, std::size_t>> right;
  const auto entry = [&](const Canvas& canvas) {
    const std::string_view bytes(reinterpret_cast<const char*>(canvas.buffer()), canvas.size());
    return std::pair(describe(test), std::hash<std::string_view>()(bytes));
  };
  if (right.contains(entry(actual))) return "";

  const Backend oracle = reference_backend();
  const Canvas expected(graph.output(), test.frames, test.output);
  oracle.run(*oracle.prepare(graph), input, &expected);
  right.insert(entry(expected));
  return actual.difference_from(expected);
}

std::string first_difference(const Backend& backend, const Case& test) {
  const Graph graph = steps::parse(test.pipeline).lower(test.format);
  const Canvas input(test.format, test.frames, test.input);
  input.fill_randomly(test.seed);
  const auto executor = backend.prepare(graph);

  if (graph.value_names().empty()) {
    const Canvas actual(graph.output(), test.frames, test.output);
    backend.run(*executor, input, &actual);
    return compare_images(test, graph, input, actual);
  }
  const Backend oracle = reference_backend();
  const std::vector<double> expected = oracle.run(*oracle.prepare(graph), input, nullptr);
  const std::vector<double> actual = backend.run(*executor, input, nullptr);
  const auto [mine, theirs] = std::mismatch(actual.begin(), actual.end(), expected.begin());
  if (mine == actual.end()) return "";
  return concat("value ", mine - actual.begin(), " is ", *mine, ", not ", *theirs);
}

}  // namespace

::testing::AssertionResult conforms(const Backend& backend, const Case& test) {
  const std::string difference = first_difference(backend, test);
  if (difference.empty()) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure()
         << backend.name << ": " << difference << ", in the case " << describe(test);
}

::testing::AssertionResult conforms_at_all_sizes(const Backend& backend,
                                                 const std::string& pipeline, int channels) {
  constexpr std::array<std::array<int, 2>, 8> kSizes{
      {{1, 1}, {2, 3}, {1, 37}, {41, 1}, {17, 5}, {64, 16}, {257, 65}, {531, 70}}};
  Random random(std::hash<std::string>()(pipeline) + channels);
  for (const auto& [width, height] : kSizes) {
    Case test{pipeline, {width, height, channels}, width < 100 ? draw(random, 1, 2) : 1};
    const Format output = steps::parse(pipeline).lower(test.format).output();
    const bool aligned = width == 64 || width == 257;
    test.input = aligned ? Layout::aligned(test.format) : Layout::random(random, test.format);
    test.output = aligned ? Layout::aligned(output) : Layout::random(random, output);
    test.seed = random() % 1000;
    if (auto result = conforms(backend, test); !result) return result;
  }
  return ::testing::AssertionSuccess();
}

std::vector<double> result_of(const Backend& backend, const std::string& pipeline,
                              const Format& format, const std::vector<int>& samples) {
  expect(std::ssize(samples) == format.frame_bytes(), "a sample for each place");
  const Graph graph = steps::parse(pipeline).lower(format);
  const Canvas input(format);
  std::transform(samples.begin(), samples.end(), input.view().data(),
                 [](int sample) { return static_cast<std::byte>(sample); });
  const auto executor = backend.prepare(graph);
  if (!graph.value_names().empty()) return backend.run(*executor, input, nullptr);

  const Canvas output(graph.output());
  backend.run(*executor, input, &output);
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(output.view().data());
  return {bytes, bytes + graph.output().frame_bytes()};
}

void OnEachBackend::SetUp() {
  if (const std::string obstacle = GetParam().obstacle(); !obstacle.empty()) {
    GTEST_SKIP() << obstacle;
  }
}

}  // namespace pixfuse::test
