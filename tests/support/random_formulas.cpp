#include "support/random_formulas.hpp"

#include "core/fail.hpp"
#include "steps/channel_layout.hpp"
#include "support/random_cases.hpp"

namespace pixfuse::test {
namespace {

using Names = std::vector<std::string>;

std::string random_term(Random& random, const Names& names, int depth) {
  static const Names kOperators{"+",  "-",  "*",  "/",  "%",  "^", "<", "<=", ">",
                                ">=", "==", "!=", "&&", "||", "+", "-", "*"};
  static const Names kUnary{"-",    "!",   "abs", "floor", "ceil", "round",
                            "sqrt", "exp", "log", "sin",   "cos"};
  const auto inner = [&] { return concat('(', random_term(random, names, depth - 1), ')'); };
  // In this order, since that of a call's arguments differs between compilers.
  const auto joined = [&](const Names& between) {
    std::string text;
    for (const std::string& each : between) text += each + inner();
    return text;
  };
  switch (depth == 0 ? draw(random, 0, 2) : draw(random, 2, 10)) {
    case 0: return concat(draw(random, -40, 300) / 8.0);
    case 1:
    case 2: return pick(random, names);
    case 3: return joined({pick(random, kUnary)});
    case 4: return joined({pick(random, Names{"min(", "max(", "pow(", "atan2("}), ","}) + ')';
    case 5: return joined({"", "?", ":"});
    case 6: {
      const int exponent = draw(random, -3, 5);
      return concat(inner(), '^', exponent);
    }
    default: return joined({"", pick(random, kOperators)});
  }
}

}  // namespace

std::string random_expr(Random& random, const Format& image,
                        const std::vector<std::string>& operands) {
  Names names;
  const bool is_for_each = draw(random, 0, 1) == 0;
  const bool is_plain = is_for_each && draw(random, 0, 1) == 0;
  if (is_for_each) names.assign(4, "v");
  for (int c = 0; c < image.channels && !is_plain; ++c) names.push_back(concat('v', c));
  if (!is_plain) names.insert(names.end(), {"x", "y", "width", "white"});
  if (!is_plain && steps::colour_count(image) >= 3) names.insert(names.end(), {"r", "b"});
  for (const std::string& operand : operands) names.push_back(operand + ".v0");

  std::string formula = random_term(random, names, draw(random, 1, 3));
  for (int left = is_for_each ? 0 : draw(random, 0, 3); left > 0; --left)
    formula += ", " + random_term(random, names, draw(random, 0, 2));
  return concat("expr \"", formula, '"',
                pick(random, Names{"", "", " type=u8", " type=u16", " type=f32"}));
}

}  // namespace pixfuse::test
