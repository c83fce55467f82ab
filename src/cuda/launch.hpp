// One kernel launch, described without a GPU, and the means to put one together.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/fail.hpp"
#include "cuda/buffers.hpp"
#include "cuda/gpu.hpp"
#include "cuda/kernels/arguments.hpp"
#include "primitives/number.hpp"

namespace pixfuse::cuda {

/// The most that every GPU takes as a kernel's arguments.
inline constexpr std::size_t kMaxArgumentBytes = 4096;

/// The image that a launch works on, and its blocks.
struct Extent {
  std::int64_t width = 0;
  std::int64_t height = 0;
  std::int64_t blocks_across = 0;
  std::int64_t blocks_down = 0;
};

struct Launch : Extent {
  KernelSource source;
  KernelSource mixed_source;  ///< The same, reading each frame's arguments from device memory.
  std::vector<std::byte> arguments;  ///< Starts with a `device::Frames`, which each run fills in.
  std::vector<std::byte> tables;
  std::vector<BufferId> slots;
  /// Where its arguments have a `device::SourcesData`, which each run fills in too.
  std::optional<std::size_t> sources_offset = {};
  /// Where they have a `device::NumberData`, and what each run works out for it.
  std::vector<std::pair<std::size_t, Number>> numbers = {};
  /// A block's part of the result, if each run's results have a size of their own.
  std::optional<scalar::Sides> block_for_any_size = {};
  bool is_only_for_boxes = false;  ///< Other runs leave it out.
  /// Whether it depends on operands alone. If a batch shares those, it runs once for all frames.
  bool is_of_operands = false;
};

inline const char* literal(bool value) { return value ? "true" : "false"; }

/// As in `Tile<16, 272>`.
template <class First, class... Rest>
std::string instance(std::string_view name, const First& first, const Rest&... rest) {
  return concat(name, '<', first, concat(", ", rest)..., '>');
}

/// Writes a kernel's text and its data side by side, so that they cannot disagree.
class KernelWriter {
 public:
  explicit KernelWriter(Buffers& buffers) : buffers_(buffers), arguments_(sizeof(device::Frames)) {}

  [[nodiscard]] Buffers& buffers() const { return buffers_; }
  int slot(BufferId buffer);
  int slot_of(NodeId id) { return slot(buffers_.of(id)); }

  /// Names a file of cuda/kernels.
  void include(const std::string& name) { includes_.insert(name); }

  /// Limits a thread's registers, so that so many blocks fit a multiprocessor.
  void leave_room_for(int blocks) { least_blocks_ = blocks; }

  /// Adds an argument of a type that derives from `Data`, and returns the expression for it.
  template <class Data>
  std::string argument(const std::string& type, const Data& data) {
    static_assert(alignof(Data) == alignof(device::Frames));
    return argument(type, &data, sizeof(data));
  }
  std::string argument(const std::string& type, const void* data, std::size_t size);

  /// Returns the expression for the frames and boxes of a run. A kernel has one such argument.
  std::string sources();

  /// Returns the expression for the double that it is in a block's frame.
  std::string number(const Number& number);

  template <class Entry>
  device::Table<Entry> table(const std::vector<Entry>& entries) {
    return {add_table(entries.data(), entries.size() * sizeof(Entry))};
  }

  void statement(const std::string& text) { body_ += concat("  ", text, ";\n"); }

  /// Declares a constant with that value, and returns its name.
  std::string variable(const std::string& value) {
    const std::string name = concat("value", variable_count_++);
    statement(concat("const auto ", name, " = ", value));
    return name;
  }

  template <class... Rest>
  void run(const std::string& stage, const std::string& block, const Rest&... rest) {
    statement(concat(stage, ".run(", block, concat(", ", rest)..., ')'));
  }

  Launch finish(const Extent& extent, int shared_bytes) &&;

 private:
  std::int64_t add_table(const void* entries, std::size_t size);

  Buffers& buffers_;
  std::vector<BufferId> slots_;
  std::set<std::string> includes_;
  std::string members_;
  int least_blocks_ = 0;
  int member_count_ = 0;
  int variable_count_ = 0;
  std::string body_;
  std::vector<std::byte> arguments_;
  std::vector<std::byte> tables_;
  std::optional<std::size_t> sources_offset_;
  std::string sources_;
  std::vector<std::pair<std::size_t, Number>> numbers_;
};

}  // namespace pixfuse::cuda
