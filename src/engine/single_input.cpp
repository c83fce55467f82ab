#include "engine/single_input.hpp"

#include <array>
#include <utility>

#include "engine/view_checks.hpp"

namespace pixfuse {
namespace {

/// A plan for one size and its numbers takes up to milliseconds to make, and then has the faster
/// kernel. So a few that take turns each get one, as does any that comes twice in a row.
constexpr int kMostChanges = 8;

}  // namespace

Pipeline::State::SingleInput::SingleInput(const State& state, const ConstView& input,
                                          const Options& options, bool store_measured)
    : state_(state), input_(input), options_(options), store_measured_(store_measured) {
  const bool has_no_one_plan = has_unfixed_numbers(state.variable_names, options.variables);
  if (has_no_one_plan) check_value_count(state.variable_names, options.variables, input.frames());
  if (is_gpu(named_device(input.device(), options))) {
    const std::int64_t size = input.format().width << 32 | input.format().height;
    const std::int64_t last_size = state.last_size.exchange(size);
    const bool has_new_size = last_size != size && last_size != 0;
    if (has_no_one_plan || would_plan_in_vain(has_new_size)) {
      const bool may_open_size = state.open_names_of_fit != state.open_names;
      const bool is_planned =
          has_new_size ? (input.frames() == 1 && plan_for_any_size()) || plan_for_any_numbers()
                       : plan_for_any_numbers() || (may_open_size && plan_for_any_size());
      if (is_planned) return;
    }
  }
  if (has_no_one_plan) {
    batch_ = std::make_unique<MixedBatch>(state, std::span(&input, 1), options, store_measured);
  } else {
    dispatch_ = state.dispatch_for(input, options, store_measured);
  }
}

bool Pipeline::State::SingleInput::would_plan_in_vain(bool has_new_size) const {
  const std::size_t numbers = hash_of_numbers(options_.variables);
  const bool has_new_numbers = state_.last_numbers.exchange(numbers) != numbers;
  if (!has_new_size && !has_new_numbers) return false;
  if (state_.has_dispatch_for(input_, options_, store_measured_)) return false;
  if (state_.changes >= kMostChanges) return true;
  ++state_.changes;
  return false;
}

bool Pipeline::State::SingleInput::plan_for_any_numbers() {
  numbers_ = state_.open_numbers(options_);
  if (!numbers_.can_serve()) return false;
  const GraphKey key = key_for(input_.format(), numbers_.bindings(), options_, store_measured_);
  const std::shared_ptr<const Graph> graph = state_.open_graph(key);
  if (!graph || !numbers_.suit(*graph, 0, input_.frames())) return false;
  for_any_numbers_ = state_.open_runner(key, *graph, named_device(input_.device(), options_));
  return true;
}

bool Pipeline::State::SingleInput::plan_for_any_size() {
  if (!is_gpu(input_.device())) return false;
  for_any_size_ =
      AnySizeBatch::of(state_, alone_.emplace(std::span(&input_, 1)), options_, store_measured_);
  if (for_any_size_ &&
      !(for_any_size_->can_run() && for_any_size_->has_one_graph(0, input_.frames())))
    for_any_size_.reset();
  return for_any_size_.has_value();
}

const Graph& Pipeline::State::SingleInput::graph() const {
  if (dispatch_) return dispatch_->runner().graph();
  if (for_any_numbers_) return for_any_numbers_->graph();
  return for_any_size_ ? for_any_size_->graph(0) : batch_->graph(0);
}

void Pipeline::State::SingleInput::run(std::vector<View> outputs) const {
  if (dispatch_) return dispatch_->run({input_, std::move(outputs)}, options_);
  if (for_any_size_)
    return for_any_size_->run(std::array{AnySizeBatch::Outputs{0, std::move(outputs)}});
  if (for_any_numbers_) {
    const OpenNumbers::Uploaded numbers =
        numbers_.upload(for_any_numbers_->device(), options_.stream);
    return for_any_numbers_->run({.input = input_,
                                  .outputs = std::move(outputs),
                                  .allocator = &options_.allocator,
                                  .numbers = numbers.from(0)},
                                 options_.variables, options_.stream);
  }
  MixedBatch::Outputs all{std::move(outputs)};
  batch_->check_apart(all);
  batch_->run(std::move(all));
}

}  // namespace pixfuse
