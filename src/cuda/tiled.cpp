#include "cuda/tiled.hpp"

#include <algorithm>
#include <utility>

#include "core/numbers.hpp"
#include "cuda/empty_boxes.hpp"
#include "cuda/stages/stages.hpp"

namespace pixfuse::cuda {
namespace {

/// The most pixels that a stage may make for each of the result.
constexpr double kMostOverlap = 4;

std::string tile_name(std::size_t index) { return concat("tile", index); }
std::string block_name(int domain) { return concat("block", domain); }

std::vector<int> multiples(int step, std::int64_t count) {
  std::vector<int> result(count);
  for (int i = 0; i < count; ++i) result[i] = i * step;
  return result;
}

}  // namespace

TiledPass::TiledPass(const Graph& graph, const Format& result, Assembly links, Layout layout,
                     int bytes_ahead)
    : graph_(&graph),
      result_(result),
      links_(std::move(links)),
      layout_(std::move(layout)),
      bytes_ahead_(bytes_ahead) {}

std::optional<TiledPass> TiledPass::design(const Graph& graph, const std::vector<bool>& masks,
                                           const plan::Group& group, const Tuning& tuning) {
  std::optional<Assembly> links = assemble({graph, masks, tuning}, group);
  if (!links) return std::nullopt;
  const Format result = group.nodes.empty() ? as_rows(graph[group.reads[0]].format)
                                            : graph[group.nodes.back()].format;
  std::optional<Layout> layout = choose_layout(graph, *links, result, tuning);
  if (!layout) return std::nullopt;
  return TiledPass(graph, result, std::move(*links), std::move(*layout),
                   tuning.mixed_sizes ? 0 : tuning.bytes_ahead);
}

bool TiledPass::is_wasteful() const {
  const auto is_window = [](const Link& link) { return link.padding.has_value(); };
  const bool several_windows = std::ranges::count_if(links_, is_window) > 1;
  for (std::size_t i = 0; i < links_.size(); ++i) {
    const Region& needed = layout_.links[i].needed;
    // One window needs its halo read however the passes are cut.
    if (needed.width() * needed.height() > kMostOverlap * layout_.width * layout_.height &&
        (several_windows || !links_[i].is_read)) {
      return true;
    }
  }
  return false;
}

Explanation::Pass TiledPass::describe(const plan::Group& group) const {
  std::vector<std::string> lines = plan::describe(*graph_, group);
  const auto first_node = lines.end() - std::ssize(group.nodes) - std::ssize(group.stores);
  for (const Link& link : links_) {
    for (const NodeId id : link.folded) {
      first_node[std::ranges::find(group.nodes, id) - group.nodes.begin()] +=
          ", folded into the read";
    }
  }
  return {concat("one kernel, in blocks of ", layout_.width, 'x', layout_.height, " pixels with ",
                 ceil_div(layout_.shared_bytes, 1024), " KiB of shared memory"),
          std::move(lines)};
}

Launch TiledPass::launch(Buffers& buffers, bool clears_empty_boxes) const {
  const Extent extent{result_.width, result_.height, ceil_div(result_.width, layout_.width),
                      ceil_div(result_.height, layout_.height)};
  KernelWriter kernel(buffers);
  const std::vector<Domain> domains = write_blocks(kernel, extent);
  if (clears_empty_boxes) write_clearing(kernel, *graph_, block_name(0));

  for (std::size_t i = 0; i < links_.size(); ++i) {
    const Link& link = links_[i];
    const Placed& placed = layout_.links[i];
    if (link.patches) write_patch(kernel, link);
    if (!link.is_sink) {
      kernel.statement(
          concat("const ", instance("Tile", placed.origin, placed.pitch), ' ', tile_name(i), "{}"));
    }
    std::vector<std::string> inputs;
    for (const int input : link.inputs) inputs.push_back(tile_name(input));
    const int input_domain = link.inputs.empty() ? link.domain : links_[link.inputs[0]].domain;
    link.stage->write({kernel, placed.work, placed.needed, domains[link.domain],
                       domains[input_domain], block_name(link.domain), inputs,
                       write_points(kernel, *graph_, link.points),
                       instance("Scratch", placed.scratch) + "()", tile_name(i), bytes_ahead_});
  }
  const Work& hungriest = std::ranges::max_element(layout_.links, {}, [](const Placed& each) {
                            return each.work.registers;
                          })->work;
  if (hungriest.caps_registers)
    kernel.leave_room_for(kRegistersOfMultiprocessor / device::kThreads / hungriest.registers);
  Launch launch = std::move(kernel).finish(extent, layout_.shared_bytes);
  if (const Fit* fit = graph_->fit(); fit != nullptr && !fit->has_one_size)
    launch.block_for_any_size = {layout_.width, layout_.height};
  return launch;
}

std::vector<Domain> TiledPass::write_blocks(KernelWriter& kernel, const Extent& extent) const {
  kernel.statement(concat("const Block block0 = Block::of(a.frames, ", layout_.width, ", ",
                          layout_.height, ')'));
  std::vector<Domain> domains{{extent.width, extent.height,
                               multiples(layout_.width, extent.blocks_across),
                               multiples(layout_.height, extent.blocks_down)}};
  for (std::size_t i = links_.size(); i-- > 0;) {
    const Link& link = links_[i];
    if (link.remap == nullptr) continue;
    domains.push_back(write_upstream(kernel, *link.remap, link.input, domains[link.domain],
                                     layout_.links[i].needed, block_name(link.domain),
                                     block_name(links_[link.inputs[0]].domain)));
  }
  return domains;
}

void TiledPass::write_patch(KernelWriter& kernel, const Link& link) const {
  const Region& held = layout_.links[link.inputs[0]].needed;
  device::PatchData data{edge_of(link.padding->rule), {}};
  std::ranges::copy(bytes_of(link.padding->fill, link.input), data.fill);
  kernel.include("patch.hpp");
  const std::string type = instance("Patch", held.left, held.top, held.right, held.bottom,
                                    pixel_type(link.input), reach_type(link.reach));
  kernel.run(kernel.argument(type, data), block_name(link.domain), tile_name(link.inputs[0]));
}

}  // namespace pixfuse::cuda
