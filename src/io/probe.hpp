#pragma once

#include <string_view>

#include "io/codec.hpp"

namespace pixfuse::io {

struct Readable {
  std::string_view name;
  OpenDecoder* open;
};

/// The format of a file that starts so. Throws if it has no decoder, naming it where it is known.
Readable readable_format(std::string_view start);

/// Refuses a format by name.
[[noreturn]] void fail_foreign(std::string_view name);

}  // namespace pixfuse::io
