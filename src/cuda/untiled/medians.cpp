// See kernels/plane_median.hpp and kernels/wide_median.hpp.
#include <algorithm>
#include <optional>

#include "core/numbers.hpp"
#include "cuda/untiled/window.hpp"

namespace pixfuse::cuda {
namespace {

using device::kPatchHeight;
using device::kPatchWidth;

/// Each warp of a `u16` median has 256 KiB of bins.
constexpr std::int64_t kMostBlocksWithBins = 32;

/// The parameters of `MedianByPlanes`.
struct PlaneTile {
  int across = 0;
  int down = 0;
  int split = 1;
  int tile_across = 16;
  int tile_down = 16;

  [[nodiscard]] int shared_bytes(Type type) const {
    const int patches = (tile_across + across - 1) * (tile_down + down * split - 1);
    return round_up((patches | 1) * device::kLanes * sample_bytes(type), device::kChunkBytes);
  }
};

/// Nothing if the window outgrows the registers or the shared memory of some GPU.
std::optional<PlaneTile> plane_tile(const Reach& reach, Type type) {
  // A lane has two registers for each of its patches.
  constexpr int kUsualPatches = 48;
  constexpr int kMostPatches = 64;
  constexpr int kSmallTileBytes = 24 << 10;
  // A window may start anywhere in a patch.
  const int rows = ceil_div(reach.height() + kPatchHeight - 1, kPatchHeight);
  PlaneTile tile{ceil_div(reach.width() + kPatchWidth - 1, kPatchWidth), rows};
  while (tile.across * tile.down > kUsualPatches && tile.split < device::kWarps)
    tile.down = ceil_div(rows, tile.split *= 2);
  // For bytes, a sliding histogram is faster before that.
  constexpr int kMostPatchesOfBytes = 40;
  if (tile.across * tile.down >
      (type == Type::u8 && tile.split == device::kWarps ? kMostPatchesOfBytes : kMostPatches))
    return std::nullopt;

  // Filling the planes counts for little beside a large window, so its halo may be most of the
  // tile.
  const auto shrink_to = [&](int bytes, int fewest_patches) {
    while (tile.shared_bytes(type) > bytes && tile.tile_across * tile.tile_down > fewest_patches)
      (tile.tile_down > tile.tile_across ? tile.tile_down : tile.tile_across) /= 2;
  };
  shrink_to(kSmallTileBytes, 2 * device::kWarps);
  shrink_to(SharedLimits().most, 1);
  return tile.shared_bytes(type) <= SharedLimits().most ? std::optional(tile) : std::nullopt;
}

Launch by_planes(const UntiledWindow& window, const PlaneTile& tile) {
  const Format& format = window.format;
  KernelWriter kernel(window.buffers);
  kernel.include("plane_median.hpp");
  const std::string type = instance("MedianByPlanes", to_string(format.type), tile.across,
                                    tile.down, tile.split, tile.tile_across, tile.tile_down);
  kernel.run(window.write(kernel, type, window.reach), UntiledWindow::kBlock);
  const Extent extent{
      format.width, format.height,
      ceil_div(format.width, std::int64_t{tile.tile_across} * kPatchWidth) * format.channels,
      ceil_div(format.height, std::int64_t{tile.tile_down} * kPatchHeight)};
  return std::move(kernel).finish(extent, tile.shared_bytes(format.type));
}

}  // namespace

Launch median_launch(UntiledWindow window) {
  const Format& format = window.format;
  if (const std::optional<PlaneTile> tile = plane_tile(window.reach, format.type))
    return by_planes(window, *tile);

  KernelWriter kernel(window.buffers);
  kernel.include("wide_median.hpp");
  if (format.type == Type::f32) {
    kernel.run(window.write(kernel, "MedianByBits", window.reach), UntiledWindow::kBlock);
    return std::move(kernel).finish(window.per_sample(format.height), 0);
  }
  std::int64_t blocks = ceil_div(window.samples(), device::kWarps);
  if (format.type == Type::u16) {
    blocks = std::min(blocks, kMostBlocksWithBins);
    window.slots.push_back(
        window.buffers.temporary(65'536 * sizeof(device::u32), blocks * device::kWarps, true));
  }
  const std::string type = instance("MedianByCounts", to_string(format.type));
  kernel.run(window.write(kernel, type, window.reach), UntiledWindow::kBlock);
  return std::move(kernel).finish({format.width, format.height, blocks, 1},
                                  device::kWarps * 256 * sizeof(device::u32));
}

}  // namespace pixfuse::cuda
