#pragma once

#include <dlfcn.h>

#include <string>

#include "core/fail.hpp"

namespace pixfuse::cuda {

/// A library opened at run time. It is never closed: other code in the process may rely on it.
class SharedLibrary {
 public:
  explicit SharedLibrary(const std::string& name)
      : name_(name), handle_(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) {}

  [[nodiscard]] bool is_open() const { return handle_ != nullptr; }
  [[nodiscard]] const std::string& name() const { return name_; }

  template <class Function>
  void bind(Function*& function, const char* symbol) const {
    function = reinterpret_cast<Function*>(dlsym(handle_, symbol));
    if (function == nullptr) {
      fail(Category::device, name_, " lacks ", symbol, "; pixfuse needs CUDA 12 or later");
    }
  }

 private:
  std::string name_;
  void* handle_;
};

}  // namespace pixfuse::cuda
