// The part of nvJPEG that pixfuse calls, declared here so that building needs no toolkit. A test
// holds these declarations to the library's header, where that is installed.
#pragma once

#include <array>
#include <cstddef>

#include "pixfuse/device.hpp"

namespace pixfuse::io::nvjpeg {

using Status = int;
using Handle = void*;  ///< The library's, a decoding state, or a parsed header.

inline constexpr Status kSuccess = 0;
inline constexpr int kHybridBackend = 2;
inline constexpr int kHardwareBackend = 3;
inline constexpr int kGrayOutput = 2;
inline constexpr int kRgbOutput = 5;
/// Without it, colour is repeated rather than interpolated, and differs far more from libjpeg's.
inline constexpr unsigned kSmoothChroma = 1U << 5;

/// `nvjpegImage_t`. An interleaved image uses only the first of each.
struct Planes {
  std::array<void*, 4> data = {};
  std::array<std::size_t, 4> pitch = {};
};

struct Api {
  Status (*create)(int backend, void* device_allocator, void* host_allocator, unsigned flags,
                   Handle* library);
  Status (*create_state)(Handle library, Handle* state);
  Status (*create_header)(Handle library, Handle* header);
  Status (*parse_header)(Handle library, const unsigned char* file, std::size_t size,
                         Handle header);
  Status (*batch_refuses)(Handle library, Handle header, int* refuses);
  Status (*begin_batch)(Handle library, Handle state, int count, int threads, int output);
  Status (*decode_batch)(Handle library, Handle state, const unsigned char* const* files,
                         const std::size_t* sizes, Planes* images, Stream stream);
};

/// Calls `library.bind(member, symbol)` for every member.
template <class Library>
void bind_all(Library& library, Api& api) {
  library.bind(api.create, "nvjpegCreateEx");
  library.bind(api.create_state, "nvjpegJpegStateCreate");
  library.bind(api.create_header, "nvjpegJpegStreamCreate");
  library.bind(api.parse_header, "nvjpegJpegStreamParseHeader");
  library.bind(api.batch_refuses, "nvjpegDecodeBatchedSupported");
  library.bind(api.begin_batch, "nvjpegDecodeBatchedInitialize");
  library.bind(api.decode_batch, "nvjpegDecodeBatched");
}

}  // namespace pixfuse::io::nvjpeg
