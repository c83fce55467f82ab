// From a parsed formula to a pixel program, for one kind of image.
#include <algorithm>
#include <map>

#include "steps/formulas/formula.hpp"
#include "steps/meaning.hpp"
#include "steps/points/convert.hpp"
#include "steps/points/operands.hpp"
#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

class FormulaLowering {
 public:
  FormulaLowering(const Step& step, Graph& graph)
      : step_(step),
        graph_(graph),
        expression_(step.get<Expression>("formula")),
        terms_(expression_.formula->terms),
        image_(graph.output()),
        inputs_{graph.result()} {
    for (const auto& [name, binding] : expression_.bindings) {
      const auto* format = std::get_if<Format>(&binding);
      if (format == nullptr) continue;
      operands_[name] = format_of(graph, {name, *format});
      if (graph.named(name) != nullptr)
        check_none_missing(step, "formula", operands_[name].meaning);
    }
    for (const FormulaTerm& term : terms_) is_per_channel_.push_back(depends_on_channel(term));
  }

  void run() {
    const std::vector<int>& parts = expression_.formula->results;
    const Type type = step_.has("type") ? type_named(step_.get<std::string>("type")) : image_.type;
    const bool is_for_each = parts.size() == 1 && is_per_channel_[parts.front()];
    if (!is_for_each && colour_count(image_) > 1) refuse_each_sample();

    std::vector<int> results;
    for (int c = 0; c < (is_for_each ? colour_count(image_) : 1); ++c) {
      lower_terms(c);
      for (const int part : parts) results.push_back(values_[part]);
    }
    if (is_for_each && image_.alpha) results.push_back(alpha_in(type));
    Format result{image_.width, image_.height, static_cast<int>(results.size()), type};
    if (is_for_each) result.order = image_.order;
    result.alpha = image_.alpha && result.channels == image_.channels;
    graph_.set_result(graph_.add(program_.finish(results), inputs_, result));
  }

 private:
  using Kind = FormulaTerm::Kind;

  /// Null for a number, and for the image so far.
  [[nodiscard]] const Format* operand_of(const FormulaTerm& term) const {
    const auto found = operands_.find(term.variable);
    return found != operands_.end() ? &found->second : nullptr;
  }

  [[nodiscard]] bool depends_on_channel(const FormulaTerm& term) const {
    if (term.kind == Kind::operation || term.kind == Kind::whole_power)
      return std::ranges::any_of(term.operands,
                                 [&](int each) -> bool { return is_per_channel_[each]; });
    if (term.kind != Kind::each_sample) return false;
    const Format* operand = operand_of(term);
    return term.variable.empty() || (operand != nullptr && colour_count(*operand) > 1);
  }

  void refuse_each_sample() const {
    for (std::size_t i = 0; i < terms_.size(); ++i) {
      if (!is_per_channel_[i]) continue;
      step_.refuse_at(terms_[i].span, "this is each channel in turn, but between commas a formula ",
                      "names one; write r, g or b, or v0 to v3");
    }
  }

  /// What does not depend on the channel is lowered once, for all of them.
  void lower_terms(int channel) {
    values_.resize(terms_.size());
    for (std::size_t i = 0; i < terms_.size(); ++i) {
      if (channel == 0 || is_per_channel_[i]) values_[i] = lower(terms_[i], channel);
    }
  }

  int lower(const FormulaTerm& term, int channel) {
    const auto [a, b, c] = term.operands;
    switch (term.kind) {
      case Kind::number: return program_.constant(term.number);
      case Kind::x: return program_.x();
      case Kind::y: return program_.y();
      case Kind::width: return program_.side(image_.width);
      case Kind::height: return program_.side(image_.height);
      case Kind::white: return program_.constant(needed_white(step_, image_, "write the number"));
      case Kind::operation:
        return program_.apply(term.opcode, {values_[a], values_[b], values_[c]});
      case Kind::whole_power: return power_of(values_[a], term.index);
      case Kind::each_sample:
      case Kind::colour:
      case Kind::alpha:
      case Kind::channel: break;
    }
    if (term.variable.empty()) return program_.sample(0, channel_of(term, image_, channel));
    if (const Format* operand = operand_of(term))
      return program_.sample(input_for(term, *operand), channel_of(term, *operand, channel));
    if (term.kind != Kind::each_sample)
      step_.refuse_at(term.span, '$', term.variable, " is a number, so it has no channels");
    const auto& value = expression_.bindings.at(term.variable);
    const auto* given = std::get_if<GivenNumbers>(&value);
    if (given == nullptr) return program_.constant(std::get<double>(value));
    // -0 adds nothing, even to -0.
    return program_.number(given->first_column ? Number{-0.0, *given->first_column}
                                               : Number{given->values.front()});
  }

