#include "support/harness.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <set>
#include <string_view>
#include <utility>

#include "core/fail.hpp"
#include "steps/channel_layout.hpp"
#include "steps/parser.hpp"
#include "support/tolerance.hpp"

namespace pixfuse::test {
namespace {

/// Hashes of cases, each with that of the reference's outcome. A run can save them for another, of
/// the same tests, as tests/sanitizers.cmake arranges.
class KnownOutcomes {
 public:
  KnownOutcomes() {
    if (const char* path = std::getenv("PIXFUSE_TEST_SAVE_OUTCOMES")) saved_.open(path);
    const char* path = std::getenv("PIXFUSE_TEST_LOAD_OUTCOMES");
    std::ifstream loaded(path == nullptr ? "" : path);
    for (Key key; loaded >> key.first >> key.second;) known_.insert(key);
  }

  bool contains(const Case& test, const Outcome& outcome) {
    const Key key = key_of(test, outcome);
    const std::scoped_lock lock(mutex_);
    return known_.contains(key);
  }

  void add(const Case& test, const Outcome& outcome) {
    const Key key = key_of(test, outcome);
    const std::scoped_lock lock(mutex_);
    known_.insert(key);
    saved_ << key.first << ' ' << key.second << std::endl;
  }

 private:
  using Key = std::pair<std::size_t, std::size_t>;

  static Key key_of(const Case& test, const Outcome& outcome) {
    return {std::hash<std::string>()(to_string(test)), outcome.hash()};
  }

