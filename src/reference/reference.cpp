#include "reference/reference.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <utility>
#include <vector>

#include "core/fail.hpp"
#include "core/numbers.hpp"
#include "core/overloaded.hpp"

namespace pixfuse::reference {
namespace {

using Index = std::int64_t;

/// One frame, packed.
template <class Sample>
class Grid {
 public:
  explicit Grid(const Format& format)
      : format_(format), samples_(format.width * format.height * format.channels) {}

  /// Sets each sample to `value(x, y, channel)`.
  template <class Value>
  Grid(const Format& format, Value value) : Grid(format) {
    auto sample = samples_.begin();
    for (Index y = 0; y < format.height; ++y) {
      for (Index x = 0; x < format.width; ++x) {
        for (int c = 0; c < format.channels; ++c) *sample++ = static_cast<Sample>(value(x, y, c));
      }
    }
  }

  [[nodiscard]] const Format& format() const { return format_; }

  [[nodiscard]] Index at(Index x, Index y, int c) const {
    return samples_[(y * format_.width + x) * format_.channels + c];
  }

  /// The sample at any position, or nothing where the rule supplies none.
  [[nodiscard]] std::optional<Index> at(Index x, Index y, int c, BorderRule rule) const {
    const auto column = resolve(rule, x, format_.width);
    const auto row = resolve(rule, y, format_.height);
    if (!column || !row) return std::nullopt;
    return at(*column, *row, c);
  }

 private:
  Format format_;
  std::vector<Sample> samples_;
};

using Frame = Grid<std::uint8_t>;

Index fill_of(const Border& border, int c) {
  return border.rule == BorderRule::constant ? static_cast<Index>(border.fill[c]) : 0;
}

Index saturate(Index value) { return std::clamp<Index>(value, 0, 255); }

/// How many of the positions from `index - before` to `index + after` are in `[0, size)`.
Index count_inside(Index index, int before, int after, Index size) {
  return std::min(index + after, size - 1) - std::max<Index>(index - before, 0) + 1;
}

template <class Point>
Frame map_pixels(const Point& point, const Frame& in, const Format& format) {
  return {format, [&](Index x, Index y, int c) {
            Pixel pixel{};
            for (int i = 0; i < in.format().channels; ++i) {
              pixel[i] = static_cast<double>(in.at(x, y, i));
            }
            return evaluate(point, pixel)[c];
          }};
}

Frame filter(const Linear& linear, const Dense& dense, const Frame& in) {
  const Reach& reach = linear.reach;
  return {in.format(), [&](Index x, Index y, int c) {
            Index sum = linear.bias;
            auto tap = dense.taps.begin();
            for (int dy = -reach.top; dy <= reach.bottom; ++dy) {
              for (int dx = -reach.left; dx <= reach.right; ++dx) {
                const auto sample = in.at(x + dx, y + dy, c, linear.border.rule);
                sum += *tap++ * sample.value_or(fill_of(linear.border, c));
              }
            }
            return saturate(floor_div(sum, linear.divisor));
          }};
}

Frame filter(const Linear& linear, const Separable& separable, const Frame& in) {
  const Reach& reach = linear.reach;
  const Border& border = linear.border;
  const auto row_sum = [&](Index x, Index y, int c) {
    Index sum = 0;
    for (int i = 0; i < reach.width(); ++i) {
      const auto sample = in.at(x - reach.left + i, y, c, border.rule);
      sum += separable.row[i] * sample.value_or(fill_of(border, c));
    }
    return sum;
  };
  const Grid<Index> row_sums(in.format(), row_sum);
  return {in.format(), [&](Index x, Index y, int c) {
            Index sum = 0;
            for (int j = 0; j < reach.height(); ++j) {
              const Index row = y - reach.top + j;
              const auto known = row_sums.at(x, row, c, border.rule);
              sum += separable.column[j] * (known ? *known : row_sum(x, row, c));
            }
            if (border.rule != BorderRule::shrink) {
              return saturate(floor_div(sum + linear.bias, linear.divisor));
            }
            const Index count = count_inside(x, reach.left, reach.right, in.format().width) *
                                count_inside(y, reach.top, reach.bottom, in.format().height);
            return (sum + count / 2) / count;
          }};
}

Frame filter(const Rank& rank, const Frame& in) {
  const Reach& reach = rank.reach;
  return {in.format(), [&](Index x, Index y, int c) {
            Index kept = in.at(x, y, c);
            for (int dy = -reach.top; dy <= reach.bottom; ++dy) {
              for (int dx = -reach.left; dx <= reach.right; ++dx) {
                const auto found = in.at(x + dx, y + dy, c, rank.border.rule);
                if (!found && rank.border.rule == BorderRule::shrink) continue;
                const Index sample = found.value_or(fill_of(rank.border, c));
                kept = rank.keep == Rank::Keep::least ? std::min(kept, sample)
                                                      : std::max(kept, sample);
              }
            }
            return kept;
          }};
}

Frame move_pixels(const Remap& remap, const Frame& in, const Format& format) {
  return {format, [&](Index x, Index y, int c) {
            return in.at(remap.x.source(x), remap.y.source(y), c, remap.border.rule)
                .value_or(fill_of(remap.border, c));
          }};
}

double neighbour_differences(const Frame& in) {
  Index sum = 0;
  for (Index y = 0; y < in.format().height; ++y) {
    for (Index x = 0; x < in.format().width; ++x) {
      if (x + 1 < in.format().width) sum += std::abs(in.at(x + 1, y, 0) - in.at(x, y, 0));
      if (y + 1 < in.format().height) sum += std::abs(in.at(x, y + 1, 0) - in.at(x, y, 0));
    }
  }
  return static_cast<double>(sum);
}

Frame load(const ConstView& view) {
  return {view.format(), [&](Index x, Index y, int c) {
            return std::to_integer<int>(view.row(y)[x * view.format().channels + c]);
          }};
}

void store(const Frame& frame, const View& view) {
  const Format& format = view.format();
  for (Index y = 0; y < format.height; ++y) {
    for (Index x = 0; x < format.width; ++x) {
      for (int c = 0; c < format.channels; ++c) {
        view.row(y)[x * format.channels + c] = static_cast<std::byte>(frame.at(x, y, c));
      }
    }
  }
}

class ReferenceExecutor final : public Executor {
 public:
  explicit ReferenceExecutor(Graph graph) : graph_(std::move(graph)) {}

