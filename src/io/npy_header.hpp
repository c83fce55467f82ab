// The header of NumPy's .npy format: a signature, a version, a length, and then a Python literal
// such as {'descr': '|u1', 'fortran_order': False, 'shape': (480, 640, 3), }
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/stream.hpp"

namespace pixfuse::io {

inline constexpr std::string_view kNpySignature = "\x93NUMPY";

struct NpyHeader {
  std::string type;            ///< Byte order, kind and size, as in `<f4`.
  bool fortran_order = false;  ///< Whether the first axis, not the last, varies fastest.
  std::vector<std::int64_t> shape;
};

NpyHeader read_npy_header(Source& source);
/// It is as long for any shape of up to four axes, so that it can be written anew at the end.
std::string npy_header_bytes(const NpyHeader& header);

/// As Python prints it: `(480, 640, 3)`.
std::string shape_text(const std::vector<std::int64_t>& shape);

}  // namespace pixfuse::io
