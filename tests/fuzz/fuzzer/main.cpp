// One program for all targets: `fuzzer --target=NAME CORPUS` fuzzes one, and first adds its seeds
// to that folder. Without arguments it lists their names. libFuzzer ignores flags with two dashes.
#include <cstdint>
#include <cstdlib>
#include <iostream>

#include "fuzz/targets.hpp"

namespace {

pixfuse::fuzz::Target chosen;

}  // namespace

extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  using namespace pixfuse::fuzz;
  const std::vector<std::string> words(*arguments, *arguments + *count);
  for (const Target& target : targets()) {
    if (words.size() == 1) std::cout << target.name << std::endl;
    if (words.size() > 2 && words[1] == "--target=" + std::string(target.name)) chosen = target;
  }
  if (chosen.parse == nullptr) std::exit(words.size() == 1 ? EXIT_SUCCESS : EXIT_FAILURE);
  if (const std::filesystem::path corpus = words[2]; is_directory(corpus)) {
    int number = 0;
    for (const std::string& seed : chosen.seeds())
      put_file(corpus / ("seed-" + std::to_string(++number)), seed);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  accepts(chosen, {reinterpret_cast<const char*>(data), size});
  return 0;
}
