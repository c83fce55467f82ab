// The host's half of the stages in cuda/kernels: what each can do, what it costs, and its data.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "cuda/launch.hpp"
#include "primitives/graph.hpp"

namespace pixfuse::cuda {

/// A rectangle around a block's origin. `right` and `bottom` are just past its ends.
struct Region {
  int left = 0;
  int top = 0;
  int right = 0;
  int bottom = 0;

  [[nodiscard]] int width() const { return right - left; }
  [[nodiscard]] int height() const { return bottom - top; }

  /// From pixels to bytes. The result starts on a multiple of `alignment`, and is a multiple of
  /// `step` wide.
  [[nodiscard]] Region in_bytes(int pixel_bytes, int alignment = 1, int step = 1) const;
  [[nodiscard]] Region grown(const Reach& reach) const;
  [[nodiscard]] Region joined(const Region& other) const;
};

/// What a stage does for one size of block. Regions are in bytes.
struct Work {
  Region covered;  ///< By its strips: see `device::Strips`.
  int strip_bytes = 1;
  int strip_rows = 1;
  int strips_per_warp = 1;
  /// All that it loads from each input, whether or not that affects a result.
  std::array<Region, PixelProgram::kMostImages> reads = {};
  int scratch_bytes = 0;
  int registers = 0;            ///< Of a thread, roughly, if they may be more than 64.
  bool caps_registers = false;  ///< Whether the compiler would take more than that, to little gain.
  double cost = 0;              ///< About how many instructions each warp issues.
  double waits = 0;             ///< How many more times than once a thread waits for device memory.
  bool only_copies = false;     ///< Whether a source of aligned rows needs no register.
};

/// An image within a pass, and where each block's part of it starts.
struct Domain {
  std::int64_t width = 0;
  std::int64_t height = 0;
  std::vector<int> lefts;  ///< For each column of blocks.
  std::vector<int> tops;
  /// The rows of blocks that need nothing of the image, since they show only a fill.
  std::set<int> idle_rows = {};
};

/// Where a stage stands in its kernel. The strings are expressions.
struct Site {
  KernelWriter& kernel;
  const Work& work;
  Region needed;  ///< Of its result, in pixels.
  const Domain& domain;
  const Domain& input_domain;
  std::string block;
  std::vector<std::string> inputs;
  std::string points;
  std::string scratch;
  std::string output;
  int bytes_ahead = 0;  ///< See `Tuning`.

  [[nodiscard]] std::string strips() const;
};

/// A source makes a tile, a sink takes one, and the others make one from one or more.
class Stage {
 public:
  Stage() = default;
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  virtual ~Stage() = default;

  /// `needed` is in pixels, and `points_cost` is for each word of the result.
  [[nodiscard]] virtual Work plan(const Region& needed, double points_cost) const = 0;
  virtual void write(const Site& site) const = 0;

  /// Whether its results pass through the points of kernels/points.hpp.
  [[nodiscard]] virtual bool takes_points() const { return false; }
  /// What it adds to the kernel's arguments, beyond a small record.
  [[nodiscard]] virtual int argument_bytes() const { return 0; }
};

struct StripShape {
  int pixel_bytes = 1;
  int bytes = device::kWordBytes;
  int alignment = device::kWordBytes;
  int per_warp = device::kLanes;  ///< The strips that a warp takes at once.
  int row_multiple = 1;           ///< Of a strip's height.
  int most_rows = 32;             ///< Most strips are unrolled, so this bounds the code.
};

/// The strips that keep a block busy for the shortest time. `cost(rows)` is as in `StripStage`.
Work cut_into_strips(const StripShape& shape, const Region& needed, double points_cost,
                     const std::function<double(int)>& cost);

/// A stage whose work is no more than those.
class StripStage : public Stage {
 public:
  explicit StripStage(const StripShape& shape) : shape_(shape) {}

  [[nodiscard]] Work plan(const Region& needed, double points_cost) const final;

 protected:
  /// About how many instructions a warp issues for strips of this height, the points aside.
  [[nodiscard]] virtual double cost(int rows) const = 0;
  /// Fills in the reads, and any scratch memory.
  virtual void complete(Work& work) const = 0;

  [[nodiscard]] int pixel_bytes() const { return shape_.pixel_bytes; }

 private:
  StripShape shape_;
};

/// The chunks that a thread moves when its block reads or stores this region.
int turns_over(const Region& bytes);

std::string reach_type(const Reach& reach);
std::string pixel_type(const Format& format);
/// For comparing the samples of a word: see kernels/rank.hpp.
std::string lanes_type(Type type, bool is_mask);
device::Edge edge_of(BorderRule rule);
/// The samples of a pixel, as they lie in memory.
std::vector<device::u8> bytes_of(const Pixel& pixel, const Format& format);

}  // namespace pixfuse::cuda
