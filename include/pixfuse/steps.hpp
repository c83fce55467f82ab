#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace pixfuse {

/// One kind of value that a parameter takes, so that a binding or a form need not read help text.
struct ValueForm {
  enum class Kind {
    flag,
    number,
    whole_number,
    word,         ///< One of `choices`.
    sample_type,  ///< The same, where they name a `Type`.
    size,         ///< `WxH`, or one number for both sides.
    numbers,      ///< A list, with one of the lengths in `counts`.
    colour,
    kernel,
    formula,
    image,       ///< A `$name`, or steps in brackets.
    new_name,    ///< What later steps will call the image so far.
    image_name,  ///< That of a named image, or of a variable that is an image.
  };

  Kind kind;
  double least = 0;  ///< Of each number in the value.
  double greatest = 0;
  std::vector<std::string> choices = {};
  std::vector<int> counts = {};
};

/// Its name, as above.
std::string_view to_string(ValueForm::Kind kind) noexcept;

/// A step, described for help texts and bindings.
struct StepInfo {
  struct Parameter {
    std::string name;
    std::string accepts;  ///< As in `a number from 0 to 1` or `mirror or wrap`.
    std::string summary;
    std::string default_value;  ///< Empty if there is none, or if `summary` gives a rule.
    bool required = false;
    bool positional = false;            ///< Whether a bare value can fill it.
    std::vector<ValueForm> forms = {};  ///< A value has any one of them.
    /// `default_value`, as a flag or a number if it is one.
    std::variant<std::monostate, bool, double, std::string> typed_default = {};
  };

  std::string name;
  std::string usage;  ///< As in `box SIZE [border=] [fill=]`.
  std::string summary;
  std::string formula;  ///< A paragraph on each line.
  std::string example;  ///< A whole pipeline.
  std::vector<Parameter> parameters;
};

std::vector<StepInfo> list_steps();

/// Throws if there is no such step, naming the nearest.
StepInfo describe_step(std::string_view name);

}  // namespace pixfuse
