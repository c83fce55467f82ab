#include "pixfuse/pipeline.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "core/fail.hpp"
#include "cpu/cpu.hpp"
#include "cuda/cuda.hpp"
#include "cuda/driver/driver_gpu.hpp"
#include "engine/device_choice.hpp"
#include "engine/prepared.hpp"
#include "engine/recent.hpp"
#include "engine/view_checks.hpp"
#include "reference/reference.hpp"
#include "steps/parser.hpp"

namespace pixfuse {
namespace {

Device device_for(const Graph& graph, std::int64_t frames, const Options& options) {
  if (options.threads < 0) {
    fail(Category::argument, "threads must be 0 (all) or more, not ", options.threads);
  }
  if (options.device != Device()) return options.device;
  return device_for_host_work(graph, frames, options.threads);
}

}  // namespace

struct Pipeline::State {
  explicit State(steps::Chain chain) : chain(std::move(chain)) {}

  /// Format, device, threads, pixel limit, and the frame count where it decides the device.
  using Key = std::tuple<Format, Device, int, std::int64_t, std::int64_t>;

  steps::Chain chain;
  mutable Recent<Key, Prepared, 16> prepared;
};

Pipeline::Pipeline() : Pipeline(std::make_shared<const State>(steps::Chain())) {}

Pipeline::Pipeline(std::shared_ptr<const State> state) : state_(std::move(state)) {}

Pipeline Pipeline::parse(std::string_view text) {
  return Pipeline(std::make_shared<const State>(steps::parse(text)));
}

std::string Pipeline::text() const { return state_->chain.text(); }

Pipeline Pipeline::then(std::string_view step, const Parameters& parameters) const {
  std::vector<std::pair<std::string, std::string>> pairs;
  for (const Parameter& parameter : parameters)
    pairs.emplace_back(parameter.name_, parameter.text_);
  steps::Chain chain = state_->chain;
  chain.append(steps::make_step(step, pairs));
  return Pipeline(std::make_shared<const State>(std::move(chain)));
}

Pipeline Pipeline::then(const Pipeline& next) const {
  steps::Chain chain = state_->chain;
  chain.append(next.state_->chain);
  return Pipeline(std::make_shared<const State>(std::move(chain)));
}

bool Pipeline::measures() const { return state_->chain.measures(); }

Format Pipeline::output_format(const Format& input, const Options& options) const {
  return state_->chain.lower(input, options.max_pixels).output();
}

Prepared Pipeline::prepare(const Format& input, const Options& options) const {
  const Graph graph = state_->chain.lower(input, options.max_pixels);
  return Prepared(std::make_shared<const Prepared::State>(graph, device_for(graph, 1, options),
                                                          options.threads));
}

Prepared Pipeline::prepare_for(const ConstView& input, const Options& options) const {
  Options chosen = options;
  if (chosen.device == Device() && is_gpu(input.device())) chosen.device = input.device();
  check_device(input, chosen.device);
  const std::int64_t frames = chosen.device == Device() ? input.frames() : 0;
  const State::Key key{input.format(), chosen.device, chosen.threads, chosen.max_pixels, frames};
  return state_->prepared.get(key, [&] {
    const Graph graph = state_->chain.lower(input.format(), chosen.max_pixels);
    const Device device = device_for(graph, frames, chosen);
    return Prepared(std::make_shared<const Prepared::State>(graph, device, chosen.threads));
  });
}

Image Pipeline::run(const ConstView& input, const Options& options) const {
  const Prepared prepared = prepare_for(input, options);
  Image result(prepared.output_format(), input.frames(), input.device());
  prepared.run(input, result, {options.stream});
  return result;
}

void Pipeline::run(const ConstView& input, const View& output, const Options& options) const {
  prepare_for(input, options).run(input, output, {options.stream});
}

Measurements Pipeline::measure(const ConstView& input, const Options& options) const {
  const Prepared prepared = prepare_for(input, options);
  Measurements result{prepared.value_names(), {}};
  result.values.resize(input.frames() * result.names.size());
  if (!is_gpu(input.device()) || result.values.empty()) {
    prepared.measure(input, result.values, {options.stream});
    return result;
  }
  auto& gpu = cuda::DriverGpu::get(input.device().index());
  const auto bytes = static_cast<std::int64_t>(result.values.size() * sizeof(double));
  const Memory values = gpu.allocate_scratch(bytes, options.stream);
  prepared.measure(input, {reinterpret_cast<double*>(values.get()), result.values.size()},
                   {options.stream});
  gpu.download(result.values.data(), values.get(), bytes, options.stream);
  return result;
}

Explanation Pipeline::explain(const Format& input, const Options& options) const {
  const Graph graph = state_->chain.lower(input, options.max_pixels);
  const Device device = device_for(graph, 1, options);
  Explanation explanation = is_gpu(device)                  ? cuda::explain(graph)
                            : device == Device::reference() ? reference::explain(graph)
                                                            : cpu::explain(graph);
  explanation.device = device;
  explanation.output = graph.output();
  return explanation;
}

double Measurements::at(std::string_view name, std::int64_t frame) const {
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) fail(Category::argument, "no value is named '", name, "'");
  if (frame < 0 || frame >= std::ssize(values) / std::ssize(names)) {
    fail(Category::argument, "there are no values for frame ", frame);
  }
  return values[frame * std::ssize(names) + (found - names.begin())];
}

}  // namespace pixfuse
