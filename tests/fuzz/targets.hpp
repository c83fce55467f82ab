// The parsers that this project wrote, as fuzz targets. scripts/fuzz runs them under libFuzzer, and
// targets_test.cpp keeps them working in between.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pixfuse::fuzz {

struct Target {
  std::string_view name;
  /// Valid inputs, made by the project's own writers.
  std::vector<std::string> (*seeds)();
  /// Throws an `Error` to refuse the input. Any other exception is a finding.
  void (*parse)(std::string_view input);
};

Target pipeline_text(), formula_text(), kernel_file();       // text.cpp
Target npy(), pnm(), bmp(), y4m(), stack_description();      // pictures.cpp
Target exif(), xmp(), photoshop(), native(), replacement();  // metadata.cpp
Target journal(), kernel_cache();                            // stores.cpp

std::vector<Target> targets();

/// Whether the target takes the input. Throws for a finding, which an internal error is too.
bool accepts(const Target& target, std::string_view input);

/// Reports a finding unless `promise` is kept.
void require(bool kept, const char* promise);

/// A folder for this process, which goes when that ends.
const std::filesystem::path& scratch_folder();
void put_file(const std::filesystem::path& path, std::string_view bytes);
std::string file_bytes(const std::filesystem::path& path);

inline std::span<const std::byte> bytes_of(std::string_view text) {
  return std::as_bytes(std::span(text));
}

}  // namespace pixfuse::fuzz
