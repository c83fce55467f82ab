#include "engine/pipeline_state.hpp"

#include <utility>

#include "engine/device_choice.hpp"
#include "engine/view_checks.hpp"

namespace pixfuse {

Pipeline::State::State(steps::Chain steps) : chain(std::move(steps)) {
  for (const std::string& name : chain.variables()) variable_names.push_back(name);
}

Pipeline::State::GraphKey Pipeline::State::key_for(const Format& input, const Options& options,
                                                   bool store_measured) const {
  return {input, options.max_pixels, bindings_for(variable_names, options.variables),
          store_measured};
}

Graph Pipeline::State::lower(const Format& input, const Options& options,
                             bool store_measured) const {
  Graph graph =
      chain.bound(bindings_for(variable_names, options.variables)).lower(input, options.max_pixels);
  if (store_measured) graph.store_measured();
  return graph;
}

std::shared_ptr<const Runner> Pipeline::State::runner_for(const ConstView& input,
                                                          const Options& options,
                                                          bool store_measured) const {
  const Device named =
      options.device == Device() && is_gpu(input.device()) ? input.device() : options.device;
  check_device(input, named);
  const std::int64_t frames = named == Device() ? input.frames() : 0;
  return runners.get(
      {key_for(input.format(), options, store_measured), named, options.threads, frames}, [&] {
        Graph graph = lower(input.format(), options, store_measured);
        const Device device = device_for(graph, frames, {named, options.threads});
        return std::make_shared<const Runner>(std::move(graph), device, options.threads);
      });
}

}  // namespace pixfuse
