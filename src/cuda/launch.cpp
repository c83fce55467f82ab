#include "cuda/launch.hpp"

#include <utility>

#include "core/numbers.hpp"

namespace pixfuse::cuda {

void KernelWriter::append(std::vector<std::byte>& bytes, const void* more, std::size_t size) {
  const auto* first = static_cast<const std::byte*>(more);
  bytes.insert(bytes.end(), first, first + size);
}

std::string KernelWriter::declare(const std::string& type) {
  const std::string name = concat("part", member_count_++);
  members_ += concat("  ", type, ' ', name, ";\n");
  return "a." + name;
}

std::int64_t KernelWriter::add_table(const void* entries, std::size_t size) {
  const auto offset = round_up(std::ssize(tables_), device::kChunkBytes);
  tables_.resize(offset);
  append(tables_, entries, size);
  return offset;
}

Launch KernelWriter::finish(int shared_bytes) && {
  expect(arguments_.size() <= kMaxArgumentBytes, "arguments that fit");
  std::string text = concat(
      "#include \"cuda/kernels/all.hpp\"\n"
      "using namespace pixfuse::cuda::device;\n\n"
      "struct Arguments {\n  Frames frames;\n",
      members_, "};\nstatic_assert(sizeof(Arguments) == ", arguments_.size(), ");\n\n",
      "PIXFUSE_KERNEL(Arguments a) {\n", body_, "}\n");
  return {
      {std::move(text), device::kThreads, shared_bytes}, std::move(arguments_), std::move(tables_)};
}

}  // namespace pixfuse::cuda
