#include "emulator/host_compiler.hpp"

#include <dlfcn.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <stdexcept>
#include <vector>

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

void* compile(const std::string& text, bool sanitized) {
  std::string folder = std::filesystem::temp_directory_path() / "pixfuse-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) throw std::runtime_error("cannot make " + folder);
  const std::string source = folder + "/pass.cpp";
  const std::string library = folder + "/pass.so";
  std::ofstream(source) << text;
  const std::string root = PIXFUSE_SOURCE_DIR;
  const bool compiled = succeeds(
      {PIXFUSE_HOST_COMPILER, "-std=c++17", "-Og", "-g1", "-shared", "-fPIC", "-fvisibility=hidden",
       "-fno-exceptions", "-fno-strict-aliasing", "-fwrapv", "-ffp-contract=off",
       sanitized ? "-fsanitize=address,alignment,bounds" : "-fno-sanitize=all",
       "-fno-sanitize-recover=all", "-I" + root + "/tests/emulator/host", "-I" + root + "/tests",
       "-I" + root + "/src", source, "-o", library});
  void* handle = compiled ? dlopen(library.c_str(), RTLD_NOW) : nullptr;
  if (handle == nullptr) throw std::runtime_error("the host could not build " + source);
  std::filesystem::remove_all(folder);
  return dlsym(handle, "pass");
}

}  // namespace

void* compile_for_host(const std::string& text, bool sanitized) {
  static std::mutex mutex;
  static std::map<std::pair<std::string, bool>, void*> compiled;
  const std::lock_guard lock(mutex);
  void*& function = compiled[{text, sanitized}];
  if (function == nullptr) function = compile(text, sanitized);
  return function;
}

}  // namespace pixfuse::test
