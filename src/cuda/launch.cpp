#include "cuda/launch.hpp"

#include <algorithm>
#include <utility>

#include "core/numbers.hpp"

namespace pixfuse::cuda {
namespace {

void append(std::vector<std::byte>& bytes, const void* more, std::size_t size, int multiple) {
  const auto* first = static_cast<const std::byte*>(more);
  bytes.insert(bytes.end(), first, first + size);
  bytes.resize(round_up(std::ssize(bytes), multiple));
}

}  // namespace

int KernelWriter::slot(BufferId buffer) {
  const auto index = std::ranges::find(slots_, buffer) - slots_.begin();
  if (index == std::ssize(slots_)) slots_.push_back(buffer);
  expect(index < device::kSlots, "a slot for each buffer");
  return static_cast<int>(index);
}

std::string KernelWriter::argument(const std::string& type, const void* data, std::size_t size) {
  append(arguments_, data, size, alignof(device::Frames));
  const std::string name = concat("part", member_count_++);
  members_ += concat("  ", type, ' ', name, ";\n");
  return "a." + name;
}

std::string KernelWriter::sources() {
  if (!sources_offset_) {
    include("sources.hpp");
    sources_offset_ = arguments_.size();
    sources_ = argument("Sources", device::SourcesData{});
  }
  return sources_;
}

std::string KernelWriter::number(const Number& number) {
  include("numbers.hpp");
  if (number.is_open()) numbers_.emplace_back(arguments_.size(), number);
  return argument("FrameNumber", device::NumberData{number.constant, {}, {}}) + ".value()";
}

std::int64_t KernelWriter::add_table(const void* entries, std::size_t size) {
  const auto offset = std::ssize(tables_);
  append(tables_, entries, size, device::kChunkBytes);
  return offset;
}

Launch KernelWriter::finish(const Extent& extent, int shared_bytes) && {
  expect(arguments_.size() <= kMaxArgumentBytes, "arguments that fit");
  std::string head;
  if (least_blocks_ > 0) head = concat("#define PIXFUSE_BOUNDS kThreads, ", least_blocks_, '\n');
  for (const std::string& name : includes_)
    head += concat("#include \"cuda/kernels/", name, "\"\n");
  head += concat(
      "using namespace pixfuse::cuda::device;\n\n"
      "struct Arguments {\n  Frames frames;\n",
      members_, "};\nstatic_assert(sizeof(Arguments) == ", arguments_.size(), ");\n\n");
  const auto source = [&](const char* opening) {
    return KernelSource{concat(head, opening, body_, "}\n"), device::kThreads, shared_bytes};
  };
  return {extent,
          source("PIXFUSE_KERNEL(Arguments a) {\n"),
          source("PIXFUSE_MIXED_KERNEL(records) {\n"
                 "  const Arguments& a = records[grid_z()];\n"
                 "  if (grid_x() >= a.frames.blocks_across || grid_y() >= a.frames.blocks_down) "
                 "return;\n"),
          std::move(arguments_),
          std::move(tables_),
          std::move(slots_),
          sources_offset_,
          std::move(numbers_)};
}

}  // namespace pixfuse::cuda
