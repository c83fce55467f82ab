#include <algorithm>

#include "primitives/types.hpp"
#include "reference/frame.hpp"

namespace pixfuse::reference {
namespace {

Pixel pixel_at(const Frame& in, Index x, Index y) {
  Pixel pixel{};
  for (int c = 0; c < in.format().channels; ++c) pixel[c] = in.at(x, y, c);
  return pixel;
}

}  // namespace

float rounded(float value, Type type) {
  if (type == Type::f16) return scalar::f16_bits(value);
  if (type == Type::bf16) return scalar::bf16_bits(value);
  return with_sample(type, [&]<class T>(T) -> float { return scalar::to_sample<T>(value); });
}

Frame compute(const Mix& mix, const Inputs& in) {
  return {in.output, [&](Index x, Index y, int /*c*/) {
            return evaluate(mix, pixel_at(in.first, x, y), in.output.type)[0];
          }};
}

Frame compute(const Compare& compare, const Inputs& in) {
  return {
      in.output, [&](Index x, Index y, int c) {
        const Compare test{compare.level_is_given ? in.given[c] : compare.level, compare.invert};
        return evaluate(test, pixel_at(in.first, x, y), in.first.format().type)[c];
      }};
}

Frame compute(const Pick& pick, const Inputs& in) {
  return {in.output, [&](Index x, Index y, int c) {
            const int from = pick.from[c];
            return from < Pick::kSecond ? in.first.at(x, y, from)
                                        : in.second->at(x, y, from - Pick::kSecond);
          }};
}

Frame compute(const PixelProgram& program, const Inputs& in) {
  std::vector<float> values(program.code.size());
  const auto value_of = [&](const Instruction& each, Index x, Index y) {
    switch (each.kind) {
      case Instruction::Kind::sample: return in.images[each.image]->at(x, y, each.channel);
      case Instruction::Kind::given: return static_cast<float>(in.given[each.channel]);
      case Instruction::Kind::x: return static_cast<float>(x);
      case Instruction::Kind::y: return static_cast<float>(y);
      case Instruction::Kind::constant: return each.constant;
      case Instruction::Kind::open: fail(Category::internal, "only a GPU takes open numbers");
      case Instruction::Kind::operation: break;
    }
    const auto [a, b, c] = each.operands;
    return evaluate(each.opcode, values[a], values[b], values[c]);
  };
  return {in.output, [&](Index x, Index y, int c) {
            for (std::size_t i = 0; c == 0 && i < values.size(); ++i)  // once for a pixel
              values[i] = value_of(program.code[i], x, y);
            return rounded(values[program.results[c]], in.output.type);
          }};
}

}  // namespace pixfuse::reference
