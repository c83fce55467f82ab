// Makes the stage for a primitive.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "cuda/stages/stage.hpp"

namespace pixfuse::cuda {

// Sources. They read a node that is in device memory.
std::unique_ptr<Stage> resample_stage(const Resample& resample, NodeId input, const Format& format);
/// Faster, but with much larger tables. Null for an image that it cannot do.
std::unique_ptr<Stage> banded_resample_stage(const Resample& resample, NodeId input,
                                             const Format& format);
std::unique_ptr<Stage> warp_stage(const Warp& warp, NodeId input, const Format& format);
std::unique_ptr<Stage> read_planes_stage(NodeId input, const Format& format);

// Windows. These give null for one that they cannot do.
std::unique_ptr<Stage> separable_stage(const Linear& linear, int channels);
std::unique_ptr<Stage> wide_separable_stage(const Linear& linear, int channels);
/// A mask of the samples that are at least so much above the window's result.
std::unique_ptr<Stage> above_mean_stage(const Linear& linear, int channels, int least_difference);
std::unique_ptr<Stage> dense_stage(const Linear& linear, int channels);
/// Both windows and the `magnitude` of their results. They have the same reach and border.
std::unique_ptr<Stage> magnitude_stage(const Linear& a, const Linear& b, int channels);
std::unique_ptr<Stage> weighted_stage(const Linear& linear, const Format& format);
std::unique_ptr<Stage> weighted_stage(const RealLinear& linear, const Format& format);
std::unique_ptr<Stage> rank_stage(const Rank& rank, const Format& format, bool input_is_mask);
std::unique_ptr<Stage> local_threshold_stage(const LocalThreshold& threshold, const Format& format);

/// For any point.
std::unique_ptr<Stage> pointwise_stage(const Graph& graph, NodeId id);
/// For the points of two `u8` images that have a packed form; otherwise null.
std::unique_ptr<Stage> bytewise_stage(const Graph& graph, NodeId id);
/// If this node is a mask of where `a - b` reaches a bound, for two `u8` images, that bound.
std::optional<int> least_difference(const Graph& graph, NodeId id);
/// Only applies its packed points, which read `ratio` bytes for each that they give.
std::unique_ptr<Stage> repack_stage(int ratio, int channels);

/// Null if a block's part of the result may come from a larger part of the input, or if its rows
/// are very long.
std::unique_ptr<Stage> move_stage(const Remap& remap, const Format& format);
/// Declares the block that works on the remap's input, and returns where it does.
Domain write_upstream(KernelWriter& kernel, const Remap& remap, const Format& input,
                      const Domain& domain, const Region& needed, const std::string& block,
                      const std::string& upstream_block);

// Sinks.
std::unique_ptr<Stage> store_stage(NodeId id, const Format& format);
std::unique_ptr<Stage> store_planes_stage(NodeId id, const Format& format);
std::unique_ptr<Stage> reduce_stage(const Reduce& reduce, NodeId id, const Format& format);

// The points that work on packed words.
bool is_packed_point(const Graph& graph, NodeId id);
/// About how many instructions they take for each word that they give.
double cost_of_points(const Graph& graph, std::span<const NodeId> points);
/// Returns the expression for one point that does the work of these.
std::string write_points(KernelWriter& kernel, const Graph& graph, std::span<const NodeId> points);

}  // namespace pixfuse::cuda
