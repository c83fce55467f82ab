#pragma once

#include <string>
#include <string_view>

namespace pixfuse::cli {

/// Turns a table of numbers, as a person or spreadsheet saves it, into a kernel in pipeline text,
/// such as `1,2,1/2,4,2/1,2,1`. Where the table could mean two things, it throws, naming the line.
std::string kernel_from_table(std::string_view table);

}  // namespace pixfuse::cli
