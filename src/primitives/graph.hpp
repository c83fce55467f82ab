// A pipeline, lowered for one input format. This is all that a back end knows of it.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "pixfuse/format.hpp"
#include "primitives/point.hpp"
#include "primitives/reduce.hpp"
#include "primitives/remap.hpp"
#include "primitives/window.hpp"

namespace pixfuse {

/// An image that the caller gives.
struct Input {};

using Primitive = std::variant<Input, Mix, Compare, Linear, Rank, Remap, Reduce>;

/// An index into `Graph::nodes()`.
using NodeId = int;

struct Node {
  Primitive primitive;
  std::vector<NodeId> inputs;  ///< Earlier nodes.
  Format format;               ///< Of the image that it gives, or measures.
};

class Graph {
 public:
  explicit Graph(const Format& input);

  /// Applies a primitive to the result so far.
  void append(Primitive primitive);
  /// Ends the graph in a measurement, whose value has this name.
  void measure(const Reduce& reduce, std::string name);

  /// The input comes first, and the result last.
  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  [[nodiscard]] const Format& input() const { return nodes_.front().format; }
  [[nodiscard]] const Format& output() const { return nodes_.back().format; }
  /// Empty unless the graph ends in a measurement.
  [[nodiscard]] const std::vector<std::string>& value_names() const { return value_names_; }

 private:
  std::vector<Node> nodes_;
  std::vector<std::string> value_names_;
};

[[nodiscard]] bool is_point(const Primitive& primitive);

/// The pixels that a result needs around its own; all 0 for a point. Not for a remap.
[[nodiscard]] Reach reach(const Primitive& primitive);

/// What a window needs around its input. Nothing for the primitives that are not windows.
[[nodiscard]] std::optional<Border> padding(const Primitive& primitive);

/// One line for `explain`.
[[nodiscard]] std::string describe(const Primitive& primitive);

}  // namespace pixfuse
