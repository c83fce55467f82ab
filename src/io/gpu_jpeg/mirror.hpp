// Many small arrays in one block of memory, which then crosses the bus in one copy.
#pragma once

#include <cstdint>
#include <span>

#include "core/numbers.hpp"
#include "cuda/gpu.hpp"
#include "cuda/kernels/arguments.hpp"

namespace pixfuse::io {

/// Where an array lies in a block of memory, on the host and on the device alike.
template <class Entry>
struct Slice {
  [[nodiscard]] std::span<Entry> in(const Memory& memory) const {
    return {reinterpret_cast<Entry*>(memory.get() + offset), static_cast<std::size_t>(count)};
  }

  std::int64_t offset = 0;
  std::int64_t count = 0;
};

/// Lays arrays out, one after the other.
struct Packing {
  template <class Entry>
  void add(Slice<Entry>& array, std::int64_t count) {
    array = {bytes, count};
    bytes += round_up(count * std::int64_t{sizeof(Entry)}, cuda::device::kChunkBytes);
  }

  std::int64_t bytes = 0;
};

/// Pinned memory of the host, and as much of the device's.
class Mirror {
 public:
  Mirror(cuda::Gpu& gpu, Stream stream, std::int64_t bytes)
      : host(gpu.allocate_pinned(bytes)),
        device(gpu.allocate_scratch(bytes, stream)),
        gpu_(gpu),
        stream_(stream) {}

  void upload(std::int64_t from, std::int64_t to) const {
    gpu_.upload(device.get() + from, host.get() + from, to - from, stream_);
  }
  void download(std::int64_t from, std::int64_t to) const {
    gpu_.download(host.get() + from, device.get() + from, to - from, stream_);
  }

  Memory host;
  Memory device;

 private:
  cuda::Gpu& gpu_;
  Stream stream_;
};

}  // namespace pixfuse::io
