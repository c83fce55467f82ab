#include "reference/reference.hpp"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "core/overloaded.hpp"
#include "primitives/types.hpp"
#include "reference/frame.hpp"

namespace pixfuse::reference {
namespace {

/// The 16-bit floats are only moved, so they pass as `u16`.
Type held_as(Type type) { return sample_bytes(type) == 2 ? Type::u16 : type; }

template <class AnyView>
auto* address(const AnyView& view, Index x, Index y, int c) {
  const Format& format = view.format();
  const int bytes = sample_bytes(format.type);
  return format.planar ? view.row(c * format.height + y) + x * bytes
                       : view.row(y) + (x * format.channels + c) * bytes;
}

Frame load(const ConstView& view) {
  return with_sample(held_as(view.format().type), [&]<class T>(T sample) -> Frame {
    return {view.format(), [&](Index x, Index y, int c) {
              std::memcpy(&sample, address(view, x, y, c), sizeof(T));
              return sample;
            }};
  });
}

void store(const Frame& frame, const View& view) {
  const Format& format = view.format();
  with_sample(held_as(format.type), [&]<class T>(T) {
    for (Index y = 0; y < format.height; ++y) {
      for (Index x = 0; x < format.width; ++x) {
        for (int c = 0; c < format.channels; ++c) {
          const auto sample = static_cast<T>(frame.at(x, y, c));
          std::memcpy(address(view, x, y, c), &sample, sizeof(T));
        }
      }
    }
  });
}

/// A node's result is one of these.
struct Computed {
  Frame image;
  std::vector<scalar::Total> totals;
  std::vector<double> values;
};

class ReferenceExecutor final : public Executor {
 public:
  explicit ReferenceExecutor(Graph graph)
      : graph_(std::move(graph)), last_use_(graph_.nodes().size()) {
    for (NodeId id = 0; id < std::ssize(last_use_); ++id) {
      for (const NodeId input : graph_[id].inputs) last_use_[input] = id;
    }
  }

  void run(const CheckedCall& job) const override {
    for (Index frame = 0; frame < job.input.frames(); ++frame) run_frame(job, frame);
  }

 private:
  void run_frame(const CheckedCall& job, Index frame) const {
    std::vector<Computed> results(graph_.nodes().size());
    for (NodeId id = 0; id < std::ssize(results); ++id) {
      compute_node(graph_[id], job, frame, results, results[id]);
      if (const std::optional<int> index = graph_.result_index(id)) {
        const View output = job.outputs[*index].frame(frame);
        if (graph_[id].is_image()) {
          store(results[id].image, output);
        } else {
          std::memcpy(output.data(), results[id].values.data(), output.format().row_bytes());
        }
      }
      for (const NodeId input : graph_[id].inputs) {
        if (last_use_[input] == id) results[input] = {};
      }
    }
  }

  void compute_node(const Node& node, const CheckedCall& job, Index frame,
                    const std::vector<Computed>& results, Computed& result) const {
    const auto input = [&](std::size_t i) -> const Computed& { return results[node.inputs[i]]; };
    const std::size_t last = node.inputs.size() - 1;
    std::visit(
        Overloaded{
            [&](const Input& given) {
              const ConstView& view = given.operand < 0 ? job.input : job.operands[given.operand];
              result.image = load(view.frame(std::min(frame, view.frames() - 1)));
            },
            [](const Fit&) { fail(Category::internal, "only a GPU fits frames of any size"); },
            [&](const Reduce& reduce) {
              result.totals = totals_of(reduce, input(0).image, input(last).totals.data());
            },
            [&](const Summary& summary) {
              result.values.resize(summary.value_count);
              summarise(summary, input(0).totals.data(), input(last).totals.data(),
                        result.values.data());
            },
            [&](const auto& primitive) {
              std::vector<const Frame*> images;
              for (const NodeId id : node.inputs) {
                if (graph_[id].is_image()) images.push_back(&results[id].image);
              }
              const std::vector<double>& given = input(last).values;
              result.image =
                  compute(primitive, {*images[0], images.size() > 1 ? images[1] : nullptr,
                                      given.empty() ? nullptr : given.data(), node.format, images});
            },
        },
        node.primitive);
  }

  Graph graph_;
  std::vector<NodeId> last_use_;
};

}  // namespace

std::unique_ptr<Executor> prepare(const Graph& graph) {
  return std::make_unique<ReferenceExecutor>(graph);
}

Explanation explain(const Graph& graph) {
  Explanation explanation;
  for (const Node& node : graph.nodes()) {
    if (node.inputs.empty() && graph.nodes().size() > 1) continue;
    if (node.as<Summary>() != nullptr) {
      explanation.passes.back().operations.push_back(describe(node.primitive));
    } else {
      explanation.passes.push_back(
          {"plain loops over the whole frame", {describe(node.primitive)}});
    }
  }
  explanation.kernels = static_cast<int>(explanation.passes.size());
  return explanation;
}

}  // namespace pixfuse::reference
