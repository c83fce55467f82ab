// A pipeline, lowered for one input format. This is all that a back end knows of it.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "pixfuse/format.hpp"
#include "pixfuse/memory.hpp"
#include "primitives/fit.hpp"
#include "primitives/list.hpp"
#include "primitives/reduce.hpp"
#include "primitives/value_layout.hpp"

namespace pixfuse {

/// An image that the caller gives.
struct Input {
  int operand = -1;  ///< An index into `CheckedCall::operands`, or -1 for the pipeline's input.
};

inline Traits traits_of(const Input& /*given*/, const Format& input) {
  return Traits::storage(input);
}
inline std::string description_of(const Input& /*given*/) { return "input"; }

#define PIXFUSE_LISTED(Kind) Kind,
using Primitive =
    std::variant<Input, PIXFUSE_FOR_EACH_PRIMITIVE(PIXFUSE_LISTED) Fit, Reduce, Summary>;
#undef PIXFUSE_LISTED

/// An index into `Graph::nodes()`.
using NodeId = int;

struct Node {
  Primitive primitive;
  /// Earlier nodes: the image that it works on, any operands of that size, and last any numbers.
  std::vector<NodeId> inputs;
  Format format;  ///< Of the image that it gives, or measures. It has no meaning.
  Traits traits;

  template <class T>
  [[nodiscard]] const T* as() const {
    return std::get_if<T>(&primitive);
  }
  [[nodiscard]] bool is_image() const { return traits.access != Access::whole_frame; }
  [[nodiscard]] bool is_point() const { return traits.access == Access::point; }
  [[nodiscard]] bool is_gather() const { return traits.access == Access::gather; }
};

/// What a call gives: an image, or the values of a `Summary`.
struct Result {
  std::string name = {};  ///< Empty in a pipeline with no `output`.
  NodeId node = 0;        ///< No two results have the same.
  NodeId image = 0;       ///< The one that is stored or measured.
  Meaning meaning = {};   ///< Of that image.
  std::shared_ptr<const ValueLayout> values = nullptr;

  [[nodiscard]] bool is_image() const { return values == nullptr; }
};

/// Only `Replane` takes or gives a planar image. Only `PixelProgram` makes `f16` or `bf16`, and
/// only `Replane` and `Patches` take them.
class Graph {
 public:
  /// Adding to it throws once `memory_bytes` would pass `max_memory`.
  explicit Graph(const Format& input, std::int64_t max_memory = kUnlimitedMemory);

  /// Without a format, the result has the one that its primitive and first input imply.
  NodeId add(Primitive primitive, std::vector<NodeId> inputs, std::optional<Format> format = {});
  NodeId add_operand(const std::string& name, const Format& format);

  /// The image so far.
  [[nodiscard]] NodeId result() const { return so_far_[kImage].node; }
  void set_result(NodeId image);
  /// Applies a primitive to the image so far.
  void append(Primitive primitive, std::optional<Format> format = {}) {
    set_result(add(std::move(primitive), {result()}, format));
  }

  /// Says what the samples of the image so far mean. Only steps read that.
  void set_meaning(const Meaning& meaning);

  /// An image that steps can come back to.
  struct Named {
    NodeId node;
    Meaning meaning;
  };
  using Names = std::map<std::string, Named>;

  void name_result(const std::string& name) { names_[name] = {result(), so_far_[kImage].meaning}; }
  /// Null if no image has that name.
  [[nodiscard]] const Named* named(const std::string& name) const;
  [[nodiscard]] const Names& names() const { return names_; }
  void set_names(Names names) { names_ = std::move(names); }

  /// Records that steps were lowered for this meaning of an operand, and would differ for another.
  void rely_on_meaning(const std::string& operand, const Meaning& meaning) {
    operand_meanings_[operand] = meaning;
  }
  [[nodiscard]] const std::map<std::string, Meaning>& operand_meanings() const {
    return operand_meanings_;
  }

  /// Records that a step added nothing, which for another size it might.
  void rely_on_size() { relies_on_size_ = true; }
  [[nodiscard]] bool relies_on_size() const { return relies_on_size_; }

