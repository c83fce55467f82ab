#include "cuda/untiled.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/numbers.hpp"

namespace pixfuse::cuda {
namespace {

using device::i64;

/// One launch's share of a window.
struct Sweep {
  const char* input = "u8";
  const char* fold = "Sum";
  const char* finish = "Finish::keep";
  bool gives_sums = false;
  Reach reach;
  Border border;
  Taps taps = {};
};

Reach only_across(const Reach& reach) { return {reach.left, 0, reach.right, 0}; }
Reach only_down(const Reach& reach) { return {0, reach.top, 0, reach.bottom}; }

std::vector<Sweep> sweeps_of(const Rank& rank) {
  const char* fold = rank.keep == Rank::Keep::least ? "Minimum" : "Maximum";
  return {{.fold = fold, .reach = only_across(rank.reach), .border = padding(rank)},
          {.fold = fold, .reach = only_down(rank.reach), .border = padding(rank)}};
}

std::vector<Sweep> sweeps_of(const Linear& linear) {
  const char* finish =
      linear.border.rule == BorderRule::shrink ? "Finish::divide_by_count" : "Finish::divide";
  const Border border = padding(linear);
  if (const auto* dense = std::get_if<Dense>(&linear.weights)) {
    return {{.finish = finish, .reach = linear.reach, .border = border, .taps = dense->taps}};
  }
  const auto& [row, column] = std::get<Separable>(linear.weights);
  return {{.gives_sums = true, .reach = only_across(linear.reach), .border = border, .taps = row},
          {"i64", "Sum", finish, false, only_down(linear.reach), border, column}};
}

std::vector<Sweep> sweeps_of(const plan::Pass& pass) {
  expect(pass.operations.size() == 1 && pass.addressing.map_count() == 0, "a window alone");
  const Primitive& window = pass.operations[0].primitive;
  const auto* rank = std::get_if<Rank>(&window);
  return rank != nullptr ? sweeps_of(*rank) : sweeps_of(std::get<Linear>(window));
}

std::vector<int> indices(BorderRule rule, int before, std::int64_t size, int after) {
  std::vector<int> result;
  for (std::int64_t i = -before; i < size + after; ++i) {
    result.push_back(static_cast<int>(resolve(rule, i, size).value_or(-1)));
  }
  return result;
}

std::vector<int> counts_inside(int before, std::int64_t size, int after) {
  std::vector<int> result;
  for (std::int64_t i = 0; i < size; ++i) {
    result.push_back(
        static_cast<int>(std::min(i + after + 1, size) - std::max<std::int64_t>(i - before, 0)));
  }
  return result;
}

/// `fill_weight` is what earlier sweeps have made of a fill of 1.
Launch launch_of(const plan::Pass& pass, const Sweep& sweep, std::int64_t fill_weight) {
  const Format& format = pass.input;
  const Reach& reach = sweep.reach;
  std::vector<i64> fill;
  for (const double value : sweep.border.fill)
    fill.push_back(static_cast<i64>(value) * fill_weight);

  KernelWriter kernel;
  device::UntiledData data{};
  data.columns = kernel.table(indices(sweep.border.rule, reach.left, format.width, reach.right));
  data.rows = kernel.table(indices(sweep.border.rule, reach.top, format.height, reach.bottom));
  data.taps = kernel.table(std::vector<i64>(sweep.taps.begin(), sweep.taps.end()));
  data.fill = kernel.table(fill);
  data.width = reach.width();
  data.height = reach.height();
  data.channels = format.channels;
  if (const auto* linear = std::get_if<Linear>(&pass.operations[0].primitive)) {
    const Reach& whole = linear->reach;
    data.bias = linear->bias;
    data.divisor = linear->divisor;
    if (linear->border.rule == BorderRule::shrink && !sweep.gives_sums) {
      data.column_counts = kernel.table(counts_inside(whole.left, format.width, whole.right));
      data.row_counts = kernel.table(counts_inside(whole.top, format.height, whole.bottom));
    }
  }
  const std::string type =
      instance("Untiled", sweep.input, sweep.fold, sweep.finish, sweep.gives_sums ? "i64" : "u8");
  kernel.statement(kernel.argument(type, data) + ".run(a.frames)");

  Launch launch = std::move(kernel).finish(0);
  launch.width = format.width;
  launch.height = format.height;
  launch.row_bytes = format.row_bytes() * (sweep.gives_sums ? std::int64_t{sizeof(i64)} : 1);
  launch.blocks_across = ceil_div(format.row_bytes(), device::kThreads);
  launch.blocks_down = format.height;
  return launch;
}

}  // namespace

std::vector<Launch> untiled_launches(const plan::Pass& pass) {
  std::vector<Launch> launches;
  std::int64_t fill_weight = 1;
  for (const Sweep& sweep : sweeps_of(pass)) {
    launches.push_back(launch_of(pass, sweep, fill_weight));
    if (sweep.gives_sums) {
      fill_weight = std::accumulate(sweep.taps.begin(), sweep.taps.end(), std::int64_t{0});
    }
  }
  return launches;
}

int untiled_launch_count(const plan::Pass& pass) {
  return static_cast<int>(sweeps_of(pass).size());
}

}  // namespace pixfuse::cuda
