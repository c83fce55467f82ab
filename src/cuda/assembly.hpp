// A pass, as the stages that carry it out.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "cuda/stages/stages.hpp"
#include "plan/partition.hpp"

namespace pixfuse::cuda {

/// A stage in its place. Its tile, if it makes one, has the same index as it does.
struct Link {
  std::unique_ptr<Stage> stage;
  std::vector<int> inputs = {};     ///< Earlier links. Sources have none, and come first.
  std::vector<NodeId> points = {};  ///< Packed ones, which its results go through.
  std::vector<NodeId> folded = {};  ///< The remaps that a read has taken over.
  bool is_read = false;
  bool is_sink = false;
  bool bypasses_tile = false;  ///< Whether it is a read that nothing but a store follows.

  /// For a window or a reduction.
  Format input = {};
  Reach reach = {};
  std::optional<Border> padding = {};
  bool patches = false;  ///< Whether its input has yet to be given that padding.

  /// A remap's input lies in another domain than its result. The sinks' domain is 0.
  const Remap* remap = nullptr;
  int domain = -1;
};

using Assembly = std::vector<Link>;

/// A planar image that is only copied passes as one tall plane.
Format as_rows(const Format& format);

/// Nothing if the stages cannot do the group as one kernel.
std::optional<Assembly> assemble(const Material& material, const plan::Group& group);

}  // namespace pixfuse::cuda
