// The calls of `Pipeline` that take inputs of different formats.
#include <array>
#include <utility>

#include "core/out_of_memory.hpp"
#include "engine/mixed_batch.hpp"
#include "engine/targets.hpp"
#include "engine/view_checks.hpp"

namespace pixfuse {
namespace {

Profile profile_of_stack(std::span<const ConstView> views) {
  std::vector<Profile> profiles;
  for (const ConstView& view : views) {
    for (std::int64_t frame = 0; frame < view.frames(); ++frame)
      profiles.push_back(view.frame(frame).format().profile);
  }
  return Profile::for_frames(std::move(profiles));
}

}  // namespace

std::vector<Image> Pipeline::run_batch(std::span<const ConstView> inputs,
                                       const Options& options) const {
  return within_memory([&]() -> std::vector<Image> {
    if (inputs.empty()) return {};
    const State::MixedBatch batch(*state_, inputs, options);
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
    State::MixedBatch::Outputs outputs;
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
    const State::MixedBatch batch(*state_, inputs, options);
    State::MixedBatch::Outputs all;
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
    const State::MixedBatch batch(*state_, inputs, options);
    const Result& first = batch.graph(0).results().back();
    Measurements result;
    if (!first.is_image()) result = measurements_for(first, frame_count(inputs));
    State::MixedBatch::Outputs outputs;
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
    const State::MixedBatch batch(*state_, inputs, options, options.store_measured);
    std::vector<Results> results(inputs.size());
    State::MixedBatch::Outputs outputs;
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
    const State::MixedBatch batch(*state_, inputs, options, options.store_measured);
    State::MixedBatch::Outputs outputs;
    for (std::size_t i = 0; i < inputs.size(); ++i)
      outputs.push_back(outputs_for(batch.graph(i), inputs[i], targets[i]));
    batch.check_apart(outputs);
    batch.run(std::move(outputs));
  });
}

std::vector<Image> Pipeline::run_batch(const Batch& inputs, const Options& options) const {
  return within_memory([&] {
    const auto planned = State::AnySizeBatch::of(*state_, inputs, options, false);
    const std::vector<ResultFormat> formats =
        planned && planned->should_run() ? planned->common_formats() : std::vector<ResultFormat>();
    if (formats.size() != 1) return run_batch(inputs.views(options.stream), options);
    Format format = formats.front().format;
    const Batch::State& listed = inputs.state().listed();
    const Profile profile = profile_of_stack(listed.frames);
    // Only the GPU knows which frame each of its boxes is of.
    if (&listed == &inputs.state() || profile.frames().empty())
      format.profile = profile.suited_to(format);
    std::vector<Image> results;
    run_batch(inputs, results.emplace_back(format, inputs.size(), inputs.device()).view(), options);
    return results;
  });
}

void Pipeline::run_batch(const Batch& inputs, const View& stack, const Options& options) const {
  within_memory([&] {
    state_->run_stacked(inputs, options, false, [&](const Graph& graph, const ConstView& frames) {
      return outputs_for(graph, frames, stack);
    });
  });
}

void Pipeline::run_all_batch(const Batch& inputs, const Targets& stacks,
                             const Options& options) const {
  within_memory([&] {
    state_->run_stacked(inputs, options, options.store_measured,
                        [&](const Graph& graph, const ConstView& frames) {
                          return outputs_for(graph, frames, stacks);
                        });
  });
}

std::vector<ResultFormat> Pipeline::stacked_formats(const Batch& inputs,
                                                    const Options& options) const {
  return within_memory([&] {
    const auto planned = State::AnySizeBatch::of(*state_, inputs, options, options.store_measured);
    return planned ? planned->common_formats() : std::vector<ResultFormat>();
  });
}

Prepared Pipeline::prepare_batch(const Batch& example, const Options& options) const {
  return within_memory([&] {
    Options own = options;
    if (own.device == Device() && is_gpu(example.device())) own.device = example.device();
    const auto planned = State::AnySizeBatch::of(*state_, example, own, own.store_measured);
    if (planned && planned->can_run()) planned->compile();
    return prepare(example.state().listed().frames.front().format(), own);
  });
}

void Pipeline::State::run_stacked(const Batch& inputs, const Options& options, bool store_measured,
                                  const StacksFor& stacks_for) const {
  const auto checked_stacks = [&](const Graph& graph) {
    const ConstView& first = inputs.state().listed().frames.front();
    std::vector<View> stacks = stacks_for(
        graph, {first.data(), {1, 1}, {.frames = inputs.size(), .device = first.device()}});
    for (const View& stack : stacks) check_output(stack, stack.format(), inputs.size());
    return stacks;
  };
  if (const auto planned = AnySizeBatch::of(*this, inputs, options, store_measured);
      planned && planned->should_run()) {
    return planned->run(std::array{AnySizeBatch::Outputs{0, checked_stacks(planned->graph(0))}});
  }
  const std::vector<ConstView> frames = inputs.views(options.stream);
  const MixedBatch batch(*this, frames, options, store_measured);
  const std::vector<View> stacks = checked_stacks(batch.graph(0));
  MixedBatch::Outputs outputs(frames.size());
  for (std::int64_t i = 0; i < inputs.size(); ++i) {
    for (const View& stack : stacks) outputs[i].push_back(stack.frame(i));
  }
  batch.check_apart(outputs);
  batch.run(std::move(outputs));
}

}  // namespace pixfuse
