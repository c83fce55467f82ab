// An expression for one sample of a result, written as in C++:
//
//     for_each_channel((Expr::sample(0) - means) * 0.5F, channels, Effect::computed)
//
// Steps make pixel programs of these. With holes in it, one is a pattern that recognises them.
#pragma once

#include <optional>
#include <vector>

#include "primitives/sample_program.hpp"

namespace pixfuse {

class Expr {
 public:
  // Numbers are expressions.
  Expr(float constant);               // NOLINT(google-explicit-constructor)
  Expr(const PerChannel& constants);  // NOLINT(google-explicit-constructor)
  Expr(const Number& number);         // NOLINT(google-explicit-constructor)
  explicit Expr(const std::array<Number, kMaxChannels>& numbers);
  Expr(Opcode opcode, std::vector<Expr> operands);

  /// The same channel of one of the node's images. If that has fewer channels, its last.
  static Expr sample(int image, int channels = kMaxChannels);
  /// One channel of the first image, for all those of the result.
  static Expr channel(int index);
  /// The frame's value for this channel, from the node's last input, a `Summary`.
  static Expr given();
  /// In a pattern: any sample or constant. Holes count from 0, and equal ones hold the same.
  static Expr hole(int index);

  /// Appends its instructions for one channel, and gives the index of its value.
  int append_to(ProgramBuilder& code, int channel) const;

  /// What the program has in each hole, if it is this pattern.
  [[nodiscard]] std::optional<std::vector<SampleInstruction>> match(
      const SampleProgram& program) const;

  friend Expr operator+(const Expr& a, const Expr& b) { return {Opcode::add, {a, b}}; }
  friend Expr operator-(const Expr& a, const Expr& b) { return {Opcode::subtract, {a, b}}; }
  friend Expr operator*(const Expr& a, const Expr& b) { return {Opcode::multiply, {a, b}}; }
  friend Expr operator/(const Expr& a, const Expr& b) { return {Opcode::divide, {a, b}}; }

 private:
  using Holes = std::vector<std::optional<SampleInstruction>>;

  explicit Expr(const SampleInstruction& head) : head_(head) {}
  bool matches(const SampleProgram& program, int value, Holes& holes) const;

  SampleInstruction head_;
  std::array<Number, kMaxChannels> numbers_ =
      {};  ///< If the head is `open`, though some may not be.
  std::vector<Expr> operands_;
  std::optional<int> hole_;
};

/// `condition != 0 ? chosen : otherwise`
inline Expr select(const Expr& condition, const Expr& chosen, const Expr& otherwise) {
  return {Opcode::select, {condition, chosen, otherwise}};
}

PixelProgram for_each_channel(const Expr& expr, int channels, Effect effect);

}  // namespace pixfuse
