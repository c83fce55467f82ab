// Batches whose inputs have different formats.
#include <algorithm>
#include <map>
#include <tuple>

#include "core/memory_limit.hpp"
#include "core/numbers.hpp"
#include "core/out_of_memory.hpp"
#include "cuda/driver/driver_gpu.hpp"
#include "engine/device_choice.hpp"
#include "engine/fallback.hpp"
#include "engine/memory_needed.hpp"
#include "engine/pipeline_state.hpp"
#include "engine/staging.hpp"
#include "engine/targets.hpp"
#include "engine/view_checks.hpp"

namespace pixfuse {
namespace {

std::int64_t frame_count(std::span<const ConstView> views) {
  std::int64_t frames = 0;
  for (const ConstView& view : views) frames += view.frames();
  return frames;
}

/// How many frames of this format have as many samples as all the views.
std::int64_t frames_worth(std::span<const ConstView> views, const Format& format) {
  std::int64_t bytes = 0;
  for (const ConstView& view : views) bytes += view.frames() * view.format().frame_bytes();
  return bytes / format.frame_bytes();
}

Profile profile_of_stack(std::span<const ConstView> views) {
  std::vector<Profile> profiles;
  for (const ConstView& view : views) {
    for (std::int64_t frame = 0; frame < view.frames(); ++frame)
      profiles.push_back(view.frame(frame).format().profile);
  }
  return Profile::for_frames(std::move(profiles));
}

auto key_of(const Format& format) {
  return std::tuple(format.width, format.height, format.channels, format.type, format.order,
                    format.alpha, format.planar, format.meaning);
}

}  // namespace

/// Every input is lowered and checked before any of them runs.
class Pipeline::State::Batch {
 public:
  /// There is at least one input.
  Batch(const State& state, std::span<const ConstView> inputs, const Options& options,
        bool store_measured = false)
      : state_(state), inputs_(inputs), options_(options) {
    options_.store_measured = store_measured;
    for (const ConstView& input : inputs) {
      if (input.device() != memory()) {
        fail(Category::argument, "input 0 is on ", to_string(memory()), ", but input ",
             graphs_.size(), " is on ", to_string(input.device()), "; copy() them to one device");
      }
      graphs_.push_back(lowered(input.format()));
    }
    if (options_.device == Device() && is_gpu(memory())) options_.device = memory();
    may_leave_gpu_ = options_.device == Device();
    options_.device = device_for(graph(0), frames_worth(inputs, graph(0).input()), options_);
    if (options_.max_memory != kUnlimitedMemory) set_memory_aside();
  }

  [[nodiscard]] Device memory() const { return inputs_.front().device(); }
  [[nodiscard]] const Graph& graph(std::size_t input) const { return *graphs_[input]; }

  /// `Call::outputs` for each input.
  using Outputs = std::vector<std::vector<View>>;

  /// For memory that the caller has given.
  void check_apart(const Outputs& outputs) const {
    std::vector<ConstView> read = operands_for(graph(0), options_.variables);
    read.insert(read.end(), inputs_.begin(), inputs_.end());
    std::vector<View> written;
    for (const std::vector<View>& each : outputs)
      written.insert(written.end(), each.begin(), each.end());
    pixfuse::check_apart(read, written);
  }

  void run(Outputs outputs) const {
    const std::vector<ConstView> operands = operands_for(graph(0), options_.variables);
    check_operand_frames(graph(0), operands, frame_count(inputs_));
    std::vector<Call> calls;
    std::int64_t first = 0;
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const std::int64_t frames = inputs_[i].frames();
      Call& call = calls.emplace_back(Call{inputs_[i], std::move(outputs[i])});
      for (const ConstView& operand : operands)
        call.operands.push_back(some_frames(operand, first, frames));
      check_call(graph(i), call, options_.device, options_.stream);
      first += frames;
    }
    if (!is_gpu(options_.device)) return run_on_host(calls, options_);
    const auto on_gpu = [&](Stream stream) { run_on_gpu(calls, stream); };
    if (!may_leave_gpu_ || calls.front().has_device_memory()) return on_gpu(options_.stream);
    if (try_on_gpu(options_.device, options_.stream, options_.on_note, on_gpu)) return;
    Options on_cpu = options_;
    on_cpu.device = Device::cpu();
    run_on_host(calls, on_cpu);
  }

