#include "primitives/sample_program.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

namespace pixfuse {
namespace {

/// Walks the expressions of all channels together, for as long as they agree.
class Unifier {
 public:
  /// An instruction of the program for each channel.
  using Values = std::array<int, kMaxChannels>;

  explicit Unifier(const PixelProgram& program)
      : program_(program), result_{{}, static_cast<int>(program.results.size())} {}

  std::optional<SampleProgram> run() && {
    Values results{};
    std::ranges::copy(program_.results, results.begin());
    if (!unify(results)) return std::nullopt;
    return std::move(result_);
  }

 private:
  /// The index of the instruction that stands for them all.
  std::optional<int> unify(const Values& values) {
    if (const auto found = known_.find(values); found != known_.end()) return found->second;
    SampleInstruction joint{program_.code[values[0]]};
    if (joint.kind == Instruction::Kind::x || joint.kind == Instruction::Kind::y ||
        joint.kind == Instruction::Kind::open)
      return std::nullopt;
    std::array<Values, 3> operands{};
    for (int c = 0; c < result_.channels; ++c) {
      const Instruction& own = program_.code[values[c]];
      if (own.kind != joint.kind || own.image != joint.image || own.opcode != joint.opcode)
        return std::nullopt;
      joint.channels[c] = own.channel;
      joint.constants[c] = own.constant;
      for (int i = 0; i < 3; ++i) operands[i][c] = own.operands[i];
    }
    for (int i = 0; i < 3 && joint.kind == Instruction::Kind::operation; ++i) {
      const std::optional<int> operand = unify(operands[i]);
      if (!operand) return std::nullopt;
      joint.operands[i] = *operand;
    }
    // Channels that share their values in different ways can make the joint program far longer.
    if (result_.code.size() == program_.code.size()) return std::nullopt;
    result_.code.push_back(joint);
    return known_[values] = static_cast<int>(result_.code.size()) - 1;
  }

  const PixelProgram& program_;
  SampleProgram result_;
  std::map<Values, int> known_;
};

}  // namespace

bool SampleProgram::is_own_channel(const SampleInstruction& load) const {
  constexpr std::array<int, kMaxChannels> kOwn{0, 1, 2, 3};
  return std::equal(kOwn.begin(), kOwn.begin() + channels, load.channels.begin());
}

bool SampleProgram::is_uniform(const SampleInstruction& constant) const {
  return constant.kind == Instruction::Kind::constant &&
         std::ranges::all_of(std::span(constant.constants).first(channels), [&](float each) {
           return scalar::bits_of(each) == scalar::bits_of(constant.constant);
         });
}

bool SampleProgram::keeps_channels_apart() const {
  return std::ranges::all_of(code, [&](const SampleInstruction& each) {
    return each.kind != Instruction::Kind::sample || is_own_channel(each);
  });
}

std::optional<SampleProgram> per_sample(const PixelProgram& program) {
  return Unifier(program).run();
}

std::optional<SampleProgram> as_function_for_each_channel(const PixelProgram& program) {
  std::optional<SampleProgram> function = per_sample(program);
  const auto is_allowed = [&](const SampleInstruction& each) {
    if (each.kind != Instruction::Kind::sample) return each.kind != Instruction::Kind::given;
    return each.image == 0 && function->is_own_channel(each);
  };
  if (!function || !std::ranges::all_of(function->code, is_allowed)) return std::nullopt;
  return function;
}

std::optional<SampleProgram> as_function_of_sample(const PixelProgram& program) {
  std::optional<SampleProgram> function = as_function_for_each_channel(program);
  const auto is_shared = [&](const SampleInstruction& each) {
    return each.kind != Instruction::Kind::constant || function->is_uniform(each);
  };
  if (!function || !std::ranges::all_of(function->code, is_shared)) return std::nullopt;
  return function;
}

std::vector<float> tabulate(const SampleProgram& function, int count, int channel) {
  std::vector<float> table(count);
  std::vector<float> values(function.code.size());
  for (int sample = 0; sample < count; ++sample) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      const SampleInstruction& each = function.code[i];
      const auto [a, b, c] = each.operands;
      if (each.kind == Instruction::Kind::operation) {
        values[i] = scalar::execute(each.opcode, values[a], values[b], values[c]);
      } else {
        const bool is_sample = each.kind == Instruction::Kind::sample;
        values[i] = is_sample ? static_cast<float>(sample) : each.constants[channel];
      }
    }
    table[sample] = values.back();
  }
  return table;
}

}  // namespace pixfuse
