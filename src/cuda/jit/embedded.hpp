// The files of cuda/kernels and primitives/scalar, which the build copies into the library.
#pragma once

#include <span>

namespace pixfuse::cuda {

struct EmbeddedFile {
  const char* name;  ///< As an include directive gives it.
  const char* text;
};

std::span<const EmbeddedFile> embedded_files();

}  // namespace pixfuse::cuda
