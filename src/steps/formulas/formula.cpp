// Recursive descent, with a function for each level of precedence.
#include "steps/formulas/formula.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <initializer_list>
#include <numbers>
#include <optional>

#include "core/fail.hpp"
#include "core/limits.hpp"
#include "steps/variable_names.hpp"

namespace pixfuse::steps {
namespace {

using scalar::Opcode;
using Kind = FormulaTerm::Kind;

constexpr std::string_view kFormulaBlanks = " \t\r\n";
/// A larger exponent goes through `pow`, whose error does not grow with it.
constexpr float kLargestWholePower = 64;

struct Name {
  std::string_view word;
  Kind kind;
  int index = 0;
};

constexpr Name kChannelNames[] = {
    {"v", Kind::each_sample}, {"r", Kind::colour, 0},   {"g", Kind::colour, 1},
    {"b", Kind::colour, 2},   {"a", Kind::alpha},       {"v0", Kind::channel, 0},
    {"v1", Kind::channel, 1}, {"v2", Kind::channel, 2}, {"v3", Kind::channel, 3},
};
constexpr Name kOtherNames[] = {
    {"x", Kind::x},           {"y", Kind::y},         {"width", Kind::width},
    {"height", Kind::height}, {"white", Kind::white}, {"pi", Kind::number},
};

struct Function {
  std::string_view word;
  Opcode opcode;
  std::size_t operands;
};

/// `clamp` is `maximum` and then this one.
constexpr Function kFunctions[] = {
    {"abs", Opcode::absolute, 1},  {"min", Opcode::minimum, 2}, {"max", Opcode::maximum, 2},
    {"clamp", Opcode::minimum, 3}, {"floor", Opcode::floor, 1}, {"ceil", Opcode::ceil, 1},
    {"round", Opcode::round, 1},   {"sqrt", Opcode::sqrt, 1},   {"exp", Opcode::exp, 1},
    {"log", Opcode::log, 1},       {"pow", Opcode::pow, 2},     {"sin", Opcode::sin, 1},
    {"cos", Opcode::cos, 1},       {"atan2", Opcode::atan2, 2},
};

struct Operator {
  std::string_view word;
  Opcode opcode;
  bool swaps = false;  ///< `a > b` is `b < a`.
};

template <class Entry, std::size_t kCount>
const Entry* find_word(const Entry (&entries)[kCount], std::string_view word) {
  const Entry* found = std::ranges::find(entries, word, &Entry::word);
  return found != std::end(entries) ? found : nullptr;
}

template <class Entry, std::size_t kCount>
void add_words(const Entry (&entries)[kCount], std::vector<std::string>& words) {
  for (const Entry& each : entries) words.emplace_back(each.word);
}

class FormulaParser {
 public:
  FormulaParser(std::string_view source, Span span)
      : source_(source), text_(source.substr(0, span.end)), at_(span.begin) {}

  ParsedFormula run() && {
    do {
      if (formula_.results.size() == kMaxChannels)
        refuse(here(), "a formula gives at most ", kMaxChannels, " channels");
      formula_.results.push_back(read_choice());
    } while (take(","));
    if (at_ < text_.size()) refuse_unexpected("an operator, or the end");
    return std::move(formula_);
  }

 private:
  template <class... Parts>
  [[noreturn]] void refuse(Span span, const Parts&... parts) const {
    fail_at(source_, span, concat(parts...));
  }

  [[noreturn]] void refuse_unexpected(std::string_view wanted) const {
    const std::string_view rest = text_.substr(at_);
    const char* hint = "";
    if (rest.starts_with('=')) hint = "; write == to compare";
    if (rest.starts_with('&') || rest.starts_with('|')) hint = "; write && for and, and || for or";
    if (rest.starts_with('*')) hint = "; write ^ for a power";
    refuse(here(), "the formula needs ", wanted, " here", hint);
  }

  [[nodiscard]] Span here() const { return {at_, std::min(at_ + 1, source_.size())}; }

  void skip_blanks() { at_ = std::min(text_.find_first_not_of(kFormulaBlanks, at_), text_.size()); }

  bool take(std::string_view word) {
    skip_blanks();
    if (!text_.substr(at_).starts_with(word)) return false;
    at_ += word.size();
    return true;
  }

  void need(std::string_view word) {
    if (!take(word)) refuse_unexpected(quoted(word));
  }

