// A point that is given as data: straight-line code over the channels of several images.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "primitives/number.hpp"
#include "primitives/scalar/opcodes.hpp"
#include "primitives/traits.hpp"

namespace pixfuse {

using scalar::Opcode;

/// Gives one float for each pixel. Its index in the program names that value.
struct Instruction {
  enum class Kind {
    sample,
    given,  ///< The frame's value for `channel`, from the node's last input, a `Summary`.
    x,
    y,
    constant,
    open,  ///< The frame's `number`, rounded.
    operation,
  };

  Kind kind;
  int image = 0;  ///< Of a sample: an index into the node's inputs.
  int channel = 0;
  float constant = 0;
  Opcode opcode = Opcode::add;
  /// Earlier instructions. An opcode that takes fewer than three repeats its last.
  std::array<int, 3> operands = {};
  Number number = {};
};

/// Each channel of the result is one of its values, through `scalar::to_sample`. Its inputs may be
/// of any types, and keep their own units.
struct PixelProgram {
  /// A pass on the GPU reads no more.
  static constexpr int kMostImages = 6;

  std::vector<Instruction> code;
  std::vector<int> results;
  /// Whether a constant was taken from the image's size.
  bool knows_size = false;
  Effect effect = Effect::computed;
};

Traits traits_of(const PixelProgram& program, const Format& input);
std::string description_of(const PixelProgram& program);

/// `scalar::execute`, for an opcode that is not known when compiling.
float evaluate(Opcode opcode, float a, float b, float c);

/// One program for both, where the first gives `f32` and is that `image` of the second. Its own
/// `first_images` take that one's place among the inputs.
PixelProgram composed(const PixelProgram& first, int first_images, const PixelProgram& second,
                      int image);

/// Appends instructions. Each call gives the index of a value.
///
/// Operations on constants are done at once. Equal constants are never merged, so that the shape of
/// a program, and with it the GPU's kernel, does not depend on their values.
class ProgramBuilder {
 public:
  int sample(int image, int channel);
  int given(int channel) { return append({Instruction::Kind::given, 0, channel}); }
  int x() { return append({Instruction::Kind::x}); }
  int y() { return append({Instruction::Kind::y}); }
  int constant(double value);
  /// The same, unless it is open.
  int number(const Number& number);
  /// A constant for the image's width or height.
  int side(std::int64_t length);
  int apply(Opcode opcode, const std::vector<int>& operands);

  /// Leaves out what no result needs.
  [[nodiscard]] PixelProgram finish(std::span<const int> results) const;

 private:
  int append(const Instruction& instruction);

  PixelProgram program_;
};

}  // namespace pixfuse
