#include "emulator/emulated_gpu.hpp"

#include <dlfcn.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>

#include "core/fail.hpp"
#include "cuda/cuda.hpp"
#include "emulator/blocks.hpp"

/// The sanitizer does not know about the fibres' stacks.
extern "C" const char* __asan_default_options() {  // NOLINT(bugprone-reserved-identifier)
  return "detect_stack_use_after_return=0";
}

namespace pixfuse::test {
namespace {

bool succeeds(std::vector<std::string> command) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  pid_t child = 0;
  int status = -1;
  return posix_spawn(&child, words[0], nullptr, nullptr, words.data(), environ) == 0 &&
         waitpid(child, &status, 0) == child && status == 0;
}

void* compile_for_host(const std::string& text) {
  std::string folder = std::filesystem::temp_directory_path() / "pixfuse-XXXXXX";
  expect(mkdtemp(folder.data()) != nullptr, "a temporary folder");
  const std::string source = folder + "/pass.cpp";
  const std::string library = folder + "/pass.so";
  std::ofstream(source) << text;
  const std::string root = PIXFUSE_SOURCE_DIR;
  const bool compiled =
      succeeds({PIXFUSE_HOST_COMPILER, "-std=c++17", "-Og", "-g1", "-shared", "-fPIC",
                "-fvisibility=hidden", "-fno-exceptions", "-fno-strict-aliasing", "-fwrapv",
                "-ffp-contract=off", "-fsanitize=address,alignment,bounds",
                "-fno-sanitize-recover=all", "-I" + root + "/tests/emulator/host",
                "-I" + root + "/tests", "-I" + root + "/src", source, "-o", library});
  void* handle = compiled ? dlopen(library.c_str(), RTLD_NOW) : nullptr;
  if (handle == nullptr) fail(Category::internal, "the host could not build ", source);
  std::filesystem::remove_all(folder);
  return dlsym(handle, "pass");
}

class EmulatedGpu final : public cuda::Gpu {
 public:
  explicit EmulatedGpu(bool backwards) : backwards_(backwards) {}

  [[nodiscard]] cuda::SharedLimits shared_limits() const override { return {}; }

  cuda::Kernel load(const cuda::KernelSource& source) override {
    static std::map<std::string, void*> compiled;
    void*& function = compiled[source.text];
    if (function == nullptr) function = compile_for_host(source.text);
    return {function, source.threads, source.shared_bytes};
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
