#include "cuda/stages/point_code.hpp"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <optional>
#include <vector>

#include "core/numbers.hpp"
#include "primitives/sample_program.hpp"
#include "primitives/types.hpp"

namespace pixfuse::cuda {
namespace {

/// Loads through the first cache are few beside arithmetic, so one counts as many instructions.
constexpr int kCostOfLookup = 12;

/// The program for one sample, if a table of its results would be quicker. That of a `u16` takes a
/// millisecond or more to fill, and does not fit the first cache.
std::optional<SampleProgram> to_tabulate(const Graph& graph, const Node& node) {
  const Type type = graph[node.inputs.front()].format.type;
  const int least_cost = type == Type::u8 ? kCostOfLookup : cost_of(Opcode::exp);
  if (node.as<PixelProgram>() == nullptr || type == Type::f32 || node.traits.cost <= least_cost)
    return std::nullopt;
  return as_function_for_each_channel(*node.as<PixelProgram>());
}

std::vector<device::u8> stored_as(Type type, const std::vector<float>& values) {
  return with_stored_sample(type, [&]<class T>(T) {
    std::vector<device::u8> bytes(values.size() * sizeof(T));
    for (std::size_t i = 0; i < values.size(); ++i) {
      const T sample = scalar::to_sample<T>(values[i]);
      std::memcpy(&bytes[i * sizeof(T)], &sample, sizeof(T));
    }
    return bytes;
  });
}

std::vector<float> constants_of(const PixelProgram& program) {
  std::vector<float> constants;
  for (const Instruction& each : program.code) {
    if (each.kind == Instruction::Kind::constant) constants.push_back(each.constant);
  }
  constants.resize(round_up(std::ssize(constants), 2));  // arguments come in 8 bytes
  return constants;
}

/// Each once.
std::vector<Number> open_numbers_of(const PixelProgram& program) {
  std::vector<Number> numbers;
  for (const Instruction& each : program.code) {
    if (each.kind == Instruction::Kind::open && std::ranges::count(numbers, each.number) == 0)
      numbers.push_back(each.number);
  }
  return numbers;
}

/// Writes the statements of the lambda.
class BodyWriter {
 public:
  BodyWriter(const Graph& graph, const Node& node, KernelWriter& kernel, const std::string& block)
      : node_(node), input_(graph[node.inputs.front()].format), kernel_(kernel), block_(block) {
    if (const NodeId last = node.inputs.back(); !graph[last].is_image()) {
      given_ = kernel.variable(concat(instance("Given", node.format.channels), '(', block, ", ",
                                      kernel.slot_of(last), ')'));
    }
  }

  [[nodiscard]] std::string of(const Pick& pick) const {
    return for_each_result([&](int c) {
      const int from = pick.from[c];
      return concat("in", from / Pick::kSecond, ".bits[", from % Pick::kSecond, ']');
    });
  }

  [[nodiscard]] std::string of(const Mix& mix) const {
    const auto [r, g, b, a] = mix.weights;
    const std::string mixing = kernel_.argument("Mixing", device::MixingData{{r, g, b, a}});
    return for_each_result([&](int /*c*/) { return mixing + "(in0)"; });
  }

  [[nodiscard]] std::string of(const Compare& compare) const {
    const std::string comparing = kernel_.argument(
        "Comparing",
        device::ComparingData{level_for(compare, input_.type), compare.invert ? 1 : 0});
    const std::string level =
        compare.open_level
            ? kernel_.variable(concat("least_to_reach(", kernel_.number(*compare.open_level), ", ",
                                      literal(input_.type == Type::f32), ')'))
            : comparing + ".level";
    return for_each_result([&](int c) {
      return concat(comparing, "(in0.value(", c, "), ", compare.level_is_given ? given(c) : level,
                    ')');
    });
  }

