// Takes `str`, `bytes` or `os.PathLike` for a path. nanobind's own caster turns down one that holds
// a NUL as if its type were wrong. This one passes it on, for the library to say what is wrong.
#pragma once

#include <nanobind/nanobind.h>

#include <filesystem>
#include <string>

namespace nanobind::detail {

template <>
struct type_caster<std::filesystem::path> {
  NB_TYPE_CASTER(std::filesystem::path, const_name("str | os.PathLike"))

  bool from_python(handle given, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    object name = steal(PyOS_FSPath(given.ptr()));
    if (name.is_valid() && isinstance<str>(name))
      name = steal(PyUnicode_EncodeFSDefault(name.ptr()));
    if (!name.is_valid()) {
      PyErr_Clear();
      return false;
    }
    const auto encoded = borrow<bytes>(name);
    value = std::string(encoded.c_str(), encoded.size());
    return true;
  }
};

}  // namespace nanobind::detail
