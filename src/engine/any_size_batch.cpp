#include "engine/any_size_batch.hpp"

#include <algorithm>
#include <utility>

#include "engine/memory_needed.hpp"
#include "engine/shared_launches.hpp"
#include "engine/targets.hpp"
#include "engine/view_checks.hpp"
#include "steps/any_size.hpp"

namespace pixfuse {
namespace {

/// The size of the frame's result, if a call on it alone would be within the limits, and this way
/// is quick for it.
std::optional<scalar::Sides> fitted_size(const Fit& fit, const Format& frame, double scale,
                                         std::int64_t max_pixels) {
  if (!(scale > 0 && scale <= kMaxSide)) return std::nullopt;
  const auto [x, y, is_height_first] = fit.fitting.place({frame.width, frame.height}, scale);
  const auto is_within = [&](std::int64_t width, std::int64_t height) {
    return std::max(width, height) <= kMaxSide && width * height <= max_pixels;
  };
  // This bounds the taps of any filter, and takes no division.
  const auto has_few_taps = [&](const scalar::AxisPlacement& axis) {
    return 6 * axis.source.part.length < (cuda::device::kMostFitTaps - 2) * axis.size ||
           most_taps(fit.filter_for(axis)) <= cuda::device::kMostFitTaps;
  };
  const scalar::Sides size{x.result.part.length, y.result.part.length};
  const bool suits = x.is_allowed() && y.is_allowed() && is_within(frame.width, frame.height) &&
                     is_within(x.size, y.size) && is_within(size.width, size.height) &&
                     has_few_taps(x) && has_few_taps(y) &&
                     (is_height_first ? is_within(x.source.part.length, y.size)
                                      : is_within(x.size, y.source.part.length));
  return suits ? std::optional(size) : std::nullopt;
}

}  // namespace

auto Pipeline::State::AnySizeBatch::of(const State& state, const Batch& batch,
                                       const Options& options, bool store_measured)
    -> std::optional<AnySizeBatch> {
  if (batch.state().gpu_boxes && batch.state().listed().groups.size() > 1) return std::nullopt;
  const std::vector<std::string>& names = state.variable_names;
  check_value_count(names, options.variables, batch.size());
  AnySizeBatch planned(state, batch, options);
  if (!planned.lower_open(store_measured)) {
    if (has_unfixed_numbers(names, options.variables) ||
        !planned.lower_kinds(bindings_for(names, options.variables), store_measured)) {
      return std::nullopt;
    }
  }
  if (!planned.divide_into_parts()) return std::nullopt;
  return planned;
}

bool Pipeline::State::AnySizeBatch::lower_open(bool store_measured) {
  if (state_->open_names_of_fit.empty()) return false;
  // Nothing could check a scale against boxes on a GPU.
  OpenNumbers numbers(state_->variable_names, options_->variables, state_->open_names,
                      batch_->gpu_boxes ? state_->open_names : state_->open_names_of_fit);
  const auto suits = [&](const Kind& kind) {
    return numbers.suit(*kind.graph, kind.frames.first, kind.frames.count);
  };
  if (!numbers.can_serve() || !lower_kinds(numbers.bindings(), store_measured) ||
      !std::ranges::all_of(kinds_, suits)) {
    return false;
  }
  numbers_ = std::move(numbers);
  return true;
}

bool Pipeline::State::AnySizeBatch::lower_kinds(const steps::Bindings& bindings,
                                                bool store_measured) {
  const Options& options = *options_;
  const Batch::State& listed = batch_->listed();
  kinds_.clear();
  for (const auto& group : listed.groups) {
    const Format& example = listed.frames[group.first].format();
    Format kind = with_size(example, 1, 1);
    kind.profile = {};
    GraphKey key = key_for(kind, bindings, options, store_measured);
    const auto lower = [&] {
      auto graph = steps::lower_for_any_size(state_->chain.bound(bindings), example,
                                             options.max_pixels, options.max_memory);
      // No image between two kernels could have each frame's size.
      if (!graph || (!graph->fit()->has_one_size && cuda::explain(*graph).kernels > 1))
        return std::pair(std::shared_ptr<const Graph>(), std::int64_t{0});
      if (store_measured) graph->store_measured();
      const std::int64_t bytes = graph->memory_bytes();
      return std::pair(std::make_shared<const Graph>(std::move(*graph)), bytes);
    };
    std::shared_ptr<const Graph> graph;
    try {
      graph = state_->any_size_graphs.get(key, memory_for_kept_plans(options.max_memory), lower);
    } catch (const Error& error) {
      // Lowering for each frame gives these again, and names the frame.
      if (error.category() == Category::internal) throw;
    }
    if (!graph) return false;
    if (batch_->gpu_boxes && (graph->fit()->may_refuse || !graph->fit()->has_one_size))
      return false;
    kinds_.push_back(
        {{group.first, batch_->gpu_boxes ? batch_->size() : group.count}, std::move(key), graph});
  }
  return true;
}

std::optional<scalar::Sides> Pipeline::State::AnySizeBatch::result_size(const Fit& fit,
                                                                        std::int64_t frame) const {
  return fitted_size(fit, batch_->frames[frame].format(), numbers_.value(fit.scale, frame),
                     options_->max_pixels);
}

bool Pipeline::State::AnySizeBatch::divide_into_parts() {
  for (std::size_t kind = 0; kind < kinds_.size(); ++kind) {
    const auto& [frames, key, graph] = kinds_[kind];
    if (graph->fit()->has_one_size) {
      parts_.push_back({frames, kind, graph});
      continue;
    }
    for (std::int64_t frame = frames.first; frame < frames.first + frames.count; ++frame) {
      const std::optional<scalar::Sides> size = result_size(*graph->fit(), frame);
      if (!size) return false;
      const Format* last = frame > frames.first ? &(*parts_.back().graph)[1].format : nullptr;
      if (last == nullptr || last->width != size->width || last->height != size->height) {
        auto sized = std::make_shared<Graph>(*graph);
        sized->set_size(size->width, size->height);
        parts_.push_back({{frame, 0}, kind, std::move(sized)});
      }
      ++parts_.back().frames.count;
    }
  }
  return true;
}

auto Pipeline::State::AnySizeBatch::part_of(std::int64_t frame) const -> const Part& {
  const auto first_of = [](const Part& part) { return part.frames.first; };
  return *std::prev(std::ranges::upper_bound(parts_, frame, {}, first_of));
}

const Graph& Pipeline::State::AnySizeBatch::graph(std::int64_t frame) const {
  return *part_of(frame).graph;
}

std::vector<ResultFormat> Pipeline::State::AnySizeBatch::common_formats() const {
  if (!kinds_.front().graph->fit()->has_one_size) return {};
  std::vector<ResultFormat> common = pixfuse::result_formats(*parts_.front().graph, {});
  for (const Part& part : std::span(parts_).subspan(1)) {
    const std::vector<ResultFormat> own = pixfuse::result_formats(*part.graph, {});
    for (std::size_t i = 0; i < common.size(); ++i) {
      if (own[i].format != common[i].format || own[i].values != common[i].values) return {};
      common[i].format = common_format(common[i].format, own[i].format);
    }
  }
  return common;
}

bool Pipeline::State::AnySizeBatch::can_run() const {
  const bool stays = options_->device == Device() || options_->device == device_;
  if (!is_gpu(device_) || !stays || !batch_->listed().has_whole_samples) return false;
  const auto suits_kind = [&](const Kind& kind) {
    const auto [first, count] = kind.frames;
    for (std::int64_t frame = first; frame < first + count; ++frame) {
      if (!result_size(*kind.graph->fit(), frame)) return false;
    }
    return true;
  };
  const auto suits_all = [&] { return std::ranges::all_of(kinds_, suits_kind); };
  if (batch_->gpu_boxes) return true;
  // The first graph stands for the pipeline, its limits and the numbers that are not open.
  const std::shared_ptr<const Graph>& plan = kinds_.front().graph;
  return plan->fit()->scale.is_open() ? suits_all() : batch_->suits(plan, suits_all);
}

std::shared_ptr<const Runner> Pipeline::State::AnySizeBatch::runner_for(const Kind& kind) const {
  const std::int64_t max_memory = options_->max_memory;
  return state_->any_size_runners.get({kind.key, device_}, memory_for_kept_plans(max_memory), [&] {
    // Results of any size may be large, and so get the blocks that suit large ones.
    const std::int64_t frames = kind.graph->fit()->has_one_size ? kManyFrames : 1;
    return std::pair(std::make_shared<const Runner>(*kind.graph, device_, 0, frames, max_memory),
                     kind.graph->memory_bytes());
  });
}

void Pipeline::State::AnySizeBatch::compile() const {
  for (const Kind& kind : kinds_) (void)runner_for(kind);
}

void Pipeline::State::AnySizeBatch::run(std::span<const Outputs> outputs) const {
  const Options& options = *options_;
  const std::vector<ConstView> operands = operands_for(graph(0), options.variables);
  check_operand_frames(graph(0), operands, batch_->size());
  const OpenNumbers::Uploaded numbers = numbers_.upload(device_, options.stream);
  const cuda::device::SourcesData sources = batch_->sources(options.stream);
  std::vector<const Kind*> kinds;
  std::vector<Call> calls;
  for (const auto& [first, views] : outputs) {
    batch_->check_for_gpu(views, options.stream);
    const std::int64_t end = first + views.front().frames();
    for (std::int64_t frame = first; frame < end;) {
      const Part& part = part_of(frame);
      const std::int64_t count = std::min(end, part.frames.first + part.frames.count) - frame;
      const ConstView counter(batch_->listed().frames.front().data(), part.graph->input(),
                              {.frames = count, .device = device_});
      Call& call = calls.emplace_back(
          Call{counter, {}, {}, &options.allocator, &sources, frame, numbers.from(frame)});
      for (const View& view : views)
        call.outputs.push_back(some_frames(view, frame - first, count));
      for (const ConstView& operand : operands)
        call.operands.push_back(some_frames(operand, frame, count));
      check_call(*part.graph, call, device_, options.stream);
      kinds.push_back(&kinds_[part.kind]);
      frame += count;
    }
  }
  if (parts_.size() > kinds_.size()) return run_together(kinds, calls);
  for (std::size_t i = 0; i < calls.size(); ++i)
    runner_for(*kinds[i])->run_checked(calls[i], options.stream);
}

/// Results of different sizes share a launch too, with a record of arguments for each.
void Pipeline::State::AnySizeBatch::run_together(std::span<const Kind* const> kinds,
                                                 std::span<const Call> calls) const {
  std::vector<std::shared_ptr<const cuda::Program>> plans;
  for (const Kind& kind : kinds_) {
    plans.push_back(state_->any_size_programs.get(
        kind.key, memory_for_kept_plans(options_->max_memory),
        [&] { return std::pair(cuda::plan(*kind.graph), kind.graph->memory_bytes()); }));
  }
  std::vector<const cuda::Program*> programs;
  programs.reserve(kinds.size());
  for (const Kind* kind : kinds) programs.push_back(plans[kind - kinds_.data()].get());
  run_in_shared_launches(programs, calls, device_, *options_, options_->stream);
}

}  // namespace pixfuse
