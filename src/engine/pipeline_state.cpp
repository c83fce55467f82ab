#include "engine/pipeline_state.hpp"

#include <utility>

#include "engine/memory_needed.hpp"
#include "engine/view_checks.hpp"

namespace pixfuse {

Pipeline::State::State(steps::Chain steps) : chain(std::move(steps)) {
  for (const std::string& name : chain.variables()) variable_names.push_back(name);
}

Pipeline::State::GraphKey Pipeline::State::key_for(const Format& input, const Options& options,
                                                   bool store_measured) const {
  steps::Bindings bindings = bindings_for(variable_names, options.variables);
  std::vector<Meaning> meanings;
  for (const auto& [name, binding] : bindings) {
    if (const auto* format = std::get_if<Format>(&binding)) meanings.push_back(format->meaning);
  }
  return {input,
          input.meaning,
          options.max_pixels,
          options.max_memory,
          std::move(bindings),
          std::move(meanings),
          store_measured};
}

Graph Pipeline::State::lower(const Format& input, const Options& options,
                             bool store_measured) const {
  Graph graph = chain.bound(bindings_for(variable_names, options.variables))
                    .lower(input, options.max_pixels, options.max_memory);
  if (store_measured) graph.store_measured();
  return graph;
}

Pipeline::State::DispatchKey Pipeline::State::dispatch_key(const ConstView& input,
                                                           const Options& options,
                                                           bool store_measured) const {
  const Device named =
      options.device == Device() && is_gpu(input.device()) ? input.device() : options.device;
  check_device(input, named);
  const std::int64_t frames =
      named == Device() ? input.frames() : (input.frames() < kManyFrames ? 1 : kManyFrames);
  return {key_for(input.format(), options, store_measured), named, options.threads, frames};
}

bool Pipeline::State::has_dispatch_for(const ConstView& input, const Options& options,
                                       bool store_measured) const {
  return dispatches.contains(dispatch_key(input, options, store_measured));
}

std::shared_ptr<Dispatch> Pipeline::State::dispatch_for(const ConstView& input,
                                                        const Options& options,
                                                        bool store_measured) const {
  const DispatchKey key = dispatch_key(input, options, store_measured);
  const Device named = std::get<Device>(key);
  const std::int64_t frames = std::get<std::int64_t>(key);
  return dispatches.get(key, memory_for_kept_plans(options.max_memory), [&] {
    Graph graph = lower(input.format(), options, store_measured);
    std::int64_t bytes = 0;
    if (options.max_memory != kUnlimitedMemory) {
      bytes = memory_needed(graph, named == Device() ? Device::cpu() : named, frames, options);
      dispatches.shrink_to(std::max<std::int64_t>(options.max_memory - bytes, 0));
    }
    const Options fixed{
        .device = named, .threads = options.threads, .max_memory = options.max_memory};
    return std::pair(std::make_shared<Dispatch>(std::move(graph), frames, fixed, forgone), bytes);
  });
}

}  // namespace pixfuse
