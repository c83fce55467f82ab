#include "engine/single_input.hpp"

#include <utility>

#include "engine/view_checks.hpp"

namespace pixfuse {
namespace {

/// A plan for one size takes up to milliseconds to make, and then has the faster kernel. So a few
/// sizes that take turns each get one, as does any that comes twice in a row.
constexpr int kMostChangesOfSize = 8;

}  // namespace

Pipeline::State::SingleInput::SingleInput(const State& state, const ConstView& input,
                                          const Options& options, bool store_measured)
    : input_(input), options_(options) {
  const auto would_plan_in_vain = [&] {
    const std::int64_t size = input.format().width << 32 | input.format().height;
    if (!is_gpu(input.device()) || input.frames() > 1 || state.last_size.exchange(size) == size ||
        state.has_dispatch_for(input, options, store_measured)) {
      return false;
    }
    if (state.changes_of_size < kMostChangesOfSize) {
      ++state.changes_of_size;
      return false;
    }
    const Batch alone({&input, 1});
    const auto planned = AnySizeBatch::of(state, alone, options, store_measured);
    return planned && planned->can_run();
  };
  if (varies_by_frame(state.variable_names, options.variables) || would_plan_in_vain()) {
    batch_ = std::make_unique<MixedBatch>(state, std::span(&input, 1), options, store_measured);
  } else {
    dispatch_ = state.dispatch_for(input, options, store_measured);
  }
}

void Pipeline::State::SingleInput::run(std::vector<View> outputs) const {
  if (dispatch_) return dispatch_->run({input_, std::move(outputs)}, options_);
  MixedBatch::Outputs all{std::move(outputs)};
  batch_->check_apart(all);
  batch_->run(std::move(all));
}

}  // namespace pixfuse