  std::optional<Operator> take_any(std::initializer_list<Operator> operators) {
    for (const Operator& each : operators) {
      if (take(each.word)) return each;
    }
    return std::nullopt;
  }

  std::string take_word() {
    const auto is_in_word = [](char c) {
      return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
    };
    const std::size_t begin = at_;
    while (at_ < text_.size() && is_in_word(text_[at_])) ++at_;
    return lower_case(Span{begin, at_}.in(text_));
  }

  int add(FormulaTerm term) {
    if (formula_.terms.size() == kMaxFormulaTerms) {
      refuse(term.span, "a formula has at most ", kMaxFormulaTerms,
             " numbers, names and operations; part it into several steps");
    }
    formula_.terms.push_back(std::move(term));
    return static_cast<int>(formula_.terms.size()) - 1;
  }

  int add(Opcode opcode, int a, int b, std::optional<int> c = {}) {
    return add({.kind = Kind::operation,
                .span = here(),
                .opcode = opcode,
                .operands = {a, b, c.value_or(b)}});
  }

  int add(const Operator& which, int left, int right) {
    return which.swaps ? add(which.opcode, right, left) : add(which.opcode, left, right);
  }

  /// For every way in which the descent can come back to itself.
  int nested(int (FormulaParser::*read)()) {
    if (++depth_ > kMaxFormulaDepth)
      refuse(here(), "a formula nests at most ", kMaxFormulaDepth, " deep");
    const int term = (this->*read)();
    --depth_;
    return term;
  }

  /// Operators of one precedence, from the left.
  int read_row(int (FormulaParser::*read)(), std::initializer_list<Operator> operators) {
    int left = (this->*read)();
    while (const auto which = take_any(operators)) left = add(*which, left, (this->*read)());
    return left;
  }

  int read_choice() {
    const int condition = read_or();
    if (!take("?")) return condition;
    const int when_true = nested(&FormulaParser::read_choice);
    need(":");
    return add(Opcode::select, condition, when_true, nested(&FormulaParser::read_choice));
  }

  int read_or() { return read_row(&FormulaParser::read_and, {{"||", Opcode::logical_or}}); }
  int read_and() {
    return read_row(&FormulaParser::read_comparison, {{"&&", Opcode::logical_and}});
  }

  std::optional<Operator> take_comparison() {
    return take_any({{"<=", Opcode::less_or_equal},
                     {">=", Opcode::less_or_equal, true},
                     {"<", Opcode::less},
                     {">", Opcode::less, true},
                     {"==", Opcode::equal},
                     {"!=", Opcode::not_equal}});
  }

  int read_comparison() {
    const int left = read_sum();
    const std::optional<Operator> which = take_comparison();
    if (!which) return left;
    const int comparison = add(*which, left, read_sum());
    // C and Python would read `a < b < c` differently.
    if (const auto second = take_comparison())
      refuse({at_ - second->word.size(), at_},
             "comparisons do not chain; join two with &&, or use brackets");
    return comparison;
  }

  int read_sum() {
    return read_row(&FormulaParser::read_product, {{"+", Opcode::add}, {"-", Opcode::subtract}});
  }

  int read_product() {
    return read_row(&FormulaParser::read_signed,
                    {{"*", Opcode::multiply}, {"/", Opcode::divide}, {"%", Opcode::modulo}});
  }

  int read_signed() {
    if (take("+")) return nested(&FormulaParser::read_signed);
    const auto which = take_any({{"-", Opcode::negate}, {"!", Opcode::logical_not}});
    if (!which) return read_power();
    const int operand = nested(&FormulaParser::read_signed);
    FormulaTerm& term = formula_.terms[operand];
    if (which->opcode != Opcode::negate || term.kind != Kind::number)
      return add(*which, operand, operand);
    term.number = -term.number;  // so that `v^-2` has a literal exponent
    return operand;
  }

  int read_power() {
    const int base = read_value();
    if (!take("^")) return base;
    const int exponent = nested(&FormulaParser::read_signed);
    const FormulaTerm& term = formula_.terms[exponent];
    if (term.kind != Kind::number || term.number != std::trunc(term.number) ||
        std::abs(term.number) > kLargestWholePower) {
      return add(Opcode::pow, base, exponent);
    }
    return add({.kind = Kind::whole_power,
                .span = term.span,
                .index = static_cast<int>(term.number),
                .operands = {base, base, base}});
  }

