#include "plan/planes.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "core/overloaded.hpp"
#include "primitives/sample_program.hpp"

namespace pixfuse::plan {
namespace {

Format plane_of(const Format& format) { return {format.width, format.height, 1, format.type}; }

bool has_one_fill(const Border& border, int channels) {
  return std::ranges::all_of(std::span(border.fill).first(channels), [&](double each) {
    return scalar::bits_of(each) == scalar::bits_of(border.fill[0]);
  });
}

std::optional<Primitive> for_one_channel(PixelProgram program) {
  const std::optional<SampleProgram> joint = per_sample(program);
  const auto is_shared = [&](const SampleInstruction& each) {
    return each.kind != Instruction::Kind::constant || joint->is_uniform(each);
  };
  if (!joint || !joint->keeps_channels_apart() || !std::ranges::all_of(joint->code, is_shared))
    return std::nullopt;
  program.code.assign(joint->code.begin(), joint->code.end());
  program.results = {static_cast<int>(program.code.size()) - 1};
  return program;
}

std::optional<Primitive> for_one_channel(const Node& node) {
  if (const auto* program = node.as<PixelProgram>()) return for_one_channel(*program);
  const auto fills_alike = [&](const Border& border) {
    return has_one_fill(border, node.format.channels);
  };
  const bool is_alike =
      std::visit(Overloaded{[&](const OneOf<Linear, RealLinear> auto& window) {
                              return !window.weigh_alpha && fills_alike(window.border);
                            },
                            [&](const OneOf<Rank, LocalThreshold, Remap> auto& each) {
                              return fills_alike(each.border);
                            },
                            [&](const Warp& warp) {
                              return !warp.weigh_alpha && !warp.open && fills_alike(warp.border);
                            },
                            [](const Resample& resample) { return !resample.weigh_alpha; },
                            [](const Compare& compare) { return compare.knows_level(); },
                            [](const auto& /*other*/) { return false; }},
                 node.primitive);
  return is_alike ? std::optional(node.primitive) : std::nullopt;
}

class PlaneByPlane final : public Executor {
 public:
  explicit PlaneByPlane(std::unique_ptr<Executor> of_one_plane)
      : of_one_plane_(std::move(of_one_plane)) {}

  void run(const CheckedCall& job) const override {
    const View& output = job.outputs.front();
    const bool at_once = has_even_planes(job.input) && has_even_planes(output);
    for (int plane = 0; plane < (at_once ? 1 : output.format().channels); ++plane) {
      const View results = planes_of(output, plane, at_once);
      of_one_plane_->run({.input = planes_of(job.input, plane, at_once),
                          .outputs = {&results, 1},
                          .threads = job.threads,
                          .stream = job.stream,
                          .allocator = job.allocator});
    }
  }

 private:
  /// Whether a frame's first plane follows the last of the one before as its others do.
  static bool has_even_planes(const ConstView& view) {
    return view.frames() == 1 || view.frame_pitch() == view.format().rows() * view.pitch();
  }

  /// All from that one on, or else that one of each frame.
  template <class AnyView>
  static AnyView planes_of(const AnyView& view, int plane, bool all) {
    const Format& format = view.format();
    const Placement placement{view.pitch(), view.frames() * (all ? format.channels : 1),
                              all ? format.height * view.pitch() : view.frame_pitch(),
                              view.device()};
    return {view.row(plane * format.height), plane_of(format), placement};
  }

  std::unique_ptr<Executor> of_one_plane_;
};

}  // namespace

std::optional<Graph> for_one_plane(const Graph& graph) {
  const Result& result = graph.results().front();
  const Node& last = graph[result.node];
  if (!graph.input().planar || !graph.operand_names().empty() || graph.results().size() > 1 ||
      !result.is_image() || last.as<Replane>() == nullptr || !last.format.planar) {
    return std::nullopt;
  }
  Graph plane(plane_of(graph.input()));
  std::map<NodeId, NodeId> in_plane{{0, 0}};
  for (NodeId id = 1; id <= result.node; ++id) {
    const Node& node = graph[id];
    if (node.format.channels != graph.input().channels || node.inputs.empty()) return std::nullopt;
    std::vector<NodeId> inputs = node.inputs;
    for (NodeId& input : inputs) input = in_plane.at(input);
    if (node.as<Replane>() != nullptr) {
      in_plane[id] = inputs.front();
    } else if (std::optional<Primitive> primitive = for_one_channel(node)) {
      in_plane[id] = plane.add(std::move(*primitive), std::move(inputs), plane_of(node.format));
    } else {
      return std::nullopt;
    }
  }
  plane.set_result(in_plane[result.node]);
  return plane;
}

std::unique_ptr<Executor> plane_by_plane(std::unique_ptr<Executor> of_one_plane) {
  return std::make_unique<PlaneByPlane>(std::move(of_one_plane));
}

}  // namespace pixfuse::plan
