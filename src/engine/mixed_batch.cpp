#include "engine/mixed_batch.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/memory_limit.hpp"
#include "core/numbers.hpp"
#include "core/thread_pool.hpp"
#include "engine/device_choice.hpp"
#include "engine/fallback.hpp"
#include "engine/memory_needed.hpp"
#include "engine/shared_launches.hpp"
#include "engine/view_checks.hpp"

namespace pixfuse {
namespace {

/// How many frames of this format have as many samples as all the views.
std::int64_t frames_worth(std::span<const ConstView> views, const Format& format) {
  std::int64_t bytes = 0;
  for (const ConstView& view : views) bytes += view.frames() * view.format().frame_bytes();
  return bytes / format.frame_bytes();
}

/// Adds the frames of `next` to `stack`, if they go on where its own end.
bool join_frames(View& stack, const View& next) {
  if (!is_packed(stack) || !is_packed(next) || next.format() != stack.format() ||
      next.device() != stack.device() || addresses_of(stack).end != addresses_of(next).begin) {
    return false;
  }
  stack = View(stack.data(), stack.format(),
               {.frames = stack.frames() + next.frames(), .device = stack.device()});
  return true;
}

}  // namespace

std::int64_t frame_count(std::span<const ConstView> views) {
  std::int64_t frames = 0;
  for (const ConstView& view : views) frames += view.frames();
  return frames;
}

Pipeline::State::MixedBatch::MixedBatch(const State& state, std::span<const ConstView> inputs,
                                        const Options& options, bool store_measured)
    : state_(state), inputs_(inputs), options_(options) {
  options_.store_measured = store_measured;
  for (const ConstView& input : inputs) check_same_device(inputs, input);
  options_.device = named_device(memory(), options);
  const std::vector<std::string>& names = state.variable_names;
  check_value_count(names, options_.variables, frame_count(inputs_));
  if (is_gpu(memory()) && plan_for_any_size()) return;
  if (is_gpu(options_.device) && lower_open()) return;
  options_.variables = downloaded(names, std::move(options_.variables), options_.stream);
  varies_ = varies_by_frame(names, options_.variables);
  if (varies_) take_apart();
  lower_each();
}

void Pipeline::State::MixedBatch::take_apart() {
  variables_ = std::move(options_.variables);
  options_.variables = variables_of_frame(state_.variable_names, variables_, 0);
  for (const ConstView& input : inputs_) {
    first_frames_.push_back(frames_.size());
    for (std::int64_t i = 0; i < input.frames(); ++i) frames_.push_back(input.frame(i));
  }
  inputs_ = frames_;
}

Options Pipeline::State::MixedBatch::options_of(std::size_t input, const Options& all) const {
  Options own = all;
  if (varies_)
    own.variables =
        variables_of_frame(state_.variable_names, variables_, static_cast<std::int64_t>(input));
  return own;
}

auto Pipeline::State::MixedBatch::by_frame(const Outputs& outputs) const -> Outputs {
  Outputs all;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const std::size_t end = i + 1 < outputs.size() ? first_frames_[i + 1] : frames_.size();
    const auto count = static_cast<std::int64_t>(end - first_frames_[i]);
    for (std::int64_t frame = 0; frame < count; ++frame) {
      const Graph& own = *graphs_[all.size()];
      std::vector<View>& views = all.emplace_back();
      for (std::size_t k = 0; k < outputs[i].size(); ++k) {
        const Format format = own.storage_of(own.results()[k]);
        if (const Format first = graph(i).storage_of(graph(i).results()[k]); format != first) {
          fail(Category::argument, "with their own values, frame ", all.size() - 1, " gives ",
               to_string(format), ", but frame ", first_frames_[i], " gives ", to_string(first),
               "; give them as separate inputs, in a list");
        }
        check_output(outputs[i][k], format, count);
        views.push_back(outputs[i][k].frame(frame));
      }
    }
  }
  return all;
}

