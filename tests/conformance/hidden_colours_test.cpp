// What lies under alpha 0 changes nothing that can be seen or measured.
#include <algorithm>
#include <cmath>
#include <limits>
#include <regex>

#include "conformance/backends.hpp"
#include "pixfuse/steps.hpp"
#include "primitives/types.hpp"
#include "support/random_steps.hpp"

namespace pixfuse::test {
namespace {

using Pixels = std::vector<double>;

constexpr double kAnyNan = std::numeric_limits<double>::quiet_NaN();
constexpr Kind kInk{.channels = 2, .alpha = true};
constexpr Kind kRealInk{.channels = 2, .type = Type::f32, .alpha = true};

/// Two images that differ only in their hidden colours.
struct Twins {
  Twins(const Format& format, Random& random) {
    const auto sample = [&](int least) {
      return draw(random, least, 255) * white(format.type) / 255.0;
    };
    const Pixels odd{kAnyNan, std::numeric_limits<double>::infinity(), -1e30, 0.5};
    const bool is_real = format.type == Type::f32;
    for (bool hidden = false; std::ssize(first) < format.width * format.height * format.channels;) {
      if (draw(random, 0, 2) == 0) hidden = !hidden;
      for (int c = 0; c < format.channels - 1; ++c) {
        first.push_back(sample(is_real ? -100 : 0));
        second.push_back(!hidden ? first.back() : (is_real ? pick(random, odd) : sample(0)));
      }
      first.push_back(hidden ? 0 : sample(pick(random, std::vector{1, 255})));
      second.push_back(first.back());
    }
  }

  Pixels first;
  Pixels second;
};

class HiddenColours : public OnEachBackend {
 protected:
  static Pixels row(const std::string& pipeline, const Kind& kind, const Pixels& samples) {
    return real_result_of(GetParam(), pipeline, kind.sized(std::ssize(samples) / kind.channels, 1),
                          samples);
  }

  static void expect_nothing_shows(const std::string& pipeline, const Format& format,
                                   Random& random) {
    const Graph graph = lowered(pipeline, format);
    const Format output = graph.output();
    const Twins twins(format, random);
    const Pixels first = real_result_of(GetParam(), pipeline, format, twins.first);
    const Pixels second = real_result_of(GetParam(), pipeline, format, twins.second);
    const std::int64_t pixels = output.width * output.height;
    const auto is_hidden = [&](std::int64_t i) {
      if (!graph.stores() || !output.alpha) return false;
      const int last = output.channels - 1;
      const std::int64_t alpha =
          output.planar ? last * pixels + i % pixels : i - i % output.channels + last;
      return i != alpha && first[alpha] == 0;
    };
    for (std::int64_t i = 0; i < std::ssize(first); ++i) {
      if (is_hidden(i) || (std::isnan(first[i]) && std::isnan(second[i]))) continue;
      // The sums of floats that are measured may come in any order.
      const double tolerance = graph.stores() ? 0 : 1e-9 * std::abs(first[i]);
      ASSERT_TRUE(first[i] == second[i] || std::abs(first[i] - second[i]) <= tolerance)
          << pipeline << " on " << to_string(format) << ": " << first[i] << " and " << second[i]
          << " at " << i;
    }
  }

  static Format any_format(Random& random) {
    const int channels = pick(random, std::vector{2, 4});
    return Kind{channels, pick(random, std::vector{Type::u8, Type::u16, Type::f32}),
                ChannelOrder::rgb, true}
        .sized(23, 9);
  }
};

TEST_P(HiddenColours, ShowInNoStepOfTheRegistry) {
  Random random(1);
  for (const StepInfo& step : list_steps()) {
    const std::string example =
        std::regex_replace(step.example, std::regex(R"(\$\w+)"), "(flip vertical)");
    for (const Type type : {Type::u8, Type::f32})
      expect_nothing_shows(example, Kind{4, type, ChannelOrder::rgb, true}.sized(23, 9), random);
  }
}

TEST_P(HiddenColours, ShowInNoRandomStep) {
  for (const int seed : chain_seeds(300)) {
    Random random(seed);
    const Format format = any_format(random);
    const std::string step =
        seed % 6 == 0 ? random_last_step(random, format) : random_step(random, format, format);
    // `channels` is how to uncover them, and the harness has no operands for given samples.
    if (step.starts_with("channels") || step.find('$') != step.npos) continue;
    expect_nothing_shows(step, format, random);
  }
}

TEST_P(HiddenColours, RankFirst) {
  const Pixels specks{10, 255, 200, 0, 20, 255, 30, 255, 250, 0, 250, 0};
  EXPECT_EQ(row("dilate 3", kInk, specks),
            (Pixels{10, 255, 20, 255, 30, 255, 30, 255, 30, 255, 0, 0}));
  EXPECT_EQ(row("median 3x1", kInk, specks),
            (Pixels{10, 255, 10, 255, 20, 255, 20, 255, 0, 0, 0, 0}));
  EXPECT_EQ(row("close 3", kInk, specks), (Pixels{10, 255, 10, 255, 20, 255, 30, 255, 0, 0, 0, 0}));
  EXPECT_EQ(row("dilate 3", kRealInk, {-2, 1, 5, 0, 5, 0}), (Pixels{-2, 1, -2, 1, 0, 0}));
  EXPECT_EQ(row("erode 3", kRealInk, {0.5, 1, 5, 0, 5, -0.1}), (Pixels{0, 0, 0, 0, 0, 0}));
  EXPECT_EQ(row("dilate 3 border=constant fill=200,0", kInk, {10, 255}), (Pixels{10, 255}));
}

TEST_P(HiddenColours, AreWhitePaperUnderInk) {
  const Pixels ink{0, 0, 60, 255, 0, 0};
  EXPECT_EQ(row("rgb", kInk, ink), (Pixels{255, 255, 255, 60, 60, 60, 255, 255, 255}));
  EXPECT_EQ(row("channels 0,0,0", kInk, ink), (Pixels{0, 0, 0, 60, 60, 60, 0, 0, 0}));
  EXPECT_EQ(row("rgb", {4, Type::u8, ChannelOrder::bgr, true}, {0, 100, 255, 51}),
            (Pixels{255, 224, 204}));
  EXPECT_EQ(row("adaptive 3", kInk, ink)[2], 0);
  EXPECT_EQ(row("sauvola 3", kInk, ink)[2], 0);
  EXPECT_EQ(row("focus gradient", kInk, ink), Pixels{2 * 195});
}

TEST_P(HiddenColours, AreNotMeasured) {
  const Pixels pixels{10, 255, 0, 0, 255, 0, 12, 1, 20, 9, 22, 9};
  EXPECT_EQ(row("stats", kInk, pixels), (Pixels{10, 22, 16, std::sqrt(26)}));
  EXPECT_EQ(row("count", kInk, pixels), Pixels{4});
  const Pixels counts = row("histogram", kInk, pixels);
  EXPECT_EQ(counts.size(), 256);
  EXPECT_EQ(std::ranges::count(counts, 0), 252);
  EXPECT_EQ(row("threshold otsu | count", kInk, pixels), Pixels{2});
  EXPECT_EQ(row("convert f32 | threshold otsu | count", kInk, pixels), Pixels{2});
  for (const double value : row("stats", kInk, {7, 0})) EXPECT_TRUE(std::isnan(value));
}

INSTANTIATE_TEST_SUITE_P(Each, HiddenColours,
                         ::testing::Values(reference_backend(), cpu_backends().front(),
                                           cuda_backend()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace pixfuse::test
