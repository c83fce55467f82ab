#include "engine/any_size_batch.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include "engine/memory_needed.hpp"
#include "engine/targets.hpp"
#include "engine/view_checks.hpp"
#include "steps/any_size.hpp"

namespace pixfuse {
namespace {

/// Whether a call on the frame alone would be within the limits, and this way is quick for it.
bool suits_fit(const Fit& fit, const Format& frame, std::int64_t max_pixels) {
  const auto [x, y, is_height_first] = fit.fitting.place({frame.width, frame.height});
  const auto is_within = [&](std::int64_t width, std::int64_t height) {
    return std::max(width, height) <= kMaxSide && width * height <= max_pixels;
  };
  // This bounds the taps of any filter, and takes no division.
  const auto has_few_taps = [&](const scalar::AxisPlacement& axis) {
    return 6 * axis.source.part.length < (cuda::device::kMostFitTaps - 2) * axis.size ||
           most_taps(fit.filter_for(axis)) <= cuda::device::kMostFitTaps;
  };
  return x.is_allowed() && y.is_allowed() && has_few_taps(x) && has_few_taps(y) &&
         is_within(frame.width, frame.height) && is_within(x.size, y.size) &&
         (is_height_first ? is_within(x.source.part.length, y.size)
                          : is_within(x.size, y.source.part.length));
}

}  // namespace

auto Pipeline::State::AnySizeBatch::of(const State& state, const Batch& batch,
                                       const Options& options, bool store_measured)
    -> std::optional<AnySizeBatch> {
  const Batch::State& listed = batch.state().listed();
  const bool has_gpu_boxes = batch.state().gpu_boxes.has_value();
  if (has_gpu_boxes && listed.groups.size() > 1) return std::nullopt;
  if (varies_by_frame(state.variable_names, options.variables)) return std::nullopt;
  AnySizeBatch planned(state, batch, options);
  for (const auto& group : listed.groups) {
    const Format& example = listed.frames[group.first].format();
    Format kind = with_size(example, 1, 1);
    kind.profile = {};
    GraphKey key = state.key_for(kind, options, store_measured);
    const auto lower = [&] {
      auto graph = steps::lower_for_any_size(
          state.chain.bound(bindings_for(state.variable_names, options.variables)), example,
          options.max_pixels, options.max_memory);
      if (!graph) return std::pair(std::shared_ptr<const Graph>(), std::int64_t{0});
      if (store_measured) graph->store_measured();
      const std::int64_t bytes = graph->memory_bytes();
      return std::pair(std::make_shared<const Graph>(std::move(*graph)), bytes);
    };
    std::shared_ptr<const Graph> graph;
    try {
      graph = state.any_size_graphs.get(key, memory_for_kept_plans(options.max_memory), lower);
    } catch (const Error& error) {
      // Lowering for each frame gives these again, and names the frame.
      if (error.category() == Category::internal) throw;
    }
    if (!graph || (has_gpu_boxes && steps::fit_of(*graph).may_refuse)) return std::nullopt;
    planned.parts_.push_back(
        {{group.first, has_gpu_boxes ? batch.size() : group.count}, std::move(key), graph});
  }
  return planned;
}

auto Pipeline::State::AnySizeBatch::part_of(std::int64_t frame) const -> const Part& {
  const auto first_of = [](const Part& part) { return part.frames.first; };
  return *std::prev(std::ranges::upper_bound(parts_, frame, {}, first_of));
}

const Graph& Pipeline::State::AnySizeBatch::graph(std::int64_t frame) const {
  return *part_of(frame).graph;
}

std::vector<ResultFormat> Pipeline::State::AnySizeBatch::common_formats() const {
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
  const auto suits_part = [&](const Part& part) {
    const Fit& fit = steps::fit_of(*part.graph);
    return std::ranges::all_of(
        std::span(batch_->frames).subspan(part.frames.first, part.frames.count),
        [&](const ConstView& frame) {
          return suits_fit(fit, frame.format(), options_->max_pixels);
        });
  };
  // The first part's graph stands for the pipeline, its numbers and its limits.
  return batch_->gpu_boxes || batch_->suits(parts_.front().graph, [&] {
    return std::ranges::all_of(parts_, suits_part);
  });
}

std::shared_ptr<const Runner> Pipeline::State::AnySizeBatch::runner_for(const Part& part) const {
  const std::int64_t max_memory = options_->max_memory;
  return state_->any_size_runners.get({part.key, device_}, memory_for_kept_plans(max_memory), [&] {
    return std::pair(
        std::make_shared<const Runner>(*part.graph, device_, 0, kManyFrames, max_memory),
        part.graph->memory_bytes());
  });
}

void Pipeline::State::AnySizeBatch::compile() const {
  for (const Part& part : parts_) (void)runner_for(part);
}

void Pipeline::State::AnySizeBatch::run(std::span<const Outputs> outputs) const {
  const Options& options = *options_;
  struct Launch {
    std::shared_ptr<const Runner> runner;
    Call call;
    cuda::device::SourcesData sources;
  };
  std::deque<Launch> launches;
  const std::vector<ConstView> operands = operands_for(graph(0), options.variables);
  check_operand_frames(graph(0), operands, batch_->size());
  for (const auto& [first, views] : outputs) {
    batch_->check_for_gpu(views, options.stream);
    const std::int64_t end = first + views.front().frames();
    for (std::int64_t frame = first; frame < end;) {
      const Part& part = part_of(frame);
      const std::int64_t count = std::min(end, part.frames.first + part.frames.count) - frame;
      const ConstView counter(batch_->listed().frames.front().data(), part.graph->input(),
                              {.frames = count, .device = device_});
      auto& [runner, call, sources] = launches.emplace_back(
          Launch{runner_for(part), {counter}, batch_->sources({frame, count}, options.stream)});
      for (const View& view : views)
        call.outputs.push_back(some_frames(view, frame - first, count));
      for (const ConstView& operand : operands)
        call.operands.push_back(some_frames(operand, frame, count));
      call.allocator = &options.allocator;
      call.sources = &sources;
      check_call(*part.graph, call, device_, options.stream);
      frame += count;
    }
  }
  for (const Launch& each : launches) each.runner->run_checked(each.call, options.stream);
}

}  // namespace pixfuse
