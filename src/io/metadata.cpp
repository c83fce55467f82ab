// What a file says besides its pixels: a page's metadata, and its place in a stack.
#include <algorithm>
#include <cmath>

#include "io/codec.hpp"
#include "io/known_transform.hpp"
#include "io/metadata/edits.hpp"
#include "pixfuse/pipeline.hpp"

namespace pixfuse {
namespace {

/// The length of one of a stack's axes, and a place's index along it.
template <class Place>
auto axis(const Stack& stack, char letter, Place& place) {
  if (letter == 'c') return std::pair(stack.channels, &place.channel);
  return letter == 'z' ? std::pair(stack.planes, &place.plane)
                       : std::pair(stack.times, &place.time);
}

/// A pixel of the result spans some pixels of the input along each axis, and so a length in inches.
std::optional<Resolution> resolution_after(const std::array<double, 9>& m, Resolution before) {
  if (m[6] != 0 || m[7] != 0) return std::nullopt;  // under perspective it varies
  const double area = std::abs((m[0] * m[4] - m[1] * m[3]) / m[8]);
  return io::resolution_of(area / std::hypot(m[4] / before.x, m[3] / before.y),
                           area / std::hypot(m[1] / before.x, m[0] / before.y));
}

io::about::Subjects changes_between(const Format& before, const Format& after,
                                    const std::optional<std::array<double, 9>>& transform) {
  // What `resize` does: it puts the edges of the input on those of the result.
  const double x = static_cast<double>(after.width) / static_cast<double>(before.width);
  const double y = static_cast<double>(after.height) / static_cast<double>(before.height);
  const std::array<double, 9> scaling{x, 0, (x - 1) / 2, 0, y, (y - 1) / 2, 0, 0, 1};
  const auto is_close = [](double a, double b) { return std::abs(a - b) < 1e-6; };
  io::about::Subjects changed = 0;
  if (!transform || !std::ranges::equal(*transform, scaling, is_close))
    changed |= io::about::kPositions | io::about::kFraming;
  const std::array<double, 9> m = transform.value_or(std::array<double, 9>{});
  if (!is_close(std::abs(m[0]), 1) || !is_close(std::abs(m[4]), 1))
    changed |= io::about::kPixelSize;
  // Sides are rounded to whole pixels, so a ratio that is kept is not kept exactly.
  if (m[0] == 0 || !is_close(m[1], 0) || std::abs(std::abs(m[4] / m[0]) - 1) > 0.05)
    changed |= io::about::kPixelShape;
  if (x != 1 || y != 1) changed |= io::about::kPositions;
  if (io::colours_of(before) != io::colours_of(after)) changed |= io::about::kColours;
  if (before.channels != after.channels || before.type != after.type)
    changed |= io::about::kSamples;
  return changed;
}

/// Places are counted from the corner here, and from the first pixel's centre in the matrix.
std::optional<std::array<double, 2>> origin_after(const std::array<double, 9>& m,
                                                  std::array<double, 2> origin) {
  if (m[6] != 0 || m[7] != 0) return std::nullopt;
  const double x = origin[0] - 0.5;
  const double y = origin[1] - 0.5;
  return std::array{(m[0] * x + m[1] * y + m[2]) / m[8] + 0.5,
                    (m[3] * x + m[4] * y + m[5]) / m[8] + 0.5};
}

void update_microscopy(Microscopy& microscopy, const Pipeline& pipeline, const Format& input,
                       const Options& options) {
  auto& [across, down, deep] = microscopy.scale;
  if (across || down || microscopy.origin) {
    const auto transform = transform_of(pipeline, input, options);
    if (microscopy.origin)
      microscopy.origin = transform ? origin_after(*transform, *microscopy.origin) : std::nullopt;
    const auto density = transform && across && down
                             ? resolution_after(*transform, {1 / across->value, 1 / down->value})
                             : std::nullopt;
    across = density ? std::optional(Quantity{1 / density->x, across->unit}) : std::nullopt;
    down = density ? std::optional(Quantity{1 / density->y, down->unit}) : std::nullopt;
  }
  if (!microscopy.calibration && !microscopy.display_range && microscopy.display_table.empty())
    return;
  const Format output = pipeline.output_format(input, options);
  const bool keeps_values =
      output.channels == input.channels && pipeline.keeps_units(input, options);
  // ImageJ applies no function to floats, but would still show its unit beside them.
  if (!keeps_values || output.type != input.type) microscopy.calibration.reset();
  if (!keeps_values) microscopy.display_range.reset();
  if (output.channels != input.channels) microscopy.display_table.clear();
}

}  // namespace

Stack::Place Stack::place_of(std::int64_t page) const {
  io::check_stack(*this);
  if (page < 0 || page >= pages()) {
    fail(Category::argument, "there is no page ", page, " among ", pages());
  }
  Place place;
  for (const char letter : order) {
    const auto [length, index] = axis(*this, letter, place);
    *index = page % length;
    page /= length;
  }
  return place;
}

std::int64_t Stack::page_at(const Place& place) const {
  io::check_stack(*this);
  std::int64_t page = 0;
  std::int64_t stride = 1;
  for (const char letter : order) {
    const auto [length, index] = axis(*this, letter, place);
    if (*index < 0 || *index >= length) {
      const char* name = letter == 'c' ? "channel" : (letter == 'z' ? "plane" : "time point");
      fail(Category::argument, "there is no ", name, ' ', *index, " among ", length);
    }
    page += stride * *index;
    stride *= length;
  }
  return page;
}

void io::check_stack(const Stack& stack) {
  if (!std::ranges::is_permutation(stack.order, std::string_view("czt"))) {
    fail(Category::argument, "a stack's order has the letters c, z and t once each, not '",
         stack.order, "'");
  }
  if (stack.planes < 1 || stack.channels < 1 || stack.times < 1) {
    fail(Category::argument, "a stack has at least one plane, channel and time point");
  }
}

Metadata metadata_after(const Pipeline& pipeline, const Format& input, Metadata metadata,
                        const Options& options) {
  update_microscopy(metadata.microscopy, pipeline, input, options);
  const bool has_blocks =
      !metadata.exif.empty() || !metadata.xmp.empty() || !metadata.native.empty();
  if (!metadata.profile.empty()) {
    const Profile kept =
        Profile(metadata.profile).suited_to(pipeline.output_format(input, options));
    metadata.profile.assign(kept.bytes().begin(), kept.bytes().end());
  }
  if (!metadata.resolution && !has_blocks) return metadata;
  const auto transform = transform_of(pipeline, input, options);
  if (metadata.resolution)
    metadata.resolution =
        transform ? resolution_after(*transform, *metadata.resolution) : std::nullopt;
  if (!has_blocks) return metadata;
  io::Native native = io::Native::unpack(metadata.native);
  io::drop_outdated(metadata, native,
                    changes_between(input, pipeline.output_format(input, options), transform));
  metadata.native = native.pack();
  return metadata;
}

}  // namespace pixfuse
