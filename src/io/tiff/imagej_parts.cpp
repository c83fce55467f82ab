#include "io/tiff/imagej_parts.hpp"

#include <tiff.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "io/little_endian.hpp"
#include "io/tiff/annotations.hpp"
#include "io/tiff/wording.hpp"

namespace pixfuse::io {
namespace {

constexpr std::string_view kImagejSignature = "IJIJ";
constexpr std::string_view kLabels = "labl";
constexpr std::string_view kRanges = "rang";
constexpr std::string_view kTables = "luts";

/// The numbers that a part holds.
template <class Numbers>
Numbers numbers_in(std::string part, int type, TiffStyle style) {
  style.reorder(part, type);
  Numbers numbers(part.size() / type_bytes(type), {});
  if (!numbers.empty()) std::memcpy(numbers.data(), part.data(), numbers.size() * type_bytes(type));
  return numbers;
}

}  // namespace

ImagejParts::ImagejParts(TiffStyle style, std::string_view sizes, std::string_view bytes)
    : style_(style) {
  const auto next_part = [&]() -> std::optional<std::string_view> {
    if (sizes.size() < 4 || little_endian_at(sizes, 0, 4) > bytes.size()) return std::nullopt;
    const std::string_view part = bytes.substr(0, little_endian_at(sizes, 0, 4));
    sizes.remove_prefix(4);
    bytes.remove_prefix(part.size());
    return part;
  };
  std::string_view header = next_part().value_or("");
  if (reordered(header.substr(0, 4)) != kImagejSignature) return;
  for (header.remove_prefix(4); header.size() >= 8; header.remove_prefix(8)) {
    std::string count(header.substr(4, 4));
    style_.reorder(count, TIFF_LONG);
    Group group{reordered(header.substr(0, 4)), {}};
    for (std::uint32_t left = little_endian_at(count, 0, 4); left > 0; --left) {
      const std::optional<std::string_view> part = next_part();
      if (!part) return;
      group.parts.emplace_back(*part);
    }
    groups_.push_back(std::move(group));
  }
}

std::string ImagejParts::reordered(std::string_view name) const {
  return style_.big_endian ? std::string(name) : std::string(name.rbegin(), name.rend());
}

std::span<const std::string> ImagejParts::parts_of(std::string_view type) const {
  const auto found = std::ranges::find(groups_, type, &Group::type);
  return found == groups_.end() ? std::span<const std::string>() : found->parts;
}

std::vector<std::string> ImagejParts::labels() const {
  std::vector<std::string> labels;
  for (const std::string& part : parts_of(kLabels)) {
    const auto units = numbers_in<std::u16string>(part, TIFF_SHORT, style_);
    labels.push_back(from_utf16(std::u16string_view(units).substr(0, units.find(u'\n'))));
  }
  return labels;
}

std::vector<std::array<double, 2>> ImagejParts::ranges() const {
  std::vector<std::array<double, 2>> ranges;
  for (const std::string& part : parts_of(kRanges)) {
    const auto ends = numbers_in<std::vector<double>>(part, TIFF_DOUBLE, style_);
    if (!std::ranges::all_of(ends, [](double end) { return std::isfinite(end); })) return {};
    for (std::size_t i = 0; i + 1 < ends.size(); i += 2) ranges.push_back({ends[i], ends[i + 1]});
  }
  return ranges;
}

std::vector<std::vector<std::uint8_t>> ImagejParts::tables() const {
  std::vector<std::vector<std::uint8_t>> tables;
  for (const std::string& part : parts_of(kTables)) {
    if (std::ssize(part) != 3 * kTableLevels) return {};
    tables.emplace_back(part.begin(), part.end());
  }
  return tables;
}

void ImagejParts::add_labels(const std::vector<std::string>& labels) {
  Group& group = groups_.emplace_back(Group{std::string(kLabels), {}});
  for (const std::string& label : labels) {
    std::string& part = group.parts.emplace_back();
    for (const char16_t unit : to_utf16(label)) part += style_.bytes_of(unit, 2);
  }
}

void ImagejParts::add_ranges(const std::vector<std::array<double, 2>>& ranges) {
  std::string& part = groups_.emplace_back(Group{std::string(kRanges), {}}).parts.emplace_back();
  for (const auto& range : ranges) {
    for (const double end : range) part += style_.bytes_of(std::bit_cast<std::uint64_t>(end), 8);
  }
}

void ImagejParts::add_tables(const std::vector<std::vector<std::uint8_t>>& tables) {
  Group& group = groups_.emplace_back(Group{std::string(kTables), {}});
  for (const auto& table : tables) group.parts.emplace_back(table.begin(), table.end());
}

bool ImagejParts::erase_ranges() {
  return std::erase_if(groups_, [](const Group& group) { return group.type == kRanges; }) > 0;
}

void ImagejParts::put_in(TiffDirectory& tags) const {
  tags.erase(kImagejSizesTag);
  tags.erase(kImagejPartsTag);
  if (groups_.empty()) return;
  std::string bytes = reordered(kImagejSignature);
  for (const Group& group : groups_)
    bytes += reordered(group.type) + style_.bytes_of(group.parts.size(), 4);
  std::string sizes = little_endian(bytes.size(), 4);
  for (const Group& group : groups_) {
    for (const std::string& part : group.parts) {
      bytes += part;
      sizes += little_endian(part.size(), 4);
    }
  }
  tags.set(kImagejSizesTag, TIFF_LONG, std::move(sizes));
  tags.set(kImagejPartsTag, TIFF_BYTE, std::move(bytes));
}

}  // namespace pixfuse::io
