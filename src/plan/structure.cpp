#include "plan/structure.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

#include "core/numbers.hpp"

namespace pixfuse::plan {
namespace {

/// Divides the taps by the greatest factor that they share with `also`, and returns it.
std::int64_t remove_common_factor(Taps& taps, std::int64_t also) {
  std::int64_t factor = also;
  for (const std::int64_t tap : taps) factor = std::gcd(factor, tap);
  for (std::int64_t& tap : taps) tap /= factor;
  return factor;
}

/// Factors a kernel with no negative weight whose rows are all multiples of one row.
std::optional<Separable> factor(const Taps& taps, int width, int height) {
  const auto [least, greatest] = std::minmax_element(taps.begin(), taps.end());
  if (*least < 0 || *greatest == 0) return std::nullopt;

  const std::int64_t pivot_x = (greatest - taps.begin()) % width;
  Separable factors{Taps(greatest - pivot_x, greatest - pivot_x + width), Taps(height)};
  remove_common_factor(factors.row, 0);
  for (std::int64_t y = 0; y < height; ++y) {
    factors.column[y] = taps[y * width + pivot_x] / factors.row[pivot_x];
    for (std::int64_t x = 0; x < width; ++x) {
      std::int64_t product = 0;
      if (__builtin_mul_overflow(factors.row[x], factors.column[y], &product) ||
          product != taps[y * width + x]) {
        return std::nullopt;
      }
    }
  }
  return factors;
}

/// `floor((f s + b) / (f d))` equals `floor((s + floor(b / f)) / d)`.
void cancel(Taps& taps, Linear& linear) {
  const std::int64_t factor = remove_common_factor(taps, linear.divisor);
  linear.bias = floor_div(linear.bias, factor);
  linear.divisor /= factor;
}

bool has_one_consumer(const Graph& graph, NodeId id) {
  const auto uses_it = [&](const Node& node) { return std::ranges::count(node.inputs, id) > 0; };
  return id != graph.result() && !graph.result_index(id) &&
         std::ranges::count_if(graph.nodes(), uses_it) == 1;
}

/// Floats between two programs are not rounded, so the two can be one, with no image between them.
/// `image` is the first's place among the inputs of the second.
void join_programs(Graph& graph, NodeId id, int image) {
  constexpr std::size_t kMostInstructions = 128;
  const Node& node = graph[id];
  const Node& before = graph[node.inputs[image]];
  const auto* first = before.as<PixelProgram>();
  const auto* second = node.as<PixelProgram>();
  if (first == nullptr || second == nullptr || before.format.type != Type::f32 ||
      first->code.size() + second->code.size() > kMostInstructions) {
    return;
  }
  const auto is_image = [&](NodeId each) { return graph[each].is_image(); };
  std::vector<NodeId> inputs = node.inputs;
  inputs.insert(inputs.erase(inputs.begin() + image), before.inputs.begin(), before.inputs.end());
  std::ranges::stable_partition(inputs, is_image);
  const auto images = std::ranges::count_if(inputs, is_image);
  if (images > PixelProgram::kMostImages || std::ssize(inputs) > images + 1) return;
  const auto first_images = static_cast<int>(std::ranges::count_if(before.inputs, is_image));
  graph.rewrite(id, composed(*first, first_images, *second, image), inputs, Format(node.format));
}

/// Whether no other node needs the image, but for reductions in which it would be computed again.
bool is_only_for(const Graph& graph, NodeId id, const Node& user) {
  const bool is_cheap = graph[id].traits.cost <= Traits::kCheapPoint;
  const auto needs_it = [&](const Node& node) {
    return std::ranges::count(node.inputs, id) > (&node == &user ? 1 : 0) &&
           (node.is_image() || !is_cheap);
  };
  return id != graph.result() && !graph.result_index(id) &&
         std::ranges::none_of(graph.nodes(), needs_it);
}

/// Resampling treats channels alike, so they can as well be picked after it. It then reads its
/// input where that lies, and often leaves far fewer pixels to pick from.
void pick_after_resampling(Graph& graph, NodeId id) {
  const Node resample = graph[id];
  if (resample.as<Resample>() == nullptr || resample.as<Resample>()->weigh_alpha) return;
  const NodeId before = resample.inputs[0];
  const Node pick = graph[before];
  if (pick.as<Pick>() == nullptr || pick.inputs.size() > 1 || !has_one_consumer(graph, before))
    return;
  Format between = graph[pick.inputs[0]].format;
  between.width = resample.format.width;
  between.height = resample.format.height;
  if (between.frame_bytes() > pick.format.frame_bytes()) return;
  graph.rewrite(before, resample.primitive, pick.inputs, between);
  graph.rewrite(id, pick.primitive, {before}, resample.format);
}

}  // namespace

Linear simplify(Linear linear) {
  const bool may_factor = !linear.absolute;
  if (auto* dense = std::get_if<Dense>(&linear.weights)) {
    cancel(dense->taps, linear);
    auto factors = factor(dense->taps, linear.reach.width(), linear.reach.height());
    if (factors && may_factor) {
      linear.weights = std::move(*factors);
    }
  } else {
    auto& separable = std::get<Separable>(linear.weights);
    cancel(separable.row, linear);
    cancel(separable.column, linear);
  }
  return linear;
}

Graph simplify(Graph graph) {
  for (NodeId id = 0; id < std::ssize(graph.nodes()); ++id) {
    if (const auto* linear = graph[id].as<Linear>()) graph.rewrite(id, simplify(*linear));
    pick_after_resampling(graph, id);
    const std::vector<NodeId>& inputs = graph[id].inputs;
    if (inputs.size() == 1 && has_one_consumer(graph, inputs[0])) join_programs(graph, id, 0);
  }
  return graph;
}

Graph join_branches(Graph graph) {
  for (NodeId id = 0; id < std::ssize(graph.nodes()); ++id) {
    for (auto image = static_cast<int>(graph[id].inputs.size()); image-- > 0;) {
      const NodeId input = graph[id].inputs[image];
      if (graph[input].is_point() && is_only_for(graph, input, graph[id]))
        join_programs(graph, id, image);
    }
  }
  return graph;
}

}  // namespace pixfuse::plan