  std::mutex mutex_;
  std::set<Key> known_;
  std::ofstream saved_;
};

/// The reference takes far longer than any back end, and they all meet the same cases. So a hash
/// of each of its outcomes is kept, and it runs again only to judge a difference.
std::string first_difference(const Backend& backend, const Case& test) {
  static KnownOutcomes right;
  Graph graph = lowered(test.pipeline, test.format);
  if (test.stores_measured) graph.store_measured();
  const Outcome actual = outcome_of(backend, test, graph);
  if (right.contains(test, actual)) return "";

  graph.store_measured();  // the tolerance depends on that image
  Outcome expected = outcome_of(reference_backend(), test, graph);
  std::string difference = actual.image ? actual.image->difference_from(*expected.image) : "";
  if (difference.empty())
    difference = value_difference(graph, expected.image->view(), actual.values, expected.values);
  if (!actual.image) expected.image.reset();
  right.add(test, expected);
  return difference;
}

}  // namespace

Graph lowered(const std::string& pipeline, const Format& input) {
  return lowered(pipeline, input, input);
}

Graph lowered(const std::string& pipeline, const Format& input, const Format& original) {
  const Format gray{original.width, original.height};
  const Format real =
      Kind{.channels = steps::colour_count(original), .type = Type::f32, .planar = true}.sized(
          original.width, original.height);
  return steps::parse(pipeline)
      .bound({{"like", original}, {"gray", gray}, {"real", real}})
      .lower(input);
}

std::vector<Canvas> operands_for(const Case& test, const Graph& graph) {
  std::vector<Canvas> operands;
  for (const Node& node : graph.nodes()) {
    if (node.as<Input>() == nullptr || node.as<Input>()->operand < 0) continue;
    const std::string& name = graph.operand_names()[operands.size()];
    const bool per_frame = name == "like";
    Random random(test.seed + name.front());
    operands.emplace_back(node.format, per_frame ? test.frames : 1,
                          Layout::random(random, node.format));
    operands.back().fill_randomly(random(), test.oddities);
  }
  return operands;
}

std::size_t Outcome::hash() const {
  const auto hash_of = [](const void* data, std::size_t size) {
    return std::hash<std::string_view>()({static_cast<const char*>(data), size});
  };
  return (image ? hash_of(image->buffer(), image->size()) : 0) +
         31 * hash_of(values.data(), values.size() * sizeof(double));
}

Outcome outcome_of(const Backend& backend, const Case& test, const Graph& graph,
                   const Canvas* input) {
  std::optional<Canvas> pixels;
  if (input == nullptr) {
    input = &pixels.emplace(test.format, test.frames, test.input);
    input->fill_randomly(test.seed, test.oddities);
  }
  Outcome outcome;
  if (graph.stores()) outcome.image.emplace(graph.output(), test.frames, test.output);
  outcome.values =
      backend.run(*backend.prepare(graph), graph, *input, outcome.image ? &*outcome.image : nullptr,
                  operands_for(test, graph));
  if (outcome.image) outcome.image->unify_nans();
  return outcome;
}

std::string to_string(const Case& test) {
  const auto flag = [](bool on) { return on ? ", true" : ", false"; };
  const Format& format = test.format;
  return concat("{\"", test.pipeline, "\", {", format.width, ", ", format.height, ", ",
                format.channels, ", Type::", to_string(format.type),
                ", ChannelOrder::", format.order == ChannelOrder::rgb ? "rgb" : "bgr",
                flag(format.alpha), flag(format.planar), "}, ", test.frames, ", ",
                to_string(test.input), ", ", to_string(test.output), ", ", test.seed,
                ", Oddities::", test.oddities == Oddities::none ? "none" : "some",
                flag(test.stores_measured), '}');
}

::testing::AssertionResult conforms(const Backend& backend, const Case& test) {
  std::string difference;
  try {
    difference = first_difference(backend, test);
  } catch (const std::exception& error) {
    difference = error.what();
  }
  if (difference.empty()) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure()
         << backend.name << ": " << difference << ", in the case " << to_string(test);
}

::testing::AssertionResult conforms_at_all_sizes(const Backend& backend,
                                                 const std::string& pipeline, int channels) {
  return conforms_at_all_sizes(backend, pipeline, Kind{channels});
}

::testing::AssertionResult conforms_at_all_sizes(const Backend& backend,
                                                 const std::string& pipeline, const Kind& kind,
                                                 bool stores_measured) {
  constexpr std::array<std::array<int, 2>, 8> kSizes{
      {{1, 1}, {2, 3}, {1, 37}, {41, 1}, {17, 5}, {64, 16}, {257, 65}, {531, 70}}};
  Random random(std::hash<std::string>()(pipeline) + kind.channels);
  for (const auto& [width, height] : kSizes) {
    Case test{pipeline, kind.sized(width, height), width < 100 ? draw(random, 1, 2) : 1};
    const Format output = lowered(pipeline, test.format).output();
    const bool aligned = width == 64 || width == 257;
    test.input = aligned ? Layout::aligned(test.format) : Layout::random(random, test.format);
    test.output = aligned ? Layout::aligned(output) : Layout::random(random, output);
    test.seed = random() % 1000;
    test.oddities = width == 17 || width == 257 ? Oddities::some : Oddities::none;
    test.stores_measured = stores_measured;
    if (auto result = conforms(backend, test); !result) return result;
  }
  return ::testing::AssertionSuccess();
}

std::vector<double> result_of(const Backend& backend, const std::string& pipeline,
                              const Format& format, const std::vector<int>& samples) {
  return real_result_of(backend, pipeline, format, {samples.begin(), samples.end()});
}

std::vector<double> real_result_of(const Backend& backend, const std::string& pipeline,
                                   const Format& format, const std::vector<double>& samples) {
  expect(std::ssize(samples) == format.width * format.height * format.channels,
         "a sample for each place");
  const Graph graph = steps::parse(pipeline).lower(format);
  const Canvas input(format);
  for (std::int64_t i = 0; i < std::ssize(samples); ++i)
    set_sample(input.view().data(), i, format.type, samples[i]);
  const auto executor = backend.prepare(graph);
  if (!graph.stores()) return backend.run(*executor, graph, input, nullptr);

  const Format result = graph.output();
  const Canvas output(result);
  backend.run(*executor, graph, input, &output);
  std::vector<double> numbers(result.width * result.height * result.channels);
  for (std::int64_t i = 0; i < std::ssize(numbers); ++i)
    numbers[i] = sample_at(output.view().data(), i, result.type);
  return numbers;
}

void OnEachBackend::SetUp() {
  if (const std::string obstacle = GetParam().obstacle(); !obstacle.empty()) {
    GTEST_SKIP() << obstacle;
  }
}

}  // namespace pixfuse::test
