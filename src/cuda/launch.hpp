// One kernel launch, described without a GPU, and the means to put one together.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/fail.hpp"
#include "cuda/gpu.hpp"
#include "cuda/kernels/arguments.hpp"

namespace pixfuse::cuda {

/// The most that every GPU takes as a kernel's arguments.
inline constexpr std::size_t kMaxArgumentBytes = 4096;

struct Launch {
  KernelSource source;
  std::vector<std::byte> arguments;  ///< Starts with a `device::Frames`, which each run fills in.
  std::vector<std::byte> tables;
  std::int64_t width = 0;  ///< Of the result, in pixels.
  std::int64_t height = 0;
  std::int64_t row_bytes = 0;  ///< Of the result; 0 if that is a measurement.
  std::int64_t blocks_across = 0;
  std::int64_t blocks_down = 0;
};

/// As in `Tile<16, 272>`.
template <class First, class... Rest>
std::string instance(const char* name, const First& first, const Rest&... rest) {
  return concat(name, '<', first, concat(", ", rest)..., '>');
}

/// Writes a kernel's text and its data side by side, so that they cannot disagree.
class KernelWriter {
 public:
  KernelWriter() : arguments_(sizeof(device::Frames)) {}

  /// Adds an argument of a type that derives from `Data`, and returns the expression for it.
  template <class Data>
  std::string argument(const std::string& type, const Data& data) {
    static_assert(alignof(Data) == alignof(device::Frames));
    append(arguments_, &data, sizeof(data));
    return declare(type);
  }

  template <class Entry>
  device::Table<Entry> table(const std::vector<Entry>& entries) {
    return {add_table(entries.data(), entries.size() * sizeof(Entry))};
  }

  void statement(const std::string& text) { body_ += concat("  ", text, ";\n"); }

  /// Fills in the source, the arguments and the tables.
  Launch finish(int shared_bytes) &&;

 private:
  static void append(std::vector<std::byte>& bytes, const void* more, std::size_t size);
  std::string declare(const std::string& type);
  std::int64_t add_table(const void* entries, std::size_t size);

  std::string members_;
  int member_count_ = 0;
  std::string body_;
  std::vector<std::byte> arguments_;
  std::vector<std::byte> tables_;
};

}  // namespace pixfuse::cuda
