#include "io/codec.hpp"

#include <algorithm>
#include <cmath>

#include "core/limits.hpp"
#include "io/text.hpp"

namespace pixfuse::io {

void check_header(const Format& format, const ReadOptions& options) {
  if (format.width < 1 || format.height < 1 || format.channels < 1) {
    fail(Category::file, "the image has no pixels: it is ", to_string(format));
  }
  check_format(format, options.max_pixels);
}

void check_held_whole(std::string_view what, std::int64_t bytes, std::int64_t max_memory) {
  if (bytes <= max_memory) return;
  fail(Category::limit, what, " is held in memory whole, and this one is over the limit of ",
       max_memory, " bytes; --max-memory (max_memory) raises it");
}

bool names_ome(std::string_view path) {
  const std::string name = lower_case(path);
  return name.ends_with(".ome.tif") || name.ends_with(".ome.tiff");
}

void swap_bytes(std::span<std::byte> bytes, int sample_size) {
  if (sample_size == 1) return;
  for (auto sample = bytes.begin(); sample != bytes.end(); sample += sample_size)
    std::reverse(sample, sample + sample_size);
}

bool profile_suits(std::span<const std::byte> profile, const Format& format) {
  constexpr std::size_t kHeaderBytes = 128;
  constexpr std::size_t kColourSpaceAt = 16;
  if (profile.size() < kHeaderBytes) return false;
  const std::string_view space = as_text(profile).substr(kColourSpaceAt, 4);
  return (space == "GRAY" && colours_of(format) == 1) ||
         (space == "RGB " && colours_of(format) == 3);
}

std::optional<Resolution> resolution_of(double x, double y, double inches_per_unit) {
  const Resolution found{x / inches_per_unit, y / inches_per_unit};
  const auto sensible = [](double value) { return value > 1e-9 && value < 1e12; };  // not NaN
  if (!sensible(found.x) || !sensible(found.y)) return std::nullopt;
  return found;
}

std::optional<Resolution> resolution_per_metre(std::uint32_t x, std::uint32_t y) {
  const auto per_inch = [](std::uint32_t count) {
    const double exact = count / kInchesPerMetre;
    return per_metre(std::round(exact)) == count ? std::round(exact) : exact;
  };
  return resolution_of(per_inch(x), per_inch(y));
}

std::uint32_t per_metre(double per_inch) {
  const double count = std::round(per_inch * kInchesPerMetre);
  return count <= INT32_MAX ? static_cast<std::uint32_t>(count) : 0;  // 0 means unknown
}

}  // namespace pixfuse::io
