// Seeded baseline JPEGs of every kind, written by libjpeg, and damaged copies of them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace pixfuse::test {

using JpegBytes = std::vector<std::byte>;

enum class Content { flat, smooth, noise, stripes, patches };
enum class Codes { standard, optimised, shared, random };
enum class Colours { gray, ycbcr, rgb };

struct JpegRecipe {
  int width = 1;
  int height = 1;
  Content content = Content::smooth;
  Colours colours = Colours::ycbcr;
  std::array<int, 3> sampling = {0x22, 0x11, 0x11};  ///< Of each component, as a frame has it.
  int quality = 90;  ///< Below 24, its steps have 16 bits if the seed is odd.
  Codes codes = Codes::standard;
  int restart_interval = 0;
  int orientation = 1;
  std::uint32_t seed = 0;
};

std::string to_string(const JpegRecipe& recipe);
JpegRecipe random_recipe(std::uint32_t seed);
JpegBytes jpeg_of(const JpegRecipe& recipe);

/// With bits flipped, bytes lost or added, or its end cut off; mostly in its scan.
JpegBytes damaged(JpegBytes file, std::uint32_t seed);

}  // namespace pixfuse::test
