#include "engine/pipeline_state.hpp"

#include <utility>

#include "engine/memory_needed.hpp"
#include "engine/view_checks.hpp"
#include "steps/open_numbers.hpp"

namespace pixfuse {

Device named_device(Device memory, const Options& options) {
  return options.device == Device() && is_gpu(memory) ? memory : options.device;
}

Pipeline::State::State(steps::Chain steps)
    : chain(std::move(steps)),
      open_names(names_to_open(chain, steps::Open::anywhere)),
      open_names_of_fit(names_to_open(chain, steps::Open::in_fit)) {
  for (const std::string& name : chain.variables()) variable_names.push_back(name);
}

Pipeline::State::GraphKey Pipeline::State::key_for(const Format& input, const Options& options,
                                                   bool store_measured) const {
  return key_for(input, bindings_for(variable_names, options.variables), options, store_measured);
}

Pipeline::State::GraphKey Pipeline::State::key_for(const Format& input, steps::Bindings bindings,
                                                   const Options& options, bool store_measured) {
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
  if (!has_unfixed_numbers(variable_names, options.variables))
    return lower(key_for(input, options, store_measured));
  const bool is_for_gpu = options.device == Device()
                              ? gpu_of_numbers(variable_names, options.variables).has_value()
                              : is_gpu(options.device);
  if (const OpenNumbers numbers = open_numbers(options); is_for_gpu && numbers.can_serve()) {
    const auto graph = open_graph(key_for(input, numbers.bindings(), options, store_measured));
    if (graph && numbers.suit(*graph, 0, 1)) return *graph;
  }
  return lower(key_for(input, known_bindings(variable_names, options), options, store_measured));
}

Graph Pipeline::State::lower(const GraphKey& key) const {
  const auto& [input, meaning, max_pixels, max_memory, bindings, meanings, store_measured] = key;
  Graph graph = chain.bound(bindings).lower(input, max_pixels, max_memory);
  if (store_measured) graph.store_measured();
  return graph;
}

Options Pipeline::State::on_gpu_of_numbers(Options options) const {
  if (options.device == Device())
    options.device = gpu_of_numbers(variable_names, options.variables).value_or(Device());
  return options;
}

std::shared_ptr<const Graph> Pipeline::State::open_graph(const GraphKey& key) const {
  const auto& [input, meaning, max_pixels, max_memory, bindings, meanings, store_measured] = key;
  // What becomes of these depends on whether a move turns out to be by whole pixels.
  if (meaning.no_data || meaning.integers != Integers::none) return nullptr;
  return open_graphs.get(key, memory_for_kept_plans(max_memory), [&] {
    try {
      auto graph = std::make_shared<const Graph>(lower(key));
      const std::int64_t bytes = graph->memory_bytes();
      return std::pair(std::move(graph), bytes);
    } catch (const Error& error) {
      // Lowering with the values gives the others again, or else succeeds.
      if (error.category() != Category::pipeline) throw;
      return std::pair(std::shared_ptr<const Graph>(), std::int64_t{0});
    }
  });
}

std::shared_ptr<const Runner> Pipeline::State::open_runner(const GraphKey& key, const Graph& graph,
                                                           Device gpu) const {
  const std::int64_t max_memory = std::get<3>(key);
  return open_runners.get({key, gpu}, memory_for_kept_plans(max_memory), [&] {
    return std::pair(std::make_shared<const Runner>(graph, gpu, 0, kManyFrames, max_memory),
                     graph.memory_bytes());
  });
}

Pipeline::State::DispatchKey Pipeline::State::dispatch_key(const ConstView& input,
                                                           const Options& options,
                                                           bool store_measured) const {
  const Device named = named_device(input.device(), options);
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
