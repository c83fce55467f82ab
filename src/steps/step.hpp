// A step: the descriptor that defines it, and one use of it with its values.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/fail.hpp"
#include "primitives/graph.hpp"
#include "steps/diagnostics.hpp"
#include "steps/values.hpp"

namespace pixfuse::steps {

class Step;

/// What each `$name` stands for: a number, or an image of some format. Names are in lower case.
using Bindings = std::map<std::string, std::variant<double, Format>>;

enum class Role {
  filter,       ///< Gives an image to the next step.
  layout,       ///< Says how the result is stored, and so comes last.
  measurement,  ///< Gives values, and so comes last.
};

struct ParameterSpec {
  enum class Given {
    by_name,      ///< Optional, and only as `name=value`.
    bare,         ///< Optional; a bare value can fill it too.
    bare_always,  ///< Required; a bare value can fill it too.
  };

  std::string name;
  ValueType type;
  std::string summary;
  Given given = Given::by_name;
  std::string default_text = {};  ///< Empty if there is no default.
};

/// All that is known of a step. It drives the parser, the help and the conformance tests.
struct Descriptor {
  std::string name;
  std::string summary;
  std::string formula;
  std::string example;
  std::vector<ParameterSpec> parameters = {};  ///< Those that take bare values come first.
  Role role = Role::filter;
  /// Refuses values that do not go together, whatever the image. May be null.
  void (*check)(const Step&) = nullptr;
  /// Appends the step's primitives, or refuses the image that it would be given.
  void (*lower)(const Step&, Graph&) = nullptr;
};

/// A value as it was written. `name` is empty for a bare value.
struct Argument {
  Span name;
  Span value;
};

class Step {
 public:
  /// Reads and checks the arguments. The spans point into `source`, which is kept so that a later
  /// refusal can be shown in place.
  Step(std::shared_ptr<const std::string> source, Span name,
       const std::vector<Argument>& arguments);

  [[nodiscard]] const Descriptor& descriptor() const { return *descriptor_; }

  /// Whether the parameter has a value, given or by default.
  [[nodiscard]] bool has(std::string_view name) const { return slot(name).is_filled(); }
  /// Whether it was given a value other than its default.
  [[nodiscard]] bool changes(std::string_view name) const { return slot(name).changed; }

  template <class T>
  [[nodiscard]] const T& get(std::string_view name) const {
    return std::get<T>(slot(name).value.value());
  }

  /// For a parameter with several kinds of value. Null unless it has this kind.
  template <class T>
  [[nodiscard]] const T* get_if(std::string_view name) const {
    return has(name) ? std::get_if<T>(&slot(name).value.value()) : nullptr;
  }

  /// The names after each `$`, those in branches too. Values can be read only once there are none.
  [[nodiscard]] std::set<std::string> variables() const;
  /// The step with a value in the place of each `$name`. Refuses one that has none.
  [[nodiscard]] Step bound(const Bindings& bindings) const;
  /// Itself, and those in its branches.
  [[nodiscard]] std::size_t step_count() const;

  /// The step in its one canonical spelling.
  [[nodiscard]] std::string text() const;

  /// Throws a pipeline error that points at the step's name.
  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail_at(*source_, name_, concat(parts...));
  }

  /// Throws a pipeline error that points at a parameter's value.
  template <class... Parts>
  [[noreturn]] void refuse_value(std::string_view name, const Parts&... parts) const {
    fail_at(*source_, slot(name).span, concat(parts...));
  }

 private:
  struct Slot {
    std::optional<Value> value;
    Span span;
    bool changed = false;
    std::string pattern = {};  ///< In place of a value: text that has a `$name` in it.

    [[nodiscard]] bool is_filled() const { return value || !pattern.empty(); }
    [[nodiscard]] const Chain* branch() const;
  };

  [[nodiscard]] const Slot& slot(std::string_view name) const;
  [[nodiscard]] std::size_t index_for(const Argument& argument) const;
  [[nodiscard]] Slot slot_for(const ParameterSpec& spec, Span span) const;
  [[nodiscard]] Value read(const ParameterSpec& spec, std::string_view text, Span span) const;
  [[nodiscard]] Value bind(const ParameterSpec& spec, const Slot& slot,
                           const Bindings& bindings) const;
  /// Waits until all values are known.
  void check() const;

  std::shared_ptr<const std::string> source_;
  Span name_;
  const Descriptor* descriptor_;
  std::vector<Slot> slots_;  ///< One for each of the descriptor's parameters.
};

/// As in `box SIZE [border=] [fill=]`.
std::string usage(const Descriptor& descriptor);

}  // namespace pixfuse::steps
