#pragma once

#include <string>

namespace pixfuse::test {

/// The `HostKernel` for a kernel's text. A sanitized one needs the sanitizers' libraries to be part
/// of the program. Each is compiled once, and any thread may ask.
void* compile_for_host(const std::string& text, bool sanitized);

}  // namespace pixfuse::test
