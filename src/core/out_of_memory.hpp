// The public API throws only `Error`, so each of its calls that allocates goes through here.
#pragma once

#include <new>
#include <string_view>

#include "core/fail.hpp"

namespace pixfuse {

/// Throws an error of category `limit`, and needs no memory to do so.
[[noreturn]] void fail_out_of_memory();

/// Runs `work`, and turns `std::bad_alloc` into an `Error`.
template <class Work>
decltype(auto) within_memory(Work&& work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    fail_out_of_memory();
  }
}

/// As `within_memory`, and puts `prefix` before an error's message, if memory allows. A GPU's
/// failure is left as it is, since it is not about what the prefix names.
template <class Work>
decltype(auto) prefixing_errors(std::string_view prefix, Work&& work) {
  try {
    return within_memory(work);
  } catch (const Error& error) {
    if (error.category() == Category::device) throw;
    throw within_memory([&] { return error.reworded(concat(prefix, error.what())); });
  }
}

}  // namespace pixfuse