 private:
  /// All graphs are held throughout, and on a GPU all plans too. The runs get what is left.
  void set_memory_aside() {
    // In coarse steps, since the limit is part of the key under which a plan is kept.
    set_aside(round_down(graph_bytes_, options_.max_memory / 64 + 1), options_);
    std::int64_t plans = 0;
    for (const auto& [format, graph] : by_format_) {
      const std::int64_t bytes = memory_needed(*graph, options_.device, 1, options_);
      if (is_gpu(options_.device)) check_max_memory(plans += bytes, options_.max_memory);
    }
  }

  void run_on_host(const std::vector<Call>& calls, const Options& options) const {
    for (const Call& call : calls) {
      const auto dispatch = state_.dispatch_for(call.input, options, options.store_measured);
      dispatch->runner().run_checked(call, options.stream);
    }
  }

  /// All frames share their launches, but for those that must be staged, which go in parts.
  void run_on_gpu(const std::vector<Call>& calls, Stream stream) const {
    const Device device = options_.device;
    std::map<const Graph*, std::shared_ptr<const cuda::Program>> plans;
    std::vector<const cuda::Program*> programs;
    std::vector<Call> frames;
    std::int64_t staged_bytes = 0;
    const auto flush = [&] {
      Staging staging(device, options_.threads, stream,
                      is_gpu(memory()) ? &options_.allocator : nullptr);
      std::vector<CheckedCall> jobs;
      jobs.reserve(frames.size());
      for (const Call& frame : frames) jobs.push_back(staging.bring(frame));
      cuda::run_together(programs, jobs, cuda::DriverGpu::get(device.index()));
      staging.finish();
      programs.clear();
      frames.clear();
      staged_bytes = 0;
    };
    for (std::size_t i = 0; i < calls.size(); ++i) {
      const GraphKey key = state_.key_for(inputs_[i].format(), options_, options_.store_measured);
      auto& plan = plans[&graph(i)];
      if (!plan) {
        plan = state_.programs.get(key, memory_for_kept_plans(options_.max_memory), [&] {
          return std::pair(cuda::plan(graph(i)), memory_needed(graph(i), device, 1, options_));
        });
      }
      for (std::int64_t frame = 0; frame < calls[i].input.frames(); ++frame) {
        if (staged_bytes >= kStagingBytes) flush();
        programs.push_back(plan.get());
        frames.push_back(calls[i].part(frame, 1));
        if (needs_staging(calls[i], device)) staged_bytes += calls[i].bytes_per_frame();
      }
    }
    flush();
  }

  [[nodiscard]] std::shared_ptr<const Graph> lowered(const Format& format) {
    if (!graphs_.empty() && key_of(inputs_[graphs_.size() - 1].format()) == key_of(format))
      return graphs_.back();
    std::shared_ptr<const Graph>& graph = by_format_[key_of(format)];
    if (graph) return graph;
    try {
      graph =
          std::make_shared<const Graph>(state_.lower(format, options_, options_.store_measured));
      const bool has_own_names =
          graphs_.empty() || !std::ranges::equal(graph->results(), graphs_[0]->results(), {},
                                                 &Result::values, &Result::values);
      graph_bytes_ += graph->node_bytes() + (has_own_names ? graph->name_bytes() : 0);
      check_max_memory(graph_bytes_, options_.max_memory);
      return graph;
    } catch (const Error& error) {
      throw error.reworded(concat("input ", graphs_.size(), ": ", error.what()));
    }
  }

  const State& state_;
  std::span<const ConstView> inputs_;
  Options options_;
  bool may_leave_gpu_ = false;
  std::map<decltype(key_of({})), std::shared_ptr<const Graph>> by_format_;
  std::int64_t graph_bytes_ = 0;
  std::vector<std::shared_ptr<const Graph>> graphs_;
};

