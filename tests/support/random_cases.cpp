#include "support/random_cases.hpp"

#include <cstdlib>

#include "core/fail.hpp"
#include "steps/parser.hpp"

namespace pixfuse::test {
namespace {

using Words = std::vector<std::string>;

int window_side(Random& random, int greatest) {
  return draw(random, 1, draw(random, 0, 3) == 0 ? greatest : 5);
}

std::string window(Random& random, int greatest) {
  const int width = window_side(random, greatest);
  const int height = draw(random, 0, 1) == 0 ? width : window_side(random, greatest);
  return concat(width, 'x', height);
}

std::string border(Random& random, int channels, bool may_shrink) {
  if (draw(random, 0, 2) == 0) return "";
  Words rules{"mirror", "symmetric", "replicate", "wrap", "constant"};
  if (may_shrink) rules.emplace_back("shrink");
  std::string text = concat(" border=", pick(random, rules));
  if (!text.ends_with("constant")) return text;
  const int count = draw(random, 0, 1) == 0 ? 1 : channels;
  for (int c = 0; c < count; ++c) {
    text +=
        concat(c == 0 ? " fill=" : ",", pick(random, std::vector{0, 255, draw(random, 0, 255)}));
  }
  return text;
}

std::string convolve(Random& random) {
  const int width = window_side(random, 11);
  const int height = window_side(random, 11);
  const int magnitude = pick(random, std::vector{2, 9, 9, 127, 300, 70000});
  const int least = pick(random, std::vector{0, -magnitude / 3, -magnitude});
  std::string text = concat("convolve ", random_kernel(random, width, height, least, magnitude));
  if (draw(random, 0, 2) == 0) {
    const double scale = pick(random, std::vector{1.0, 1.0, -1.0, 0.37});
    text += concat(" divisor=", draw(random, 1, magnitude * width * height) * scale);
  }
  if (draw(random, 0, 2) == 0) text += concat(" offset=", draw(random, -100, 300) / 2.0);
  return text;
}

std::string gaussian(Random& random) {
  const std::string sigma = concat(' ', draw(random, 1, 30) / 10.0);
  const int width = window_side(random, 21) | 1;
  const std::string size = concat(" size=", width, 'x', pick(random, std::vector{width, width, 3}));
  return concat("gaussian", pick(random, Words{sigma, size, sigma + size}));
}

std::string translate(Random& random, const Format& format) {
  const auto shift = [&](std::int64_t side) {
    const int most = pick(random, std::vector{3, 20, static_cast<int>(side) + 2});
    return draw(random, -most, most);
  };
  const int dx = shift(format.width);
  return concat("translate ", dx, ',', shift(format.height));
}

std::string resize(Random& random, const Format& format) {
  const int width = draw(random, 1, 400);
  const int height = draw(random, 1, 90);
  Words ways{concat(width, 'x', height), "scale=0.5", "scale=0.9", concat("long=", height)};
  if (format.width * format.height < 10'000) ways.insert(ways.end(), {"scale=2", "scale=1.7"});
  const std::string way = pick(random, ways);
  return concat("resize ", way, " filter=", pick(random, Words{"nearest", "floor"}));
}

std::string random_step(Random& random, const Format& format) {
  std::string step;
  bool may_shrink = false;
  switch (draw(random, 0, 9)) {
    case 0: return "gray";
    case 1: {
      const int level = draw(random, 0, 5) == 0 ? draw(random, -1, 257) : draw(random, 100, 156);
      return concat("threshold ", level, draw(random, 0, 3) == 0 ? " invert=true" : "");
    }
    case 2: return resize(random, format);
    case 3: step = translate(random, format); break;
    case 4: step = convolve(random); break;
    case 5: step = gaussian(random); break;
    case 6:
    case 7:
      step = concat("box ", window(random, 24));
      may_shrink = true;
      break;
    default:
      step = pick(random, Words{"erode ", "dilate ", "open ", "close "});
      step += window(random, 9);
      may_shrink = true;
  }
  return step + border(random, format.channels, may_shrink);
}

int image_side(Random& random, int greatest) {
  return draw(random, 1, pick(random, std::vector{4, 40, greatest, greatest}));
}

}  // namespace

std::string random_kernel(Random& random, int width, int height, int least, int greatest) {
  std::string text;
  for (int i = 0; i < width * height; ++i) {
    text += concat(i == 0 ? "" : i % width == 0 ? "/" : ",", draw(random, least, greatest));
  }
  return text;
}

Case random_case(std::uint64_t seed) {
  Random random(seed);
  Case test{"", {image_side(random, 560), image_side(random, 140), draw(random, 1, 4)}};
  test.frames = pick(random, std::vector{1, 1, 1, 2, 3});
  test.seed = seed;

  Format format = test.format;
  for (int left = draw(random, 1, 6); left > 0; --left) {
    const bool measure = left == 1 && draw(random, 0, 5) == 0;
    const std::string step = measure ? "focus gradient" : random_step(random, format);
    format = steps::parse(step).lower(format).output();
    test.pipeline += concat(test.pipeline.empty() ? "" : " | ", step);
  }
  test.input = Layout::random(random, test.format);
  test.output = Layout::random(random, format);
  return test;
}

int chain_count(int usual) {
  const char* asked = std::getenv("PIXFUSE_TEST_CHAINS");
  return asked != nullptr ? std::stoi(asked) : usual;
}

}  // namespace pixfuse::test
