#include "stacks.hpp"

#include <algorithm>
#include <tuple>

namespace pixfuse::python {
namespace {

constexpr std::array<std::string_view, 4> kKindNames{"pages", "animation", "imagej", "ome"};

/// A file's text may be in any encoding, and goes back as it came.
constexpr const char* kAnyBytes = "surrogateescape";

template <class T, class Plain>
concept Is = std::same_as<std::remove_const_t<T>, Plain>;

// The fields of each, in the order of `_stacks.py`.

auto tie_fields(Is<Stack> auto& s) {
  return std::tie(s.kind, s.planes, s.channels, s.times, s.order, s.spacing, s.interval, s.loops,
                  s.name, s.channel_list, s.axes, s.pixel_unit, s.spacing_unit, s.time_unit,
                  s.display_mode, s.page_axes);
}
auto tie_fields(Is<Stack::Channel> auto& c) {
  return std::tie(c.name, c.colour, c.excitation, c.emission);
}
auto tie_fields(Is<Stack::Axis> auto& a) { return std::tie(a.letter, a.length); }
auto tie_fields(Is<Quantity> auto& q) { return std::tie(q.value, q.unit); }
auto tie_fields(Is<Calibration> auto& c) { return std::tie(c.function, c.coefficients, c.unit); }
auto tie_fields(Is<Microscopy> auto& m) {
  return std::tie(m.label, m.time, m.exposure, m.stage, m.scale, m.calibration, m.display_range,
                  m.display_table, m.origin);
}

template <class T>
nb::object packed(const T& value) {
  if constexpr (std::same_as<T, std::string>) {
    return nb::bytes(value.data(), value.size()).attr("decode")("utf-8", kAnyBytes);
  } else if constexpr (std::same_as<T, Stack::Kind>) {
    return nb::cast(kKindNames.at(static_cast<std::size_t>(value)));
  } else if constexpr (std::is_arithmetic_v<T>) {
    return nb::cast(value);
  } else if constexpr (requires { value.has_value(); }) {
    return value ? packed(*value) : nb::none();
  } else if constexpr (std::ranges::range<T>) {
    nb::list items;
    for (const auto& item : value) items.append(packed(item));
    return nb::tuple(items);
  } else {
    return std::apply([](const auto&... fields) { return nb::make_tuple(packed(fields)...); },
                      tie_fields(value));
  }
}

template <class T>
void unpack(nb::handle given, T& value) {
  if constexpr (std::same_as<T, std::string>) {
    const auto bytes =
        nb::cast<nb::bytes>(nb::cast<nb::str>(given).attr("encode")("utf-8", kAnyBytes));
    value.assign(bytes.c_str(), bytes.size());
  } else if constexpr (std::same_as<T, Stack::Kind>) {
    const auto* name = std::ranges::find(kKindNames, nb::cast<std::string>(given));
    if (name == kKindNames.end())
      throw Error(Error::Category::argument, "a stack's kind is pages, animation, imagej or ome");
    value = static_cast<Stack::Kind>(name - kKindNames.begin());
  } else if constexpr (std::is_arithmetic_v<T>) {
    value = nb::cast<T>(given);
  } else if constexpr (requires { value.has_value(); }) {
    if (!given.is_none()) unpack(given, value.emplace());
  } else if constexpr (std::ranges::range<T>) {
    if constexpr (requires { value.resize(0); }) value.resize(nb::len(given));
    for (std::size_t i = 0; i < value.size(); ++i) unpack(nb::object(given[i]), value[i]);
  } else {
    std::size_t i = 0;
    std::apply([&](auto&... fields) { (unpack(nb::object(given[i++]), fields), ...); },
               tie_fields(value));
  }
}

template <class T>
T unpacked(nb::handle given) try {
  T value;
  if (!given.is_none()) unpack(given, value);
  return value;
} catch (const nb::cast_error&) {
  throw nb::type_error(
      "a field of the metadata's stack has the wrong type; see help(pixfuse.Stack)");
}

}  // namespace

nb::object to_python(const Stack& stack) {
  return stack == Stack{.planes = stack.planes} ? nb::none() : packed(stack);
}

nb::object to_python(const Microscopy& microscopy) {
  return microscopy == Microscopy() ? nb::none() : packed(microscopy);
}

nb::object text_to_python(const std::string& text) { return packed(text); }

Stack stack_of(nb::handle fields) { return unpacked<Stack>(fields); }
Microscopy microscopy_of(nb::handle fields) { return unpacked<Microscopy>(fields); }

}  // namespace pixfuse::python