  /// By squaring, from the exponent's highest bit.
  int power_of(int base, int exponent) {
    if (exponent < 0)
      return program_.apply(Opcode::divide, {program_.constant(1), power_of(base, -exponent)});
    if (exponent < 2) return exponent == 1 ? base : program_.constant(1);
    const int root = power_of(base, exponent / 2);
    const int square = program_.apply(Opcode::multiply, {root, root});
    return exponent % 2 == 0 ? square : program_.apply(Opcode::multiply, {square, base});
  }

  /// Where the term's sample lies in a pixel of that format. `channel` is the result's.
  [[nodiscard]] int channel_of(const FormulaTerm& term, const Format& format, int channel) const {
    const auto refuse = [&](const char* remedy) {
      step_.refuse_at(term.span, term.variable.empty() ? "the image here" : '$' + term.variable,
                      " is ", to_string(format), "; ", remedy);
    };
    if (term.kind == Kind::each_sample) {
      if (format.alpha && !image_.alpha)
        refuse("the colours that its alpha hides would count, so flatten it, or name its channels");
      if (colour_count(format) == 1) return 0;
      if (colour_count(format) != colour_count(image_))
        refuse("name one of its channels, as in .r or .v0");
      return place_of(place_of(channel, image_), format);
    }
    if (term.kind == Kind::colour) {
      if (colour_count(format) < 3) refuse("it has no r, g and b, so write v, or v0 to v3");
      if (term.variable.empty()) need_rgb(step_, format);
      return place_of(term.index, format);
    }
    if (term.kind == Kind::alpha && !format.alpha) refuse("it has no alpha");
    if (term.index >= format.channels) refuse("its channels count from v0");
    return term.kind == Kind::alpha ? format.channels - 1 : term.index;
  }

  int input_for(const FormulaTerm& term, const Format& operand) {
    const auto [known, is_new] = input_of_.emplace(term.variable, inputs_.size());
    if (!is_new) return known->second;
    if (inputs_.size() == PixelProgram::kMostImages) {
      step_.refuse_at(term.span, "a formula takes at most ", PixelProgram::kMostImages - 1,
                      " other images; part it into several steps");
    }
    if (const std::string remedy = remedy_for_operand(operand, image_); !remedy.empty()) {
      step_.refuse_at(term.span, '$', term.variable, " is ", to_string(operand),
                      ", but the image here is ", to_string(image_), "; ", remedy);
    }
    inputs_.push_back(add_named_image(graph_, {term.variable, operand}));
    return known->second;
  }

  /// It stays as opaque as it was, as after `convert`.
  int alpha_in(Type type) {
    const Rescaling scale = full_range_scale(image_.type, type);
    const int alpha = program_.sample(0, image_.channels - 1);
    if (type == image_.type) return alpha;
    const int product =
        program_.apply(Opcode::multiply, {alpha, program_.constant(scale.multiplier[0])});
    return program_.apply(Opcode::divide, {product, program_.constant(scale.divisor[0])});
  }

  const Step& step_;
  Graph& graph_;
  const Expression& expression_;
  const std::vector<FormulaTerm>& terms_;
  Format image_;
  std::vector<NodeId> inputs_;
  std::map<std::string, Format> operands_;
  std::map<std::string, int> input_of_;
  std::vector<bool> is_per_channel_;  ///< For each term.
  std::vector<int> values_;           ///< For each term, in the channel that is being lowered.
  ProgramBuilder program_;
};

}  // namespace

Descriptor expr_step() {
  return {
      .name = "expr",
      .summary = "Computes each pixel by a formula of your own",
      .formula =
          "The formula, in single precision, then rounded and saturated to the type. Samples keep "
          "their own units, whatever the type is.\n"
          "v is each sample in turn, gives a result for each channel, and keeps alpha. r, g, b, a "
          "and v0 to v3 name channels: a formula of those gives one channel, and commas give "
          "several. There are also x, y, width, height, white, pi, a number or image $name, and "
          "$name.r and so on.\n"
          "The operators are + - * / % ^, < <= > >= == !=, && || !, and ? :. The functions are "
          "abs, "
          "min, max, clamp, floor, ceil, round, sqrt, exp, log, pow, sin, cos and atan2.",
      .example = "expr \"v * (1 - 0.3 * (2 * x / width - 1)^2)\"",
      .parameters =
          {
              {"formula", formula(), "in quotes", Given::bare_always},
              {"type", result_type(), "the result's type; by default the image's"},
          },
      .lower = [](const Step& step, Graph& graph) { FormulaLowering(step, graph).run(); },
  };
}

}  // namespace pixfuse::steps
