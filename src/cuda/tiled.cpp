#include "cuda/tiled.hpp"

#include <utility>

#include "core/numbers.hpp"
#include "cuda/stages/read.hpp"

namespace pixfuse::cuda {
namespace {

/// Longer kernels take seconds to compile, and save little.
constexpr std::size_t kMostOperations = 24;
constexpr std::size_t kMostLinks = 10;

struct Design {
  Chain chain;
  Layout layout;
};

std::optional<Design> design(std::span<const plan::Operation> operations, int stored_channels,
                             const Tuning& tuning) {
  if (operations.size() > kMostOperations) return std::nullopt;
  std::optional<Chain> chain = make_chain(operations, stored_channels);
  if (!chain || chain->links.size() > kMostLinks) return std::nullopt;
  std::optional<Layout> layout = choose_layout(*chain, tuning);
  if (!layout) return std::nullopt;
  return Design{std::move(*chain), std::move(*layout)};
}

device::Edge edge_of(BorderRule rule) {
  switch (rule) {
    case BorderRule::mirror: return device::Edge::mirror;
    case BorderRule::symmetric: return device::Edge::symmetric;
    case BorderRule::replicate: return device::Edge::replicate;
    default:
      expect(rule == BorderRule::constant, "a border that a tile can hold");
      return device::Edge::constant;
  }
}

std::string write_patch(KernelWriter& kernel, const Link& link, const Border& border,
                        const Region& held) {
  device::PatchData data{edge_of(border.rule), 0};
  for (int c = 0; c < link.input_channels; ++c) {
    data.fill |= static_cast<device::u32>(border.fill[c]) << 8 * c;
  }
  return kernel.argument(instance("Patch", held.left, held.top, held.right, held.bottom,
                                  link.input_channels, reach_type(link.reach)),
                         data);
}

std::string strips_type(const Strips& strips) {
  const Region& covered = strips.covered;
  return instance("Strips", covered.left, covered.top, strips.bytes, strips.rows,
                  covered.width() / strips.bytes, covered.height() / strips.rows);
}

void write_body(KernelWriter& kernel, const plan::Pass& pass, const Design& design) {
  const auto& [chain, layout] = design;
  const auto tile = [](std::size_t index) { return concat("tile", index); };
  kernel.statement(concat("const Block block(a.frames, ", layout.width, ", ", layout.height, ')'));
  for (std::size_t i = 0; i < layout.tiles.size(); ++i) {
    const std::string type = instance("Tile", layout.tiles[i].origin, layout.tiles[i].pitch);
    kernel.statement(concat("const ", type, ' ', tile(i), "{}"));
  }

  const std::string source = write_read(kernel, pass, chain, layout);
  const std::string read = concat(source, ".run(block, ", write_points(kernel, chain.leading));
  if (chain.links.empty()) {
    kernel.statement(concat("if (Output::has_whole_chunks(a.frames, ", chain.channels,
                            "))\n    return ", read, ", Output::of(block, ", chain.channels, "))"));
  }
  kernel.statement(concat(read, ", ", tile(0), ')'));

  for (std::size_t i = 0; i < chain.links.size(); ++i) {
    const Link& link = chain.links[i];
    if (i > 0 && link.padding) {
      const std::string patch = write_patch(kernel, link, *link.padding, layout.tiles[i].needed);
      kernel.statement(concat(patch, ".run(block, ", tile(i), ')'));
    }
    const std::string stage = link.stage->write(kernel, strips_type(layout.strips[i]),
                                                layout.tiles[i + 1].needed.height());
    kernel.statement(concat(stage, ".run(block, ", tile(i), ", ", write_points(kernel, link.points),
                            ", ", tile(i + 1), ')'));
  }

  if (!chain.stores) return;
  const int channels = chain.output_channels();

  kernel.statement(concat(
      instance("Store", layout.width * channels / device::kChunkBytes, layout.height, channels),
      "().run(block, ", tile(chain.links.size()), ')'));
}

}  // namespace

bool worth_fusing(const plan::Pass& pass, const Tuning& tuning) {
  const std::span operations(pass.operations);
  const auto whole = design(operations, pass.input.channels, tuning);
  if (!whole) return false;
  if (whole->chain.links.size() < 2) return true;
  const auto rest = design(operations.first(operations.size() - 1), pass.input.channels, tuning);
  const auto last = design(operations.last(1), operations.back().input.channels, tuning);
  return !rest || !last || whole->layout.cost <= rest->layout.cost + last->layout.cost;
}

std::optional<Launch> tiled_launch(const plan::Pass& pass, const Tuning& tuning) {
  const auto chosen = design(pass.operations, pass.input.channels, tuning);
  if (!chosen) return std::nullopt;
  KernelWriter kernel;
  write_body(kernel, pass, *chosen);

  const Layout& layout = chosen->layout;
  Launch launch = std::move(kernel).finish(layout.shared_bytes);
  launch.width = pass.output.width;
  launch.height = pass.output.height;
  launch.row_bytes = pass.reduces() ? 0 : pass.output.row_bytes();
  launch.blocks_across = ceil_div(launch.width, layout.width);
  launch.blocks_down = ceil_div(launch.height, layout.height);
  return launch;
}

std::optional<std::string> describe_tiles(const plan::Pass& pass, const Tuning& tuning) {
  const auto chosen = design(pass.operations, pass.input.channels, tuning);
  if (!chosen) return std::nullopt;
  const Layout& layout = chosen->layout;
  return concat("one kernel, in blocks of ", layout.width, 'x', layout.height, " pixels with ",
                ceil_div(layout.shared_bytes, 1024), " KiB of shared memory");
}

}  // namespace pixfuse::cuda
