// The host's half of the stages in cuda/kernels: what each can do, what it costs, and its data.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cuda/launch.hpp"
#include "plan/plan.hpp"

namespace pixfuse::cuda {

/// A rectangle around a block's origin. `right` and `bottom` are just past its ends.
struct Region {
  int left = 0;
  int top = 0;
  int right = 0;
  int bottom = 0;

  [[nodiscard]] int width() const { return right - left; }
  [[nodiscard]] int height() const { return bottom - top; }
};

/// How a stage can share its work out. See `device::Strips`.
struct StripShape {
  int bytes = 0;
  int per_warp = 0;      ///< The strips that a warp takes at once.
  int row_multiple = 1;  ///< Of a strip's height.
  int most_rows = 0;     ///< Strips are unrolled, so this bounds the code.
};

/// Makes one tile from another. Regions here are in bytes.
class Stage {
 public:
  Stage() = default;
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  virtual ~Stage() = default;

  [[nodiscard]] virtual StripShape shape() const = 0;
  /// About how many instructions a warp issues for strips of this height, the points aside.
  [[nodiscard]] virtual double cost(int rows) const = 0;

  /// All that it loads while its strips cover this region, whether or not that affects a result.
  [[nodiscard]] virtual Region reads(const Region& covered) const = 0;
  [[nodiscard]] virtual Region writes(const Region& covered) const { return covered; }
  /// Returns the expression for the stage. `rows` is the number that are wanted of it.
  virtual std::string write(KernelWriter& kernel, const std::string& strips, int rows) const = 0;
};

// These give null for a window that they cannot do.
std::unique_ptr<Stage> separable_stage(const Linear& linear, int channels);
std::unique_ptr<Stage> dense_stage(const Linear& linear, int channels);
std::unique_ptr<Stage> rank_stage(const Rank& rank, int channels, bool input_is_mask);

std::unique_ptr<Stage> repack_stage(int channels);
std::unique_ptr<Stage> reduce_stage();

using Points = std::span<const plan::Operation>;

/// About how many instructions the points take for each word that they give.
double cost_of(Points points);
/// Returns the expression for one point that does the work of these.
std::string write_points(KernelWriter& kernel, Points points);

inline std::string reach_type(const Reach& reach) {
  return instance("Reach", reach.left, reach.top, reach.right, reach.bottom);
}

}  // namespace pixfuse::cuda