bool Pipeline::State::MixedBatch::plan_for_any_size() {
  any_size_ = AnySizeBatch::of(state_, batch_.emplace(inputs_), options_, options_.store_measured);
  if (any_size_ && any_size_->should_run()) {
    std::int64_t first = 0;
    for (const ConstView& input : inputs_) {
      if (!any_size_->has_one_graph(first, input.frames())) break;
      graphs_.push_back(&any_size_->graph(std::exchange(first, first + input.frames())));
    }
    if (graphs_.size() == inputs_.size()) return true;
  }
  any_size_.reset();
  graphs_.clear();
  return false;
}

bool Pipeline::State::MixedBatch::lower_open() {
  OpenNumbers numbers = state_.open_numbers(options_);
  if (!numbers.can_serve() || options_.max_memory != kUnlimitedMemory) return false;
  std::vector<std::shared_ptr<const Graph>> graphs;
  std::int64_t first = 0;
  for (const ConstView& input : inputs_) {
    const auto& graph = graphs.emplace_back(state_.open_graph(
        key_for(input.format(), numbers.bindings(), options_, options_.store_measured)));
    if (!graph || !numbers.suit(*graph, first, input.frames())) return false;
    first += input.frames();
  }
  numbers_ = std::move(numbers);
  open_graphs_ = std::move(graphs);
  for (const auto& graph : open_graphs_) graphs_.push_back(graph.get());
  return true;
}

void Pipeline::State::MixedBatch::lower_each() {
  for (const ConstView& input : inputs_) graphs_.push_back(&lowered(input.format()));
  may_leave_gpu_ = options_.device == Device();
  options_.device = device_for(graph(0), frames_worth(inputs_, graph(0).input()), options_);
  if (options_.max_memory != kUnlimitedMemory) set_memory_aside();
}

const Graph& Pipeline::State::MixedBatch::lowered(const Format& format) {
  const Options options = options_of(graphs_.size(), options_);
  steps::Numbers values;
  for (const Variable& variable : options.variables) {
    const auto* array = std::get_if<NumberArray>(&variable.value);
    if (array == nullptr || !array->is_per_frame) continue;
    // NaN has no order. Any step refuses it, so it only has to meet no other frame's key.
    for (const double value : array->values)
      values.push_back(std::isnan(value) ? std::numeric_limits<double>::infinity() : value);
  }
  const FormatKey key{format.width, format.height, format.channels, format.type,      format.order,
                      format.alpha, format.planar, format.meaning,  std::move(values)};
  if (const auto known = by_format_.find(key); known != by_format_.end()) return known->second;
  try {
    const Graph& graph =
        by_format_
            .emplace(key, state_.lower(state_.key_for(format, options, options.store_measured)))
            .first->second;
    const bool has_own_names =
        graphs_.empty() || !std::ranges::equal(graph.results(), graphs_[0]->results(), {},
                                               &Result::values, &Result::values);
    graph_bytes_ += graph.node_bytes() + (has_own_names ? graph.name_bytes() : 0);
    check_max_memory(graph_bytes_, options_.max_memory);
    return graph;
  } catch (const Error& error) {
    throw error.reworded(concat(varies_ ? "frame " : "input ", graphs_.size(), ": ", error.what()));
  }
}

/// All graphs are held throughout, and on a GPU all plans too. The runs get what is left.
void Pipeline::State::MixedBatch::set_memory_aside() {
  // In coarse steps, since the limit is part of the key under which a plan is kept.
  set_aside(round_down(graph_bytes_, options_.max_memory / 64 + 1), options_);
  std::int64_t plans = 0;
  for (const auto& [format, graph] : by_format_) {
    const std::int64_t bytes = memory_needed(graph, options_.device, 1, options_);
    if (is_gpu(options_.device)) check_max_memory(plans += bytes, options_.max_memory);
  }
}

void Pipeline::State::MixedBatch::check_apart(const Outputs& outputs) const {
  std::vector<ConstView> read = operands_for(graph(0), options_.variables);
  read.insert(read.end(), inputs_.begin(), inputs_.end());
  std::vector<View> written;
  for (const std::vector<View>& each : outputs)
    written.insert(written.end(), each.begin(), each.end());
  pixfuse::check_apart(read, written);
}

