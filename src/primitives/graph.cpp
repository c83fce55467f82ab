#include "primitives/graph.hpp"

#include <utility>

#include "core/fail.hpp"
#include "core/overloaded.hpp"

namespace pixfuse {
namespace {

Format result_format(const Primitive& primitive, Format format) {
  if (std::holds_alternative<Mix>(primitive)) {
    format.channels = 1;
  } else if (std::holds_alternative<Compare>(primitive)) {
    format.type = Type::u8;
  } else if (const auto* remap = std::get_if<Remap>(&primitive)) {
    format.width = remap->x.size;
    format.height = remap->y.size;
  }
  return format;
}

std::string describe_window(const Reach& reach, const Border& border) {
  return concat(reach.width(), 'x', reach.height(), ", border ", to_string(border.rule));
}

}  // namespace

Graph::Graph(const Format& input) : nodes_{{Input{}, {}, input}} {}

void Graph::append(Primitive primitive) {
  expect(value_names_.empty(), "nothing after a measurement");
  const Format format = result_format(primitive, output());
  const NodeId last = static_cast<NodeId>(nodes_.size()) - 1;
  nodes_.push_back({std::move(primitive), {last}, format});
}

void Graph::measure(const Reduce& reduce, std::string name) {
  expect(output().channels == 1, "one channel to reduce");
  append(reduce);
  value_names_.push_back(std::move(name));
}

bool is_point(const Primitive& primitive) {
  return std::holds_alternative<Mix>(primitive) || std::holds_alternative<Compare>(primitive);
}

Reach reach(const Primitive& primitive) {
  if (const auto* linear = std::get_if<Linear>(&primitive)) return linear->reach;
  if (const auto* rank = std::get_if<Rank>(&primitive)) return rank->reach;
  if (std::holds_alternative<Reduce>(primitive)) return {.right = 1, .bottom = 1};
  return {};
}

std::optional<Border> padding(const Primitive& primitive) {
  if (const auto* linear = std::get_if<Linear>(&primitive)) return padding(*linear);
  if (const auto* rank = std::get_if<Rank>(&primitive)) return padding(*rank);
  return std::nullopt;
}

std::string describe(const Primitive& primitive) {
  return std::visit(
      Overloaded{
          [](const Input&) { return concat("input"); },
          [](const Mix&) { return concat("point: mix the channels into one"); },
          [](const Compare& compare) {
            return concat("point: mask of samples ", compare.invert ? "< " : ">= ", compare.level);
          },
          [](const Linear& linear) {
            const bool dense = std::holds_alternative<Dense>(linear.weights);
            return concat("linear window: ", dense ? "dense " : "separable ",
                          describe_window(linear.reach, linear.border));
          },
          [](const Rank& rank) {
            return concat("rank window: ", rank.keep == Rank::Keep::least ? "least" : "greatest",
                          " of ", describe_window(rank.reach, rank.border));
          },
          [](const Remap& remap) {
            return concat("remap: whole pixels to ", remap.x.size, 'x', remap.y.size);
          },
          [](const Reduce&) { return concat("reduce: sum of differences between neighbours"); },
      },
      primitive);
}

}  // namespace pixfuse