  int read_value() {
    if (take("(")) {
      const int inner = nested(&FormulaParser::read_choice);
      need(")");
      return inner;
    }
    if (text_.substr(at_).starts_with('$')) return read_variable();
    if (at_ < text_.size() && (text_[at_] == '.' || (text_[at_] >= '0' && text_[at_] <= '9')))
      return read_number();
    const std::size_t begin = at_;
    const std::string word = take_word();
    const Span span{begin, at_};
    if (word.empty()) refuse_unexpected("a number, a name or a bracket");
    if (const Function* function = find_word(kFunctions, word)) return read_call(*function, span);
    const Name* name = find_word(kChannelNames, word);
    if (name == nullptr) name = find_word(kOtherNames, word);
    if (name != nullptr) return add({name->kind, span, std::numbers::pi_v<float>, name->index});
    std::vector<std::string> known;
    add_words(kChannelNames, known);
    add_words(kOtherNames, known);
    add_words(kFunctions, known);
    const std::optional<std::string> near = word.size() > 1 ? nearest(word, known) : std::nullopt;
    refuse(span, "unknown name ", steps::quoted(word), "; ",
           near ? concat("did you mean '", *near, "'?") : "a value of your own is written $name");
  }

  int read_number() {
    float number = 0;
    const char* first = text_.data() + at_;
    const auto [end, error] = std::from_chars(first, text_.data() + text_.size(), number);
    const Span span{at_, at_ + std::max<std::size_t>(end - first, 1)};
    if (error != std::errc()) refuse(span, quoted(span.in(text_)), " is no number that f32 holds");
    at_ = span.end;
    return add({Kind::number, span, number});
  }

  int read_variable() {
    const std::size_t begin = at_;
    at_ += variable_length(text_.substr(at_));
    const std::string variable = name_in(Span{begin, at_}.in(text_));
    if (variable.empty()) refuse({begin, at_}, "a name is missing after $");
    formula_.variables.insert(variable);
    const Name* channel = &kChannelNames[0];
    if (text_.substr(at_).starts_with('.')) {
      ++at_;
      channel = find_word(kChannelNames, take_word());
      if (channel == nullptr) refuse({begin, at_}, "a channel is r, g, b, a, or v0 to v3");
    }
    return add({channel->kind, {begin, at_}, 0, channel->index, variable});
  }

  int read_call(const Function& function, Span name) {
    need("(");
    std::vector<int> operands;
    do {
      operands.push_back(nested(&FormulaParser::read_choice));
    } while (take(","));
    need(")");
    const bool takes_more = function.word == "min" || function.word == "max";
    if (operands.size() < function.operands ||
        (operands.size() > function.operands && !takes_more)) {
      refuse(name, function.word, " takes ", function.operands, takes_more ? " or more" : "",
             function.operands == 1 ? " value" : " values", ", not ", operands.size());
    }
    if (function.word == "clamp")
      return add(function.opcode, add(Opcode::maximum, operands[0], operands[1]), operands[2]);
    int result = add(function.opcode, operands.front(), operands[function.operands - 1]);
    for (std::size_t i = function.operands; i < operands.size(); ++i)
      result = add(function.opcode, result, operands[i]);
    return result;
  }

  std::string_view source_;
  std::string_view text_;  ///< Up to the formula's end.
  std::size_t at_;
  int depth_ = 0;
  ParsedFormula formula_;
};

}  // namespace

ParsedFormula parse_formula(std::string_view source, Span span) {
  const std::string_view typed = span.in(source);
  if (typed.size() > 1 && (typed.front() == '"' || typed.front() == '\'') &&
      typed.back() == typed.front())
    span = {span.begin + 1, span.end - 1};
  if (span.end - span.begin > kMaxFormulaBytes)
    fail_at(source, span, concat("a formula has at most ", kMaxFormulaBytes, " characters"));
  ParsedFormula formula = FormulaParser(source, span).run();
  for (const char c : lower_case(span.in(source))) {
    const bool is_blank = kFormulaBlanks.find(c) != kFormulaBlanks.npos;
    if (!is_blank || !(formula.text.empty() || formula.text.back() == ' '))
      formula.text += is_blank ? ' ' : c;
  }
  if (formula.text.ends_with(' ')) formula.text.pop_back();
  return formula;
}

}  // namespace pixfuse::steps