  [[nodiscard]] std::string of(const SampleProgram& function) const {
    // Bytes always get a table for each channel, so that the text does not depend on the numbers.
    const int entries = white(input_.type) + 1;
    const bool is_shared =
        input_.type != Type::u8 && as_function_of_sample(*node_.as<PixelProgram>());
    std::vector<float> results;
    for (int c = 0; c < (is_shared ? 1 : function.channels); ++c)
      std::ranges::copy(tabulate(function, entries, c), std::back_inserter(results));
    const std::string look_up =
        kernel_.argument(instance("LookingUp", to_string(node_.format.type)),
                         device::LookUpData{kernel_.table(stored_as(node_.format.type, results))});
    return for_each_result([&](int c) {
      return concat(look_up, '(', block_, ", in0.bits[", c, "] + ", is_shared ? 0 : c * entries,
                    ")");
    });
  }

  [[nodiscard]] std::string of(const PixelProgram& program) const {
    const std::vector<float> numbers = constants_of(program);
    const std::string constants =
        numbers.empty() ? ""
                        : kernel_.argument(instance("Constants", numbers.size()), numbers.data(),
                                           numbers.size() * sizeof(float));
    int next_constant = 0;
    const std::vector<Number> open = open_numbers_of(program);
    std::vector<std::string> open_values;
    open_values.reserve(open.size());
    for (const Number& number : open) {
      open_values.push_back(
          kernel_.variable(concat("static_cast<float>(", kernel_.number(number), ')')));
    }
    const auto value_of = [&](const Instruction& each) -> std::string {
      const auto [a, b, c] = each.operands;
      switch (each.kind) {
        case Instruction::Kind::sample:
          return concat("in", each.image, ".value(", each.channel, ')');
        case Instruction::Kind::given: return given(each.channel);
        case Instruction::Kind::x: return "x";
        case Instruction::Kind::y: return "y";
        case Instruction::Kind::constant:
          return concat(constants, ".values[", next_constant++, ']');
        case Instruction::Kind::open:
          return open_values[std::ranges::find(open, each.number) - open.begin()];
        case Instruction::Kind::operation: break;
      }
      return concat("op<", static_cast<int>(each.opcode), ">(t", a, ", t", b, ", t", c, ')');
    };
    std::string text;
    for (std::size_t i = 0; i < program.code.size(); ++i)
      text += concat("    const float t", i, " = ", value_of(program.code[i]), ";\n");
    const std::string rounding = instance("sample_bits", to_string(node_.format.type));
    return text +
           for_each_result([&](int c) { return concat(rounding, "(t", program.results[c], ')'); });
  }

 private:
  [[nodiscard]] std::string given(int c) const { return concat(given_, ".values[", c, ']'); }

  template <class Bits>
  [[nodiscard]] std::string for_each_result(Bits bits) const {
    std::string text;
    for (int c = 0; c < node_.format.channels; ++c)
      text += concat("    out[", c, "] = ", bits(c), ";\n");
    return text;
  }

  const Node& node_;
  const Format& input_;
  KernelWriter& kernel_;
  const std::string& block_;
  std::string given_;
};

}  // namespace

std::string PointCode::write(KernelWriter& kernel, const std::string& block) const {
  std::string head = "[&](u32* out, [[maybe_unused]] float x, [[maybe_unused]] float y";
  for (std::size_t i = 0; i < node_.inputs.size() && graph_[node_.inputs[i]].is_image(); ++i)
    head += concat(", [[maybe_unused]] const auto& in", i);
  const BodyWriter body(graph_, node_, kernel, block);
  const auto statements = [&] {
    if (const auto* pick = node_.as<Pick>()) return body.of(*pick);
    if (const auto* mix = node_.as<Mix>()) return body.of(*mix);
    if (const auto* compare = node_.as<Compare>()) return body.of(*compare);
    const auto function = to_tabulate(graph_, node_);
    return function ? body.of(*function) : body.of(*node_.as<PixelProgram>());
  };
  return concat(head, ") {\n", statements(), "  }");
}

int PointCode::cost() const {
  return to_tabulate(graph_, node_) ? kCostOfLookup : node_.traits.cost;
}

int PointCode::constant_bytes() const {
  const auto* program = node_.as<PixelProgram>();
  if (program == nullptr) return 0;
  return static_cast<int>(constants_of(*program).size() * sizeof(float) +
                          open_numbers_of(*program).size() * sizeof(device::NumberData));
}

}  // namespace pixfuse::cuda
