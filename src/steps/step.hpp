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
struct Framing;

enum class Role {
  filter,       ///< Gives an image to the next step.
  naming,       ///< The same, but it only names an image or goes back to one.
  layout,       ///< Says how the result is stored, and so comes last, or before an output.
  measurement,  ///< Gives values, and so does the same.
  output,       ///< Makes the image or measurement so far a named result.
};

/// Where a step can be lowered without knowing a parameter's numbers: see steps/open_numbers.hpp.
enum class Open {
  anywhere,
  in_fit,  ///< The number decides the size of a result.
  never,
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
  Open open = Open::never;
  std::string closed_by = {};  ///< Another parameter, with which it is never open.
};

inline ParameterSpec opened(ParameterSpec spec, Open where = Open::anywhere) {
  spec.open = where;
  return spec;
}

/// All that is known of a step. It drives the parser, the help and the conformance tests.
struct Descriptor {
  std::string name;
  std::string summary;
  std::string formula;
  std::string example;
  std::vector<ParameterSpec> parameters = {};  ///< Those that take bare values come first.
  Role role = Role::filter;
  /// Whether it is a measurement that leaves out hidden pixels, and so can missing ones too.
  bool skips_hidden = false;
  /// Whether it may come down to a choice of channels, whatever the image's size.
  bool picks_channels = false;
  /// Refuses values that do not go together, whatever the image. May be null.
  void (*check)(const Step&) = nullptr;
  /// Appends the step's primitives, or refuses the image that it would be given.
  void (*lower)(const Step&, Graph&) = nullptr;
  /// What `lower` does, for an image like this one of any size. Null if that has no such form.
  Framing (*framing)(const Step&, const Format&) = nullptr;
  /// The result's `Meaning::white`. If this is null, it is the input's, or the full range for a
  /// mask or a new type.
  std::optional<float> (*white_after)(const Step&, const Format& input) = nullptr;
};

/// What `@FILE` stands for. See `PipelineFiles`.
struct Files {
  std::function<Chain(std::string_view name)> steps;
  std::function<std::string(std::string_view name)> value;
};

/// A value as it was written. `name` is empty for a bare value.
struct Argument {
  Span name;
  Span value;
};

class Step {
 public:
  /// Reads and checks the arguments. The spans point into `source`, which is kept so that a later
  /// refusal can be shown in place. `files` gives what `@FILE` stands for, and may be null.
  Step(std::shared_ptr<const std::string> source, Span name, const std::vector<Argument>& arguments,
       const Files* files = nullptr);

  [[nodiscard]] const Descriptor& descriptor() const { return *descriptor_; }

  /// Whether the parameter has a value, given or by default.
  [[nodiscard]] bool has(std::string_view name) const { return slot(name).is_filled(); }
  /// Whether it was written, even as its default, which `text` leaves out.
  [[nodiscard]] bool is_written(std::string_view name) const { return slot(name).written; }
  /// Whether it was given a value other than its default.
  [[nodiscard]] bool changes(std::string_view name) const { return slot(name).changed; }

  /// Whether a `$name` has given any of its value.
  [[nodiscard]] bool is_variable(std::string_view name) const { return slot(name).is_variable; }
  /// Whether its value is one frame's, and other frames have their own.
  [[nodiscard]] bool varies(std::string_view name) const { return slot(name).varies; }

  /// Whether any of its numbers is open. `get` then gives stand-ins for those.
  [[nodiscard]] bool is_open(std::string_view name) const { return !slot(name).numbers.empty(); }
  /// Whether any of them is `GivenNumbers::is_unchecked`.
  [[nodiscard]] bool is_unchecked(std::string_view name) const { return slot(name).is_unchecked; }
  /// Of a value that is a number, a list or a colour. Steps call `numbers_of`.
  [[nodiscard]] std::vector<Number> numbers(std::string_view name) const;
  [[nodiscard]] const ParameterSpec& spec(std::string_view name) const {
    return descriptor_->parameters[&slot(name) - slots_.data()];
  }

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
  /// Those of them that stand where an image may.
  [[nodiscard]] std::set<std::string> operand_names() const;
  /// Those of them that it cannot leave open at that level.
  [[nodiscard]] std::set<std::string> closed_names(Open level) const;
  /// The name that it gives to the image so far, or null.
  [[nodiscard]] const std::string* given_name() const;
  /// The name that it gives to a result, or null.
  [[nodiscard]] const std::string* output_name() const;
  /// Whether it goes on from another image than the one so far.
  [[nodiscard]] bool leaves_image() const {
    return descriptor_->role == Role::naming && given_name() == nullptr;
  }
  /// The step with a value in the place of each `$name`. Refuses one that has none.
  [[nodiscard]] Step bound(const Bindings& bindings) const;
  /// Itself, and those in its branches.
  [[nodiscard]] std::size_t step_count() const;
  /// How deep its brackets nest.
  [[nodiscard]] int nesting() const;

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

  /// The same, for a part of a value.
  template <class... Parts>
  [[noreturn]] void refuse_at(Span span, const Parts&... parts) const {
    fail_at(*source_, span, concat(parts...));
  }

 private:
  struct Slot {
    std::optional<Value> value;
    Span span;
    bool changed = false;
    std::string pattern = {};  ///< In place of a value: text that has a `$name` in it.
    bool written = false;
    bool is_variable = false;
    bool varies = false;
    std::vector<Number> numbers = {};  ///< Empty unless one is open.
    bool is_unchecked = false;

    [[nodiscard]] bool is_filled() const { return value || !pattern.empty(); }
    [[nodiscard]] const Chain* branch() const;
    /// Null unless it is a formula whose `$name`s have no values yet.
    [[nodiscard]] const ParsedFormula* unbound_formula() const;
  };

  [[nodiscard]] const Slot& slot(std::string_view name) const;
  [[nodiscard]] std::size_t index_for(const Argument& argument) const;
  [[nodiscard]] Slot slot_for(const ParameterSpec& spec, Span span, const Files* files) const;
  [[nodiscard]] Value read(const ParameterSpec& spec, std::string_view text, Span span,
                           const NumberOf& number_of = {}) const;
  [[nodiscard]] Value bind(const ParameterSpec& spec, const Slot& slot,
                           const Bindings& bindings) const;
  [[nodiscard]] Value read_whole(const ParameterSpec& spec, const Slot& slot,
                                 const GivenNumbers& numbers) const;
  /// For a slot that has both its value and its pattern.
  static void note_given(Slot& slot, const Bindings& bindings);
  /// For a `$name` that stands for one number.
  [[nodiscard]] double number_in(const Bindings::mapped_type& value, const std::string& name,
                                 const Slot& slot) const;
  [[nodiscard]] const Bindings::mapped_type& binding(const std::string& name,
                                                     const ParameterSpec& spec, const Slot& slot,
                                                     const Bindings& bindings) const;
  [[nodiscard]] const std::string* new_name() const;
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
