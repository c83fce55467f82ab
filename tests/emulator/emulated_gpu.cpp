#include "emulator/emulated_gpu.hpp"

#include <cstring>

#include "core/fail.hpp"
#include "cuda/cuda.hpp"
#include "emulator/blocks.hpp"
#include "emulator/host_compiler.hpp"

/// The sanitizer does not know about the fibres' stacks.
extern "C" const char* __asan_default_options() {  // NOLINT(bugprone-reserved-identifier)
  return "detect_stack_use_after_return=0";
}

namespace pixfuse::test {
namespace {

class HostConstants final : public cuda::ConstantBuffer {
 public:
  explicit HostConstants(Memory memory) : memory_(std::move(memory)) {}

  [[nodiscard]] std::byte* data() const override { return memory_.get(); }
  void write(std::span<const std::byte> bytes) override {
    std::memcpy(data(), bytes.data(), bytes.size());
  }
  void will_be_read_on(Stream /*stream*/) override {}

 private:
  Memory memory_;
};

class EmulatedGpu final : public cuda::Gpu {
 public:
  explicit EmulatedGpu(bool backwards) : backwards_(backwards) {}

  [[nodiscard]] cuda::SharedLimits shared_limits() const override { return {}; }

  cuda::Kernel load(const cuda::KernelSource& source) override {
    return {compile_for_host(source.text, true), source.threads, source.shared_bytes};
  }

  /// Of the exact size, so that the sanitizer sees an overrun by one byte.
  Memory allocate(std::int64_t bytes) override {
    void* block = nullptr;
    expect(posix_memalign(&block, 256, bytes) == 0, "enough memory");
    return {static_cast<std::byte*>(block), std::free};
  }

  Memory allocate_scratch(std::int64_t bytes, Stream /*stream*/) override {
    return allocate(bytes);
  }

  std::shared_ptr<cuda::ConstantBuffer> allocate_constant(std::int64_t bytes) override {
    return std::make_shared<HostConstants>(allocate(bytes));
  }

  Memory allocate_pinned(std::int64_t bytes) override { return allocate(bytes); }

  void upload(void* device, const void* host, std::int64_t bytes, Stream /*stream*/) override {
    std::memcpy(device, host, bytes);
  }

  void download(void* host, const void* device, std::int64_t bytes, Stream /*stream*/) override {
    std::memcpy(host, device, bytes);
  }

  void zero(void* device, std::int64_t bytes, Stream /*stream*/) override {
    std::memset(device, 0, bytes);
  }

  void launch(const cuda::Kernel& kernel, cuda::Grid grid, const void* arguments,
              Stream /*stream*/) override {
    run_blocks(kernel, grid, arguments, backwards_);
  }

 private:
  bool backwards_;
};

}  // namespace

Backend emulated_backend(bool backwards) {
  const auto emulator = std::make_shared<EmulatedGpu>(backwards);
  return {backwards ? "emulated_backwards" : "emulated", [] { return std::string(); },
          [emulator](const Graph& graph) { return cuda::prepare(graph, *emulator); },
          [emulator]() -> cuda::Gpu& { return *emulator; }};
}

}  // namespace pixfuse::test
