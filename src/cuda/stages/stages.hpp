// Makes the stage for a primitive.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "cuda/stages/stage.hpp"
#include "cuda/tuning.hpp"

namespace pixfuse::cuda {

/// What a pass is assembled from. An assembly refers to the graph.
struct Material {
  const Graph& graph;
  const std::vector<bool>& masks;
  const Tuning& tuning;
};

/// A node that is to become a stage.
struct Subject : Material {
  NodeId id;
  NodeId input_id = graph[id].inputs.front();
  const Format& input = graph[input_id].format;
};

// Each primitive defines its own, and the library does not link while one is missing. Null if no
// stage can do it within a tile. A gather other than `Remap`, and what takes a planar image, read
// from device memory.
#define PIXFUSE_DECLARE(Kind) \
  std::unique_ptr<Stage> make_stage(const Kind& primitive, const Subject& subject);
PIXFUSE_FOR_EACH_PRIMITIVE(PIXFUSE_DECLARE)
PIXFUSE_DECLARE(Fit)
PIXFUSE_DECLARE(Reduce)
#undef PIXFUSE_DECLARE

// The stages that those choose among.

/// The best of those below. Null if the image is planar and none of them can do it.
std::unique_ptr<Stage> resample_stage(const Resample& resample, NodeId input, const Format& format,
                                      const Tuning& tuning);

/// These two use the tensor cores, and have large tables. The first is for modest ratios. They give
/// null for an image that they cannot do.
std::unique_ptr<Stage> staged_resample_stage(const Resample& resample, NodeId input,
                                             const Format& format);
std::unique_ptr<Stage> banded_resample_stage(const Resample& resample, NodeId input,
                                             const Format& format);

/// Works its weights out on the GPU, so it needs no tables. Null if a result has too many taps for
/// that to be quick.
std::unique_ptr<Stage> tableless_resample_stage(const Resample& resample, NodeId input,
                                                const Format& format);

// Windows. These give null for one that they cannot do.
std::unique_ptr<Stage> separable_stage(const Linear& linear, int channels);
std::unique_ptr<Stage> wide_separable_stage(const Linear& linear, int channels);
std::unique_ptr<Stage> line_stage(const Linear& linear, int channels);
/// A mask of the samples that are at least so much above the window's result.
std::unique_ptr<Stage> above_mean_stage(const Linear& linear, int channels, int least_difference);
std::unique_ptr<Stage> dense_stage(const Linear& linear, int channels);
/// Both windows and the `magnitude` of their results. They have the same reach and border.
std::unique_ptr<Stage> magnitude_stage(const Linear& a, const Linear& b, int channels);
std::unique_ptr<Stage> weighted_stage(const Linear& linear, const Format& format);
std::unique_ptr<Stage> wide_rectangle_stage(const Rank& rank, const Format& format, bool by_bits);

/// For the points of two `u8` images that have a packed form; otherwise null.
std::unique_ptr<Stage> bytewise_stage(const Graph& graph, NodeId id);
/// If this node is a mask of where `a - b` reaches a bound, for two `u8` images, that bound.
std::optional<int> least_difference(const Graph& graph, NodeId id);
/// Only applies its packed points, which read `ratio` bytes for each that they give.
std::unique_ptr<Stage> repack_stage(int ratio, int channels);

/// Declares the block that works on the remap's input, and returns where it does.
Domain write_upstream(KernelWriter& kernel, const Remap& remap, const Format& input,
                      const Domain& domain, const Region& needed, const std::string& block,
                      const std::string& upstream_block);

std::unique_ptr<Stage> store_stage(NodeId id, const Format& format);

// The points that work on packed words.
bool is_packed_point(const Graph& graph, NodeId id);
/// About how many instructions they take for each word that they give.
double cost_of_points(const Graph& graph, std::span<const NodeId> points);
/// Returns the expression for one point that does the work of these.
std::string write_points(KernelWriter& kernel, const Graph& graph, std::span<const NodeId> points);

}  // namespace pixfuse::cuda
