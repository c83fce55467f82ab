#include "primitives/graph.hpp"

#include <algorithm>
#include <utility>

#include "core/fail.hpp"
#include "core/memory_limit.hpp"
#include "core/overloaded.hpp"
#include "primitives/types.hpp"

namespace pixfuse {
namespace {

Traits any_traits(const Primitive& primitive, const Format& input) {
  return std::visit([&](const auto& each) { return traits_of(each, input); }, primitive);
}

/// What a back end needs of a format.
Format layout_of(Format format) {
  format.meaning = {};
  format.profile = {};
  return format;
}

Node input_node(int operand, const Format& format) {
  const Format layout = layout_of(format);
  return {Input{operand}, {}, layout, traits_of(Input{operand}, layout)};
}

std::size_t weight_bytes(const Primitive& primitive) {
  if (const auto* program = std::get_if<PixelProgram>(&primitive))
    return program->code.capacity() * sizeof(Instruction);
  if (const auto* real = std::get_if<RealLinear>(&primitive))
    return (real->row.capacity() + real->column.capacity()) * sizeof(float);
  const auto* linear = std::get_if<Linear>(&primitive);
  if (linear == nullptr) return 0;
  const auto taps = Overloaded{
      [](const Dense& dense) { return dense.taps.capacity(); },
      [](const Separable& both) { return both.row.capacity() + both.column.capacity(); }};
  return std::visit(taps, linear->weights) * sizeof(Taps::value_type);
}

}  // namespace

Graph::Graph(const Format& input, std::int64_t max_memory)
    : max_memory_(max_memory), nodes_{input_node(-1, input)} {
  set_meaning(input.meaning);
}

void Graph::set_result(NodeId image) {
  so_far_[kImage].node = image;
  for (Result& result : so_far_) result.image = image;
}

void Graph::set_meaning(const Meaning& meaning) {
  for (Result& result : so_far_) result.meaning = meaning;
}

NodeId Graph::add(Primitive primitive, std::vector<NodeId> inputs, std::optional<Format> format) {
  const Node& first = nodes_[inputs.front()];
  if (auto* summary = std::get_if<Summary>(&primitive)) {
    *summary = fitted(*summary, std::get<Reduce>(first.primitive), first.format);
  }
  const Traits traits = any_traits(primitive, first.format);
  const Format result = format ? layout_of(*format) : traits.result;
  node_bytes_ += static_cast<std::int64_t>(2 * sizeof(Node) + weight_bytes(primitive));
  check_size();
  nodes_.push_back({std::move(primitive), std::move(inputs), result, traits});
  return static_cast<NodeId>(nodes_.size()) - 1;
}

NodeId Graph::add_operand(const std::string& name, const Format& format) {
  const auto index =
      static_cast<int>(std::ranges::find(operand_names_, name) - operand_names_.begin());
  const auto known = std::ranges::find_if(nodes_, [&](const Node& node) {
    return node.as<Input>() != nullptr && node.as<Input>()->operand == index;
  });
  if (known != nodes_.end()) return static_cast<NodeId>(known - nodes_.begin());
  operand_names_.push_back(name);
  nodes_.push_back(input_node(index, format));
  return static_cast<NodeId>(nodes_.size()) - 1;
}

const Graph::Named* Graph::named(const std::string& name) const {
  const auto found = names_.find(name);
  return found != names_.end() ? &found->second : nullptr;
}

std::int64_t Graph::memory_bytes() const {
  // The nodes are held as lowered, as planned, and once more while a device is chosen. The names
  // are copied into the result.
  return 3 * node_bytes_ + 2 * name_bytes_;
}

void Graph::check_size() const {
  if (memory_bytes() <= max_memory_) return;
  fail(Category::limit,
       "the pipeline's weights and names alone need more memory than the limit of ",
       bytes_text(max_memory_), "; --max-memory (max_memory) raises that");
}

void Graph::measure(NodeId summary, const ValueShape& shape) {
  constexpr std::int64_t kBytesPerName = 80;  // a string, its text and its value
  expect(std::get<Summary>(nodes_[summary].primitive).value_count == shape.size(),
         "a place for each value");
  name_bytes_ += shape.size() * kBytesPerName;
  check_size();
  so_far_[kValues].node = summary;
  so_far_[kValues].values = value_layout(shape);
  stores_ = false;
}

std::optional<NodeId> Graph::measurement() const {
  return so_far_[kValues].values ? std::optional(so_far_[kValues].node) : std::nullopt;
}

const std::vector<std::string>& Graph::value_names() const {
  static const std::vector<std::string> kNone;
  return so_far_[kValues].values ? so_far_[kValues].values->names : kNone;
}

void Graph::add_output(const std::string& name) {
  for (Result& result : so_far_) result.name = name;
  Result output = so_far_[measurement() ? kValues : kImage];
  // A node is stored in one place, so a second name gets a copy. Planes and half floats cannot be
  // picked from, and are made again.
  if (std::ranges::count(outputs_, output.node, &Result::node) > 0) {
    const Node node = nodes_[output.node];
    Pick all;
    for (int c = 0; c < node.format.channels; ++c) all.from[c] = c;
    output.node = output.image = node.format.planar || is_only_stored(node.format.type)
                                     ? add(node.primitive, node.inputs, node.format)
                                     : add(all, {output.node}, node.format);
  }
  outputs_.push_back(std::move(output));
}

void Graph::go_on_after_output() {
  so_far_[kValues].values = nullptr;
  stores_ = true;
  if (const Node& last = nodes_[result()]; last.format.planar || last.as<Patches>() != nullptr)
    set_result(last.inputs.front());
}

std::span<const Result> Graph::results() const {
  if (has_several_outputs()) return outputs_;
  return std::span(so_far_).first(measurement() ? 2 : 1).subspan(stores_ ? kImage : kValues);
}

std::optional<int> Graph::result_index(NodeId id) const {
  const std::span<const Result> all = results();
  const auto found = std::ranges::find(all, id, &Result::node);
  return found != all.end() ? std::optional(static_cast<int>(found - all.begin())) : std::nullopt;
}

Format Graph::format_of(const Result& result) const {
  Format format = nodes_[result.image].format;
  format.meaning = result.meaning;
  return format;
}

Format Graph::storage_of(const Result& result) const {
  if (result.is_image()) return format_of(result);
  return {std::ssize(result.values->names) * std::int64_t{sizeof(double)}, 1};
}

std::vector<bool> Graph::from_input() const {
  std::vector<bool> depends(nodes_.size());
  for (std::size_t id = 0; id < nodes_.size(); ++id) {
    depends[id] = id == 0 || std::ranges::any_of(nodes_[id].inputs, [&](NodeId each) -> bool {
                    return depends[each];
                  });
  }
  return depends;
}

Effect Graph::effect_since(NodeId source) const {
  Effect effect = Effect::moved;
  for (NodeId id = result(); id > source && !nodes_[id].inputs.empty();
       id = nodes_[id].inputs.front())
    effect = std::max(effect, nodes_[id].traits.effect);
  return effect;
}

std::optional<Matrix> Graph::motion() const {
  Matrix matrix = kIdentity;
  const std::vector<bool> depends = from_input();
  if (!depends[result()]) return std::nullopt;
  const auto leads_to_input = [&](NodeId id) -> bool { return depends[id]; };
  for (NodeId id = result(); id > 0;
       id = *std::ranges::find_if(nodes_[id].inputs, leads_to_input)) {
    const std::optional<Matrix>& own = nodes_[id].traits.motion;
    if (!own) return std::nullopt;
    matrix = product(matrix, *own);
  }
  return matrix;
}

void Graph::set_size(std::int64_t width, std::int64_t height) {
  for (Node& node : std::span(nodes_).subspan(1))
    node.format = with_size(node.format, width, height);
}

void Graph::rewrite(NodeId id, Primitive primitive) {
  rewrite(id, std::move(primitive), nodes_[id].inputs, nodes_[id].format);
}

void Graph::rewrite(NodeId id, Primitive primitive, std::vector<NodeId> inputs,
                    const Format& format) {
  const Traits traits =
      any_traits(primitive, inputs.empty() ? format : nodes_[inputs.front()].format);
  nodes_[id] = {std::move(primitive), std::move(inputs), format, traits};
}

std::string describe(const Primitive& primitive) {
  return std::visit([](const auto& each) { return description_of(each); }, primitive);
}

}  // namespace pixfuse
