#include "fuzz/targets.hpp"

#include <fstream>
#include <iterator>
#include <stdexcept>

#include "pixfuse/error.hpp"
#include "support/scratch_folder.hpp"

namespace pixfuse::fuzz {

std::vector<Target> targets() {
  return {pipeline_text(),
          formula_text(),
          kernel_file(),
          npy(),
          pnm(),
          bmp(),
          y4m(),
          exif(),
          xmp(),
          photoshop(),
          native(),
          replacement(),
          stack_description(),
          journal(),
          kernel_cache()};
}

bool accepts(const Target& target, std::string_view input) {
  try {
    target.parse(input);
    return true;
  } catch (const Error& error) {
    if (error.category() == Error::Category::internal) throw;
    return false;
  }
}

void require(bool kept, const char* promise) {
  if (!kept) throw std::logic_error(std::string("it is not true that ") + promise);
}

const std::filesystem::path& scratch_folder() {
  static const test::ScratchFolder folder;
  return folder.path();
}

void put_file(const std::filesystem::path& path, std::string_view bytes) {
  std::filesystem::remove(path);  // ext4 syncs a file that is written over
  require(std::ofstream(path, std::ios::binary).write(bytes.data(), std::ssize(bytes)).good(),
          "a scratch file can be written");
}

std::string file_bytes(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace pixfuse::fuzz
