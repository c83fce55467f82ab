// The values that the builder methods of `Pipeline` take.
#pragma once

#include <concepts>
#include <string>
#include <utility>
#include <vector>

namespace pixfuse {

class Pipeline;

/// The size of a window: `5` for a square, or `{5, 3}`.
struct Window {
  Window(int side) : width(side), height(side) {}  // NOLINT(google-explicit-constructor)
  Window(int width, int height) : width(width), height(height) {}

  int width;
  int height;
};

/// The second input of a step: a number, text such as `"$dark"`, or steps that are applied to the
/// image so far.
class Operand {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Operand(double number);
  Operand(const Pipeline& steps);
  template <std::convertible_to<std::string> Text>
  Operand(const Text& text) : text_(text) {}
  // NOLINTEND(google-explicit-constructor)

 private:
  friend class Pipeline;
  std::string text_;
};

/// A parameter given by name, as in `{"border", "wrap"}` or `{"scale", 2}`. Text is read as it
/// would be in a pipeline.
class Parameter {
 public:
  Parameter(std::string name, std::string text);
  Parameter(std::string name, double number);
  Parameter(std::string name, const Pipeline& steps);
  template <std::same_as<bool> Bool>
  Parameter(std::string name, Bool flag)
      : Parameter(std::move(name), std::string(flag ? "true" : "false")) {}

 private:
  friend class Pipeline;
  std::string name_;
  std::string text_;
};

using Parameters = std::vector<Parameter>;

}  // namespace pixfuse
