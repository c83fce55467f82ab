// How failures reach the user: a message on standard error, and an exit status.
#pragma once

#include <string>
#include <string_view>

#include "pixfuse/error.hpp"

namespace pixfuse::cli {

using Category = Error::Category;

/// In order of gravity.
enum class Status { done = 0, failed = 1, misused = 2, interrupted = 130 };

/// Throws for a command that is wrong.
[[noreturn]] void refuse(const std::string& message);

/// The same error, with the file that it is about in front.
Error about(std::string_view file, const Error& error);

void complain(std::string_view message);

/// Prints the error, and gives the status that it calls for.
Status report(const Error& error);

}  // namespace pixfuse::cli
