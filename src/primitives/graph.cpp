#include "primitives/graph.hpp"

#include <algorithm>
#include <utility>

#include "core/fail.hpp"
#include "core/memory_limit.hpp"
#include "core/overloaded.hpp"

namespace pixfuse {
namespace {

Format implied_format(const Primitive& primitive, Format format) {
  const auto resize = [&](std::int64_t width, std::int64_t height) {
    format.width = width;
    format.height = height;
  };
  std::visit(Overloaded{
                 [&](const Mix&) {
                   format = {format.width, format.height, 1, format.type};
                 },
                 [&](const Compare&) { format.type = Type::u8; },
                 [&](const LocalThreshold&) { format.type = Type::u8; },
                 [&](const Remap& remap) { resize(remap.x.size, remap.y.size); },
                 [&](const Replane&) { format.planar = !format.planar; },
                 [&](const Resample& resample) { resize(resample.x.size, resample.y.size); },
                 [&](const Warp& warp) { resize(warp.width, warp.height); },
                 [](const auto&) {},
             },
             primitive);
  return format;
}

std::size_t weight_bytes(const Primitive& primitive) {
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
    : max_memory_(max_memory), nodes_{{Input{}, {}, input}} {}

NodeId Graph::add(Primitive primitive, std::vector<NodeId> inputs, std::optional<Format> format) {
  const Node& first = nodes_[inputs.front()];
  if (auto* summary = std::get_if<Summary>(&primitive)) {
    *summary = fitted(*summary, std::get<Reduce>(first.primitive), first.format);
  }
  const Format result = format ? *format : implied_format(primitive, first.format);
  node_bytes_ += static_cast<std::int64_t>(2 * sizeof(Node) + weight_bytes(primitive));
  check_size();
  nodes_.push_back({std::move(primitive), std::move(inputs), result});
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
  nodes_.push_back({Input{index}, {}, format});
  return static_cast<NodeId>(nodes_.size()) - 1;
}

void Graph::count_names(std::int64_t count) {
  constexpr std::int64_t kBytesPerName = 80;  // a string, its text and its value
  name_bytes_ = count * kBytesPerName;
  check_size();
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

void Graph::measure(NodeId summary, std::vector<std::string> names) {
  measure(summary, std::make_shared<const std::vector<std::string>>(std::move(names)));
}

void Graph::measure(NodeId summary, ValueNames names) {
  expect(std::get<Summary>(nodes_[summary].primitive).value_count == std::ssize(*names),
         "a name for each value");
  measurement_ = summary;
  value_names_ = std::move(names);
  stores_ = false;
}

bool is_point(const Primitive& primitive) {
  return std::holds_alternative<Mix>(primitive) || std::holds_alternative<Compare>(primitive) ||
         std::holds_alternative<Pick>(primitive) || std::holds_alternative<Formula>(primitive);
}

Reach reach(const Primitive& primitive) {
  return std::visit(Overloaded{
                        [](const Reduce& reduce) { return reach(reduce); },
                        [](const auto& other) {
                          if constexpr (requires { other.reach; }) return other.reach;
                          return Reach{};
                        },
                    },
                    primitive);
}

std::optional<Border> padding(const Primitive& primitive, Type type) {
  using Result = std::optional<Border>;
  return std::visit(
      Overloaded{
          [](const Linear& linear) -> Result { return padding(linear); },
          [](const RealLinear& linear) -> Result { return with_neutral_fill(linear.border, 0); },
          [&](const Rank& rank) -> Result { return padding(rank, type); },
          [](const LocalThreshold& threshold) -> Result { return threshold.border; },
          [](const Reduce& reduce) -> Result {
            // The pairs of `neighbour_differences` are all inside the image.
            if (reach(reduce).width() == 1 || reduce.term == Reduce::Term::neighbour_differences) {
              return std::nullopt;
            }
            return Border{BorderRule::mirror};
          },
          [](const auto&) -> Result { return std::nullopt; },
      },
      primitive);
}

}  // namespace pixfuse
