// A pipeline, lowered for one input format. This is all that a back end knows of it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "pixfuse/format.hpp"
#include "pixfuse/memory.hpp"
#include "primitives/point.hpp"
#include "primitives/reduce.hpp"
#include "primitives/remap.hpp"
#include "primitives/resample.hpp"
#include "primitives/window.hpp"

namespace pixfuse {

/// An image that the caller gives.
struct Input {
  int operand = -1;  ///< An index into `CheckedCall::operands`, or -1 for the pipeline's input.
};

using Primitive = std::variant<Input, Mix, Compare, Pick, Formula, Linear, RealLinear, Rank,
                               LocalThreshold, Remap, Replane, Resample, Warp, Reduce, Summary>;

/// An index into `Graph::nodes()`.
using NodeId = int;

/// Shared between graphs, since a histogram has up to a quarter of a million.
using ValueNames = std::shared_ptr<const std::vector<std::string>>;

struct Node {
  Primitive primitive;
  std::vector<NodeId> inputs;  ///< Earlier nodes: images of one size, and last any `Summary`.
  Format format;               ///< Of the image that it gives, or measures.

  template <class T>
  [[nodiscard]] const T* as() const {
    return std::get_if<T>(&primitive);
  }
  [[nodiscard]] bool is_image() const {
    return as<Reduce>() == nullptr && as<Summary>() == nullptr;
  }
};

/// Only `Replane` takes or gives a planar image. Only `Formula` and `Replane` give `f16` or `bf16`,
/// and only `Replane` takes them.
class Graph {
 public:
  /// Adding to it throws once `memory_bytes` would pass `max_memory`.
  explicit Graph(const Format& input, std::int64_t max_memory = kUnlimitedMemory);

  /// Without a format, the result has the one that its primitive and first input imply.
  NodeId add(Primitive primitive, std::vector<NodeId> inputs, std::optional<Format> format = {});
  NodeId add_operand(const std::string& name, const Format& format);

  /// The image so far.
  [[nodiscard]] NodeId result() const { return result_; }
  void set_result(NodeId image) { result_ = image; }
  /// Applies a primitive to the image so far.
  void append(Primitive primitive, std::optional<Format> format = {}) {
    result_ = add(std::move(primitive), {result_}, format);
  }

  /// Counts the names of so many values, before they are made.
  void count_names(std::int64_t count);
  /// Makes a summary's values the outcome, under these names. The result is then not stored...
  void measure(NodeId summary, ValueNames names);
  void measure(NodeId summary, std::vector<std::string> names);
  /// ... unless this is called too.
  void store_measured() { stores_ = true; }

  /// The input comes first. Some nodes may lead nowhere.
  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  [[nodiscard]] const Node& operator[](NodeId id) const { return nodes_[id]; }
  [[nodiscard]] const Format& input() const { return nodes_.front().format; }
  [[nodiscard]] const Format& output() const { return nodes_[result_].format; }
  [[nodiscard]] bool stores() const { return stores_; }
  [[nodiscard]] std::optional<NodeId> measurement() const { return measurement_; }
  /// Empty unless there is a measurement.
  [[nodiscard]] const std::vector<std::string>& value_names() const { return *value_names_; }
  /// In the order of `CheckedCall::operands`.
  [[nodiscard]] const std::vector<std::string>& operand_names() const { return operand_names_; }

  /// What the nodes take, with their weights.
  [[nodiscard]] std::int64_t node_bytes() const { return node_bytes_; }
  [[nodiscard]] std::int64_t name_bytes() const { return name_bytes_; }
  /// What a call takes for the graph, with the copies that planning and measuring make.
  [[nodiscard]] std::int64_t memory_bytes() const;

  /// For the planner, which must leave the outcome as it was.
  void rewrite(NodeId id, Primitive primitive) { nodes_[id].primitive = std::move(primitive); }
  void rewrite(NodeId id, Node node) { nodes_[id] = std::move(node); }

 private:
  void check_size() const;

  std::int64_t max_memory_;
  std::int64_t node_bytes_ = 0;
  std::int64_t name_bytes_ = 0;
  std::vector<Node> nodes_;
  NodeId result_ = 0;
  bool stores_ = true;
  std::optional<NodeId> measurement_;
  ValueNames value_names_ = std::make_shared<const std::vector<std::string>>();
  std::vector<std::string> operand_names_;
};

[[nodiscard]] bool is_point(const Primitive& primitive);

/// The pixels that a result needs around its own; all 0 for a point. Not for geometry.
[[nodiscard]] Reach reach(const Primitive& primitive);

/// What to put around an image of this type so that a window or reduction needs no edge case.
/// Nothing for the primitives that read no neighbours.
[[nodiscard]] std::optional<Border> padding(const Primitive& primitive, Type type = Type::u8);

/// One line for `explain`.
[[nodiscard]] std::string describe(const Primitive& primitive);

}  // namespace pixfuse
