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

/// Whether its last operand is refused for its units or its alpha, which the steps before decide.
bool has_unsuited_operand(const std::string& pipeline, const Format& input) {
  try {
    lowered(pipeline, input);
    return false;
  } catch (const Error& error) {
    const std::string_view message = error.what();
    if (message.find("units differ") == message.npos && message.find("alpha hides") == message.npos)
      throw;
    return true;
  }
}

/// The images so far are named `n0` to `n<last>`.
std::string random_branching_step(Random& random, const Format& format, const Format& input,
                                  int last) {
  const auto any_name = [&] { return concat('n', draw(random, 0, last)); };
  const std::string first = any_name();
  const std::string second = any_name();
  switch (draw(random, 0, 8)) {
    case 0: return concat("use ", first);
    case 1: return concat("absdiff $", first);
    case 2: return concat("add $", first, " | absdiff $", second);
    case 3: return concat("expr \"(v + $", first, " - $", second, ") / 2\"");
    case 4: return concat("absdiff (use ", first, " | ", random_step(random, format, input), ')');
    case 5: return concat("use like | absdiff $", first);
    case 6: return pick(random, std::vector<std::string>{"box 3", "erode 5x3", "translate 2,-3"});
    default: return random_step(random, format, input);
  }
}

bool is_refused(const std::string& pipeline, const Format& input) {
  try {
    lowered(pipeline, input);
    return false;
  } catch (const Error& error) {
    if (error.category() != Category::pipeline) throw;
    return true;
  }
}

}  // namespace

Case random_branching_case(std::uint64_t seed) {
  Random random(seed);
  const int width = image_side(random, 400);
  const int height = image_side(random, 100);
  Case test{"name n0", random_kind(random).sized(width, height)};
  test.frames = draw(random, 1, 2);
  test.seed = seed;
  for (int last = 0, count = draw(random, 3, 9); last < count;) {
    const Format format = lowered(test.pipeline, test.format).output();
    const std::string step = random_branching_step(random, format, test.format, last);
    const std::string longer = concat(test.pipeline, " | ", step, " | name n", last + 1);
    if (is_refused(longer, test.format)) continue;
    test.pipeline = longer;
    ++last;
  }
  test.input = Layout::random(random, test.format);
  test.output = Layout::random(random, lowered(test.pipeline, test.format).output());
  return test;
}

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
    const std::string before = test.pipeline.empty() ? "" : test.pipeline + " | ";
    do {
      test.pipeline = before + (ends ? random_last_step(random, format)
                                     : random_step(random, format, test.format));
    } while (has_unsuited_operand(test.pipeline, test.format));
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
