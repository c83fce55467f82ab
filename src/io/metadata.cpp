// What a file says besides its pixels: a page's metadata, and its place in a stack.
#include <algorithm>
#include <cmath>

#include "io/codec.hpp"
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
  if (!metadata.profile.empty() &&
      !io::profile_suits(metadata.profile, pipeline.output_format(input, options))) {
    metadata.profile.clear();
  }
  if (metadata.resolution) {
    try {
      metadata.resolution =
          resolution_after(pipeline.transform(input, options), *metadata.resolution);
    } catch (const Error&) {  // a warp may have no inverse, and still run
      metadata.resolution.reset();
    }
  }
  return metadata;
}

}  // namespace pixfuse