  /// For open numbers. A call whose values on the host fail one is planned with them instead.
  void require(Condition condition) { conditions_.push_back(std::move(condition)); }
  [[nodiscard]] const std::vector<Condition>& conditions() const { return conditions_; }

  /// Makes a summary's values the outcome. The image so far is then not stored...
  void measure(NodeId summary, const ValueShape& shape);
  /// ... unless this is called too. It does nothing among several outputs.
  void store_measured() { stores_ = true; }

  /// Makes the measurement, or else the image so far, a result with this name.
  void add_output(const std::string& name);
  /// Lets steps follow an output. They go on from the image that was measured, or laid in planes.
  void go_on_after_output();

  /// In the order of `CheckedCall::outputs`.
  [[nodiscard]] std::span<const Result> results() const;
  /// The index of the result that this node is, if it is one.
  [[nodiscard]] std::optional<int> result_index(NodeId id) const;
  [[nodiscard]] bool has_several_outputs() const { return outputs_.size() > 1; }
  /// Of the image that it stores or measures, with its meaning. A graph holds no profile.
  [[nodiscard]] Format format_of(const Result& result) const;
  /// What one frame of it is in memory. Values are a row of bytes.
  [[nodiscard]] Format storage_of(const Result& result) const;

  /// The input comes first. Some nodes may lead nowhere.
  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  [[nodiscard]] const Node& operator[](NodeId id) const { return nodes_[id]; }
  [[nodiscard]] const Format& input() const { return nodes_.front().format; }
  /// Null unless the graph is for frames of any size.
  [[nodiscard]] const Fit* fit() const { return nodes_.size() > 1 ? nodes_[1].as<Fit>() : nullptr; }
  /// Of the image so far.
  [[nodiscard]] Format output() const { return format_of(so_far_[kImage]); }
  /// Whether the last step gives an image to store.
  [[nodiscard]] bool stores() const { return stores_; }
  /// The summary, if the last step is a measurement.
  [[nodiscard]] std::optional<NodeId> measurement() const;
  /// Of that measurement. Empty if there is none.
  [[nodiscard]] const std::vector<std::string>& value_names() const;
  /// In the order of `CheckedCall::operands`.
  [[nodiscard]] const std::vector<std::string>& operand_names() const { return operand_names_; }

  /// False for what is made of operands alone.
  [[nodiscard]] bool depends_on_input(NodeId id) const { return from_input()[id]; }
  /// Of all that lies between that node and the image so far.
  [[nodiscard]] Effect effect_since(NodeId source) const;
  /// From a place in the input to its place in the image so far. Empty if it cannot be worked out.
  [[nodiscard]] std::optional<Matrix> motion() const;

  /// What the nodes take, with their weights.
  [[nodiscard]] std::int64_t node_bytes() const { return node_bytes_; }
  [[nodiscard]] std::int64_t name_bytes() const { return name_bytes_; }
  /// What a call takes for the graph, with the copies that planning and measuring make.
  [[nodiscard]] std::int64_t memory_bytes() const;

  /// Gives each node after the input this size. They are a `Fit`, and others that keep its size.
  void set_size(std::int64_t width, std::int64_t height);

  /// For the planner, which must leave the outcome as it was.
  void rewrite(NodeId id, Primitive primitive);
  void rewrite(NodeId id, Primitive primitive, std::vector<NodeId> inputs, const Format& format);

 private:
  static constexpr int kImage = 0;
  static constexpr int kValues = 1;

  void check_size() const;
  /// `depends_on_input`, for each node.
  [[nodiscard]] std::vector<bool> from_input() const;

  std::int64_t max_memory_;
  std::int64_t node_bytes_ = 0;
  std::int64_t name_bytes_ = 0;
  std::vector<Node> nodes_;
  std::array<Result, 2> so_far_;  ///< The image, and any measurement of it.
  bool stores_ = true;
  bool relies_on_size_ = false;
  std::vector<Result> outputs_;
  std::vector<std::string> operand_names_;
  std::map<std::string, Meaning> operand_meanings_;
  Names names_;
  std::vector<Condition> conditions_;
};

/// One line for `explain`.
[[nodiscard]] std::string describe(const Primitive& primitive);

}  // namespace pixfuse
