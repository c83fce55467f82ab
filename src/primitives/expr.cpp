#include "primitives/expr.hpp"

#include <algorithm>
#include <utility>

namespace pixfuse {
namespace {

bool load_the_same(const SampleInstruction& a, const SampleInstruction& b, int channels) {
  for (int c = 0; c < channels; ++c) {
    if (a.channels[c] != b.channels[c] ||
        scalar::bits_of(a.constants[c]) != scalar::bits_of(b.constants[c]))
      return false;
  }
  return a.kind == b.kind && a.image == b.image;
}

}  // namespace

Expr::Expr(float constant) : Expr(PerChannel{constant, constant, constant, constant}) {}

Expr::Expr(const PerChannel& constants) : head_{{Instruction::Kind::constant}, {}, constants} {}

Expr::Expr(const Number& number) : Expr(std::array{number, number, number, number}) {}

Expr::Expr(const std::array<Number, kMaxChannels>& numbers)
    : head_{{Instruction::Kind::open}}, numbers_(numbers) {}

Expr::Expr(Opcode opcode, std::vector<Expr> operands)
    : head_{{.kind = Instruction::Kind::operation, .opcode = opcode}},
      operands_(std::move(operands)) {}

Expr Expr::sample(int image, int channels) {
  SampleInstruction load{{Instruction::Kind::sample, image}};
  for (int c = 0; c < kMaxChannels; ++c) load.channels[c] = std::min(c, channels - 1);
  return Expr(load);
}

Expr Expr::channel(int index) {
  return Expr(SampleInstruction{{Instruction::Kind::sample}, {index, index, index, index}});
}

Expr Expr::given() { return Expr(SampleInstruction{{Instruction::Kind::given}, {0, 1, 2, 3}}); }

Expr Expr::hole(int index) {
  Expr expr(0.0F);
  expr.hole_ = index;
  return expr;
}

int Expr::append_to(ProgramBuilder& code, int channel) const {
  if (head_.kind == Instruction::Kind::constant) return code.constant(head_.constants[channel]);
  if (head_.kind == Instruction::Kind::open) return code.number(numbers_[channel]);
  if (head_.kind == Instruction::Kind::given) return code.given(head_.channels[channel]);
  if (head_.kind == Instruction::Kind::sample)
    return code.sample(head_.image, head_.channels[channel]);
  std::vector<int> values;
  values.reserve(operands_.size());
  for (const Expr& operand : operands_) values.push_back(operand.append_to(code, channel));
  return code.apply(head_.opcode, values);
}

std::optional<std::vector<SampleInstruction>> Expr::match(const SampleProgram& program) const {
  Holes holes;
  if (!matches(program, static_cast<int>(program.code.size()) - 1, holes)) return std::nullopt;
  std::vector<SampleInstruction> found;
  for (const auto& each : holes) found.push_back(each.value_or(SampleInstruction{}));
  return found;
}

bool Expr::matches(const SampleProgram& program, int value, Holes& holes) const {
  const SampleInstruction& found = program.code[value];
  if (head_.kind == Instruction::Kind::operation) {
    if (found.kind != head_.kind || found.opcode != head_.opcode) return false;
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      if (!operands_[i].matches(program, found.operands[i], holes)) return false;
    }
    return true;
  }
  if (!hole_) return load_the_same(head_, found, program.channels);
  if (found.kind == Instruction::Kind::operation) return false;
  holes.resize(std::max<std::size_t>(holes.size(), *hole_ + 1));
  std::optional<SampleInstruction>& held = holes[*hole_];
  if (!held) held = found;
  return load_the_same(*held, found, program.channels);
}

PixelProgram for_each_channel(const Expr& expr, int channels, Effect effect) {
  ProgramBuilder code;
  std::vector<int> results(channels);
  for (int c = 0; c < channels; ++c) results[c] = expr.append_to(code, c);
  PixelProgram program = code.finish(results);
  program.effect = effect;
  return program;
}

}  // namespace pixfuse
