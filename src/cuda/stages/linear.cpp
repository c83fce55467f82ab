// Chooses among the stages for a linear window of integers.
#include <utility>

#include "cuda/stages/stages.hpp"

namespace pixfuse::cuda {
namespace {

/// Of two stages that do the same. Either may be missing.
std::unique_ptr<Stage> cheaper(std::unique_ptr<Stage> a, std::unique_ptr<Stage> b,
                               int pixel_bytes) {
  const Region usual{0, 0, 384 / pixel_bytes, 64};
  return a && (!b || a->plan(usual, 0).cost <= b->plan(usual, 0).cost) ? std::move(a)
                                                                       : std::move(b);
}

}  // namespace

std::unique_ptr<Stage> make_stage(const Linear& linear, const Subject& subject) {
  const int channels = subject.input.channels;
  std::unique_ptr<Stage> stage;
  if (subject.input.type == Type::u8 && !linear.weigh_alpha) {
    stage = separable_stage(linear, channels);
    if (!stage || !linear.weights_change)
      stage = cheaper(std::move(stage), dense_stage(linear, channels), channels);
  } else if (subject.input.type == Type::u8) {
    stage = wide_separable_stage(linear, channels);
  } else if (!linear.weigh_alpha) {
    stage = wide_separable_stage(linear, channels);
    if (!stage) stage = line_stage(linear, channels);
  }
  return stage ? std::move(stage) : weighted_stage(linear, subject.input);
}

}  // namespace pixfuse::cuda
