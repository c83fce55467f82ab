// The ways in which a job, or one of its tasks, ends early.
#pragma once

#include <string_view>

#include "core/fail.hpp"
#include "core/out_of_memory.hpp"

namespace pixfuse::jobs {

/// Throws for a job that is wrong.
template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  fail(Category::argument, parts...);
}

/// Runs `work`, and puts the file that they are about before its errors.
template <class Work>
decltype(auto) about(std::string_view file, Work&& work) {
  return prefixing_errors(concat(file, ": "), work);
}

/// A failure that would spoil every other input too, such as a full disk.
class FatalError : public Error {
 public:
  explicit FatalError(const Error& error) : Error(error) {}
};

/// Unwinds a task once the job has stopped, so that its unfinished output is discarded.
struct Cancelled {};

/// Unwinds a task in place whose file a run of the same command has replaced meanwhile.
struct DoneElsewhere {};

}  // namespace pixfuse::jobs
