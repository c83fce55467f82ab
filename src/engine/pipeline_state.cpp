#include "engine/pipeline_state.hpp"

#include <utility>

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

std::shared_ptr<Dispatch> Pipeline::State::dispatch_for(const ConstView& input,
                                                        const Options& options,
                                                        bool store_measured) const {
  const Device named =
      options.device == Device() && is_gpu(input.device()) ? input.device() : options.device;
  check_device(input, named);
  const std::int64_t frames =
      named == Device() ? input.frames() : (input.frames() < kManyFrames ? 1 : kManyFrames);
  return dispatches.get(
      {key_for(input.format(), options, store_measured), named, options.threads, frames}, [&] {
        return std::make_shared<Dispatch>(lower(input.format(), options, store_measured), frames,
                                          Options{named, options.threads}, forgone);
      });
}

}  // namespace pixfuse
