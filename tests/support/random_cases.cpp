#include "support/random_cases.hpp"

#include <cstdlib>
#include <numeric>

#include "core/fail.hpp"
#include "support/random_steps.hpp"

namespace pixfuse::test {
namespace {

int image_side(Random& random, int greatest) {
  return draw(random, 1, pick(random, std::vector{4, 40, greatest, greatest}));
}

Kind random_kind(Random& random) {
  Kind kind{draw(random, 1, 4),
            pick(random, std::vector{Type::u8, Type::u8, Type::u16, Type::f32})};
  if (kind.channels >= 3 && draw(random, 0, 2) == 0) kind.order = ChannelOrder::bgr;
  kind.alpha = kind.channels % 2 == 0 && draw(random, 0, 1) == 0;
  kind.planar = draw(random, 0, 11) == 0;
  return kind;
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
  const int width = image_side(random, 560);
  const int height = image_side(random, 140);
  Case test{"", random_kind(random).sized(width, height)};
  test.frames = pick(random, std::vector{1, 1, 1, 2, 3});
  test.seed = seed;

  Format format = lowered("", test.format).output();
  for (int left = draw(random, 1, 6); left > 0; --left) {
    const bool ends = left == 1 && draw(random, 0, 3) == 0;
    const std::string step =
        ends ? random_last_step(random, format) : random_step(random, format, test.format);
    test.pipeline += concat(test.pipeline.empty() ? "" : " | ", step);
    format = lowered(test.pipeline, test.format).output();
  }
  test.input = Layout::random(random, test.format);
  test.output = Layout::random(random, format);
  test.oddities = draw(random, 0, 2) == 0 ? Oddities::some : Oddities::none;
  test.stores_measured = draw(random, 0, 2) == 0;
  return test;
}

std::vector<int> chain_seeds(int usual) {
  const auto asked = [](const char* name, int otherwise) {
    const char* text = std::getenv(name);
    return text != nullptr ? std::stoi(text) : otherwise;
  };
  std::vector<int> seeds(asked("PIXFUSE_TEST_CHAINS", usual));
  std::iota(seeds.begin(), seeds.end(), asked("PIXFUSE_TEST_FIRST_CHAIN", 0));
  return seeds;
}

}  // namespace pixfuse::test