  void run(const Job& job) const override {
    for (Index frame = 0; frame < job.input.frames(); ++frame) run_frame(job, frame);
  }

 private:
  void run_frame(const Job& job, Index frame) const {
    Frame image = load(job.input.frame(frame));
    for (const Node& node : graph_.nodes()) {
      std::visit(Overloaded{
                     [](const Input&) {},
                     [&](const Mix& mix) { image = map_pixels(mix, image, node.format); },
                     [&](const Compare& test) { image = map_pixels(test, image, node.format); },
                     [&](const Linear& linear) {
                       std::visit([&](const auto& taps) { image = filter(linear, taps, image); },
                                  linear.weights);
                     },
                     [&](const Rank& rank) { image = filter(rank, image); },
                     [&](const Remap& remap) { image = move_pixels(remap, image, node.format); },
                     [&](const Reduce&) { job.values[frame] = neighbour_differences(image); },
                 },
                 node.primitive);
    }
    if (job.output) store(image, job.output->frame(frame));
  }

  Graph graph_;
};

}  // namespace

std::unique_ptr<Executor> prepare(const Graph& graph) {
  return std::make_unique<ReferenceExecutor>(graph);
}

Explanation explain(const Graph& graph) {
  Explanation explanation;
  for (const Node& node : graph.nodes()) {
    if (node.inputs.empty() && graph.nodes().size() > 1) continue;
    explanation.passes.push_back({"plain loops over the whole frame", {describe(node.primitive)}});
  }
  explanation.kernels = static_cast<int>(explanation.passes.size());
  return explanation;
}

}  // namespace pixfuse::reference
