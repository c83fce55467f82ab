#include "io/replacement.hpp"

namespace pixfuse::io {

std::vector<std::string> losses_in_place(Reader& /*reader*/, const Pipeline& /*pipeline*/,
                                         const Options& /*options*/,
                                         const WriteOptions& /*saving*/) {
  return {};
}

std::vector<std::byte> copy_jpeg(std::span<const std::byte> file, const ReadOptions& /*options*/) {
  return {file.begin(), file.end()};
}

}  // namespace pixfuse::io