auto Pipeline::State::MixedBatch::in_stacks(Outputs outputs) const
    -> std::vector<AnySizeBatch::Outputs> {
  std::vector<AnySizeBatch::Outputs> stacks;
  std::int64_t first = 0;
  for (std::size_t i = 0; i < inputs_.size(); first += inputs_[i++].frames()) {
    std::vector<View> joined = i > 0 ? stacks.back().views : std::vector<View>();
    bool joins = i > 0;
    for (std::size_t k = 0; k < outputs[i].size(); ++k) {
      check_output(outputs[i][k], graph(i).storage_of(graph(i).results()[k]), inputs_[i].frames());
      joins = joins && join_frames(joined[k], outputs[i][k]);
    }
    if (joins) stacks.back().views = std::move(joined);
    if (!joins) stacks.push_back({first, std::move(outputs[i])});
  }
  return stacks;
}

void Pipeline::State::MixedBatch::run(Outputs outputs) const {
  if (any_size_) return any_size_->run(in_stacks(std::move(outputs)));
  if (varies_) outputs = by_frame(outputs);
  const std::vector<ConstView> operands = operands_for(graph(0), options_.variables);
  check_operand_frames(graph(0), operands, frame_count(inputs_));
  const OpenNumbers::Uploaded numbers = numbers_.upload(options_.device, options_.stream);
  std::vector<Call> calls;
  std::int64_t first = 0;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const std::int64_t frames = inputs_[i].frames();
    Call& call = calls.emplace_back(Call{inputs_[i], std::move(outputs[i])});
    for (const ConstView& operand : operands)
      call.operands.push_back(some_frames(operand, first, frames));
    call.numbers = numbers.from(first);
    check_call(*graphs_[i], call, options_.device, options_.stream);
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

/// Each thread takes whole inputs, the largest first, and plans for them too. Threads that are
/// left over at the end help the others.
void Pipeline::State::MixedBatch::run_on_host(const std::vector<Call>& calls,
                                              const Options& options) const {
  constexpr std::size_t kFewFormats = 8;
  const bool in_turn = options.max_memory != kUnlimitedMemory ||
                       std::ssize(calls) < ThreadPool::shared().threads(options.threads);
  Options each = options;
  if (!in_turn && checked_threads(options.threads) > 0) each.threads = 1;
  std::vector<std::size_t> order(calls.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) {
    return calls[i].input.frames() * calls[i].input.format().frame_bytes();
  });
  parallel_for(std::ssize(order), in_turn ? 1 : options.threads, [&](std::int64_t turn) {
    const Call& call = calls[order[turn]];
    if (by_format_.size() <= kFewFormats) {  // more would only drive each other out of the cache
      return state_.dispatch_for(call.input, options_of(order[turn], each), each.store_measured)
          ->runner()
          .run_checked(call, each.stream);
    }
    Runner(*graphs_[order[turn]], each.device, each.threads, call.input.frames(), each.max_memory)
        .run_checked(call, each.stream);
  });
}

void Pipeline::State::MixedBatch::run_on_gpu(const std::vector<Call>& calls, Stream stream) const {
  const Device device = options_.device;
  const bool recur = !varies_ && has_few_large_sizes(inputs_);
  std::map<const Graph*, std::shared_ptr<const cuda::Program>> plans;
  std::vector<const cuda::Program*> programs;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    const Graph& graph = *graphs_[i];
    auto& plan = plans[&graph];
    if (!plan) {
      const Format& format = inputs_[i].format();
      const GraphKey key =
          open_graphs_.empty()
              ? state_.key_for(format, options_of(i, options_), options_.store_measured)
              : key_for(format, numbers_.bindings(), options_, options_.store_measured);
      plan = state_.programs.get({key, recur}, memory_for_kept_plans(options_.max_memory), [&] {
        return std::pair(cuda::plan(graph, {.mixed_sizes = true, .sizes_recur = recur}),
                         memory_needed(graph, device, 1, options_));
      });
    }
    programs.push_back(plan.get());
  }
  run_in_shared_launches(programs, calls, device, options_, stream);
}

}  // namespace pixfuse