std::vector<Image> Pipeline::run_batch(std::span<const ConstView> inputs,
                                       const Options& options) const {
  return within_memory([&]() -> std::vector<Image> {
    if (inputs.empty()) return {};
    const State::Batch batch(*state_, inputs, options);
    const auto format_of = [&](std::size_t i) {
      return result_format(batch.graph(i), inputs[i].format());
    };
    Format shared = format_of(0);
    bool stacks = true;
    for (std::size_t i = 1; i < inputs.size() && stacks; ++i) {
      stacks = batch.graph(i).output() == shared;
      shared = common_format(shared, format_of(i));
    }

    std::vector<Image> results;
    State::Batch::Outputs outputs;
    if (stacks) {
      shared.profile = profile_of_stack(inputs).suited_to(shared);
      results.emplace_back(shared, frame_count(inputs), batch.memory());
    }
    std::int64_t first = 0;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const std::int64_t frames = inputs[i].frames();
      const View output = stacks
                              ? some_frames(results[0].view(), first, frames)
                              : results.emplace_back(format_of(i), frames, batch.memory()).view();
      outputs.push_back(outputs_for(batch.graph(i), inputs[i], output));
      first += frames;
    }
    batch.run(std::move(outputs));
    return results;
  });
}

void Pipeline::run_batch(std::span<const ConstView> inputs, std::span<const View> outputs,
                         const Options& options) const {
  within_memory([&] {
    if (inputs.size() != outputs.size()) {
      fail(Category::argument, "there are ", inputs.size(), " inputs, but ", outputs.size(),
           " outputs; give an output for each input");
    }
    if (inputs.empty()) return;
    const State::Batch batch(*state_, inputs, options);
    State::Batch::Outputs all;
    for (std::size_t i = 0; i < inputs.size(); ++i)
      all.push_back(outputs_for(batch.graph(i), inputs[i], outputs[i]));
    batch.check_apart(all);
    batch.run(std::move(all));
  });
}

Measurements Pipeline::measure_batch(std::span<const ConstView> inputs,
                                     const Options& options) const {
  return within_memory([&]() -> Measurements {
    if (inputs.empty()) return {};
    const State::Batch batch(*state_, inputs, options);
    const Result& first = batch.graph(0).results().back();
    Measurements result;
    if (!first.is_image()) result = measurements_for(first, frame_count(inputs));
    State::Batch::Outputs outputs;
    std::span<double> left = result.values;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (batch.graph(i).results().back().values != first.values) {
        fail(Category::argument, "inputs 0 and ", i, " give different values, since they are ",
             to_string(inputs[0].format()), " and ", to_string(inputs[i].format()),
             "; make them alike first, with gray, rgb or convert");
      }
      const Target::Values own{left.first(inputs[i].frames() * result.names.size()), Device::cpu()};
      outputs.push_back(outputs_for(batch.graph(i), inputs[i], std::nullopt, own));
      left = left.subspan(own.span.size());
    }
    batch.run(std::move(outputs));
    return result;
  });
}

std::vector<Results> Pipeline::run_all_batch(std::span<const ConstView> inputs,
                                             const Options& options) const {
  return within_memory([&]() -> std::vector<Results> {
    if (inputs.empty()) return {};
    const State::Batch batch(*state_, inputs, options, options.store_measured);
    std::vector<Results> results(inputs.size());
    State::Batch::Outputs outputs;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      Targets targets;
      results[i] = results_for(batch.graph(i), inputs[i], targets);
      outputs.push_back(outputs_for(batch.graph(i), inputs[i], targets));
    }
    batch.run(std::move(outputs));
    return results;
  });
}

void Pipeline::run_all_batch(std::span<const ConstView> inputs, std::span<const Targets> targets,
                             const Options& options) const {
  within_memory([&] {
    if (inputs.size() != targets.size()) {
      fail(Category::argument, "there are ", inputs.size(), " inputs, but targets for ",
           targets.size(), "; give each input its own");
    }
    if (inputs.empty()) return;
    const State::Batch batch(*state_, inputs, options, options.store_measured);
    State::Batch::Outputs outputs;
    for (std::size_t i = 0; i < inputs.size(); ++i)
      outputs.push_back(outputs_for(batch.graph(i), inputs[i], targets[i]));
    batch.check_apart(outputs);
    batch.run(std::move(outputs));
  });
}

}  // namespace pixfuse
