// The formula of `expr`, as it was written. It knows nothing of the image yet.
#pragma once

#include <array>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "primitives/scalar/opcodes.hpp"
#include "steps/diagnostics.hpp"

namespace pixfuse::steps {

inline constexpr std::size_t kMaxFormulaBytes = 4096;
inline constexpr std::size_t kMaxFormulaTerms = 256;
inline constexpr int kMaxFormulaDepth = 32;

/// A number, a name or an operation. Its operands come before it.
struct FormulaTerm {
  enum class Kind {
    number,
    x,
    y,
    width,
    height,
    white,
    each_sample,  ///< `v`, or a bare `$name`, which may also turn out to be a number.
    colour,       ///< `r`, `g` or `b`, wherever it lies.
    alpha,
    channel,  ///< `v0` to `v3`, as they lie in memory.
    operation,
    whole_power,  ///< Of the first operand, by `index`.
  };

  Kind kind;
  Span span;  ///< In the pipeline's text.
  float number = 0;
  int index = 0;
  std::string variable = {};  ///< The `$name` that a sample is of; empty for the image so far.
  scalar::Opcode opcode = scalar::Opcode::add;
  std::array<int, 3> operands = {};  ///< One that takes fewer repeats its last.
};

struct ParsedFormula {
  std::vector<FormulaTerm> terms;
  std::vector<int> results;  ///< One for each part between commas.
  std::set<std::string> variables;
  std::string text;  ///< In lower case, with single spaces.
};

/// The span may have quotes around it. A mistake is shown in its place in `source`.
ParsedFormula parse_formula(std::string_view source, Span span);

}  // namespace pixfuse::steps
