#include "cuda/stages/stage.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

#include "core/numbers.hpp"
#include "primitives/types.hpp"

namespace pixfuse::cuda {

using device::kWarps;

Region Region::in_bytes(int pixel_bytes, int alignment, int step) const {
  const int first = round_down(left * pixel_bytes, alignment);
  return {first, top, first + round_up(right * pixel_bytes - first, step), bottom};
}

Region Region::grown(const Reach& reach) const {
  return {left - reach.left, top - reach.top, right + reach.right, bottom + reach.bottom};
}

Region Region::joined(const Region& other) const {
  return {std::min(left, other.left), std::min(top, other.top), std::max(right, other.right),
          std::max(bottom, other.bottom)};
}

std::string Site::strips() const {
  const Region& covered = work.covered;
  return instance("Strips", covered.left, covered.top, work.strip_bytes, work.strip_rows,
                  covered.width() / work.strip_bytes, covered.height() / work.strip_rows,
                  work.strips_per_warp);
}

Work cut_into_strips(const StripShape& shape, const Region& needed, double points_cost,
                     const std::function<double(int)>& cost) {
  const Region wanted = needed.in_bytes(shape.pixel_bytes, shape.alignment, shape.bytes);
  const int across = wanted.width() / shape.bytes;
  const double points_per_row =
      points_cost * shape.bytes * shape.per_warp / (device::kWordBytes * device::kLanes);

  Work work{.covered = wanted,
            .strip_bytes = shape.bytes,
            .strips_per_warp = shape.per_warp,
            .cost = std::numeric_limits<double>::infinity()};
  const int fewest = ceil_div(wanted.height(), shape.most_rows);
  const int most = std::min(wanted.height(), fewest + kWarps * shape.per_warp / across + 1);
  for (int parts = fewest; parts <= most; ++parts) {
    const int rows = round_up(ceil_div(wanted.height(), parts), shape.row_multiple);
    const int down = ceil_div(wanted.height(), rows);
    // Idle warps issue nothing, but they hold a place that others could use.
    const int busy = ceil_div(across * down, shape.per_warp);
    const double turns = (busy + round_up(busy, kWarps)) / (2.0 * kWarps);
    if (const double total = turns * (cost(rows) + rows * points_per_row); total < work.cost) {
      work.covered.bottom = wanted.top + down * rows;
      work.strip_rows = rows;
      work.cost = total;
    }
  }
  return work;
}

Work StripStage::plan(const Region& needed, double points_cost) const {
  Work work = cut_into_strips(shape_, needed, points_cost, [&](int rows) { return cost(rows); });
  complete(work);
  return work;
}

int turns_over(const Region& bytes) {
  return ceil_div(bytes.height(),
                  std::max(device::kThreads / (bytes.width() / device::kChunkBytes), 1));
}

std::string reach_type(const Reach& reach) {
  return instance("Reach", reach.left, reach.top, reach.right, reach.bottom);
}

std::string pixel_type(const Format& format) {
  return instance("Pixel", to_string(format.type), format.channels);
}

std::string lanes_type(Type type, bool is_mask) {
  return is_mask ? "MaskLanes" : instance("Lanes", to_string(type));
}

device::Edge edge_of(BorderRule rule) {
  switch (rule) {
    case BorderRule::mirror: return device::Edge::mirror;
    case BorderRule::symmetric: return device::Edge::symmetric;
    case BorderRule::replicate: return device::Edge::replicate;
    case BorderRule::wrap: return device::Edge::wrap;
    default: return device::Edge::constant;
  }
}

std::vector<device::u8> bytes_of(const Pixel& pixel, const Format& format) {
  std::vector<device::u8> bytes(format.pixel_bytes());
  with_sample(format.type, [&]<class T>(T) {
    for (int c = 0; c < format.channels; ++c) {
      const auto sample = static_cast<T>(pixel[c]);
      std::memcpy(&bytes[c * sizeof(T)], &sample, sizeof(T));
    }
  });
  return bytes;
}

}  // namespace pixfuse::cuda
