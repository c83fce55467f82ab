#include "support/open_numbers.hpp"

#include <regex>

#include "engine/open_numbers.hpp"
#include "steps/parser.hpp"

namespace pixfuse::test {
namespace {

using OpenValue = std::vector<double>;

/// Those that are `special`, and then others within `spread` of each number of the first.
auto values_from(std::vector<OpenValue> special, OpenValue spread, bool are_whole = false) {
  return [special = std::move(special), spread = std::move(spread), are_whole](Random& random,
                                                                               int frame) {
    if (frame < std::ssize(special)) return special[frame];
    OpenValue value = special.front();
    for (std::size_t i = 0; i < value.size(); ++i) {
      const double offset = std::uniform_real_distribution(-spread[i], spread[i])(random);
      value[i] += are_whole ? static_cast<int>(offset) : offset;
    }
    return value;
  };
}

}  // namespace

std::string OpenCase::written(const std::vector<double>& value) const {
  const std::string text =
      std::regex_replace(pipeline, std::regex(R"(\$v)"), steps::to_text(value));
  // An angle for each frame never turns the canvas.
  return std::regex_replace(text, std::regex(R"(rotate \S+)"), "$& canvas=keep");
}

Graph OpenCase::graph(const Format& input) const {
  Random random(0);
  const Variables variables{{"v", NumberArray::list(draw(random, 0))}};
  return steps::parse(pipeline).bound(OpenNumbers({"v"}, variables, {"v"}).bindings()).lower(input);
}

std::ostream& operator<<(std::ostream& stream, const OpenCase& test) {
  return stream << test.pipeline;
}

std::vector<OpenCase> open_cases() {
  constexpr Kind kClear{4, Type::u8, ChannelOrder::bgr, true};
  const auto levels = values_from({{128}, {255.5}, {-3}}, {127});
  return {
      {"pad 2 fill=99 | threshold $v invert=true | dilate 3", {3}, levels},
      {"resize 40x30 | threshold $v", {1, Type::u16}, values_from({{30000}, {1e9}}, {9000})},
      {"multiply $v | subtract 9", kClear, values_from({{1, 1, 1}}, {1, 2, 3})},
      {"levels $v gamma=2", {1, Type::u16}, values_from({{900, 50000}, {60000, 0}}, {900, 900})},
      {"expr \"v * $v - x\" | add (flip vertical) scale=-$v", {2}, values_from({{0.7}}, {0.6})},
      {"translate $v border=wrap",
       {1, Type::f32},
       values_from({{0, 0}, {-3, 7}, {1e6, 0.5}}, {40, 40}),
       Oddities::some},
      {"rotate $v fill=1,2,3 | box 3", kClear, values_from({{0}, {90}, {-180}, {30}}, {720})},
      {"rotate $v filter=nearest", {3}, values_from({{0}, {270}, {60}, {45}}, {360})},
      {"affine $v size=70x33 border=mirror",
       {3},
       values_from(
           {{1, 0, 0, 0, 1, 0}, {-1, 0, 60, 0, 1, 2}, {0, 1, 0, 2, 0, 0}, {1e-8, 0, 0, 0, 1, 0}},
           {0.4, 0.4, 30, 0.4, 0.4, 30})},
      {"perspective $v",
       {2, Type::u16},
       values_from({{1, 0, 0, 0, 1, 0, 0, 0, 1}, {2, 0, 3, 0, 2, 4, 0, 0, 2}},
                   {0.3, 0.3, 9, 0.3, 0.3, 9, 0.004, 0.004, 0.2})},
      {"crop 30x20 at=$v | invert", {3}, values_from({{5, 14}, {0, 0}}, {5, 14}, true)},
  };
}

}  // namespace pixfuse::test
