#include "jobs/draft.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "engine/variables.hpp"
#include "steps/parser.hpp"

namespace pixfuse::jobs {
namespace {

/// These give about the same before a shrink as after it.
constexpr std::string_view kColourSteps[] = {"gray",    "rgb",    "channels", "flatten",
                                             "convert", "invert", "normalize"};
/// The decoder shrinks by averaging blocks, which aliases, so the filter is left this much to do.
constexpr std::int64_t kDraftMargin = 2;
constexpr std::size_t kMostDraftPipelines = 64;

Pipeline pipeline_of(std::span<const std::shared_ptr<const steps::Step>> steps) {
  steps::Chain chain;
  for (const auto& step : steps) chain.append(*step);
  return Pipeline::parse(chain.text());
}

}  // namespace

Drafts::Drafts(const Pipeline& pipeline, const Options& options) : options_(options) {
  const steps::Chain chain = steps::parse(pipeline.text());
  const std::span all(chain.steps());
  const auto first = std::ranges::find_if(all, [](const auto& step) {
    return std::ranges::count(kColourSteps, step->descriptor().name) == 0;
  });
  if (first == all.end() || (*first)->descriptor().name != "resize") return;
  const steps::Step resize =
      (*first)->bound(bindings_for(pipeline.variable_names(), options.variables));
  up_to_resize_ = pipeline_of({all.begin(), first + 1});
  before_ = pipeline_of({all.begin(), first});
  // With `fit=`, the original stays. It then finds nothing left to resample, and only pads or
  // crops.
  after_ = pipeline_of({resize.has("fit") ? first : first + 1, all.end()});
  filter_ = {{"filter", resize.get<std::string>("filter")},
             {"antialias", resize.get<bool>("antialias")}};
}

std::optional<Drafts::Draft> Drafts::of(const Format& whole) const {
  if (!apply()) return std::nullopt;
  // Unlike the result's format, the scale does not count what `fit=` pads or crops.
  const std::array<double, 9> matrix = up_to_resize_->transform(whole, options_);
  const std::int64_t width = std::llround(matrix[0] * static_cast<double>(whole.width));
  const std::int64_t height = std::llround(matrix[4] * static_cast<double>(whole.height));
  const Size least{kDraftMargin * width, kDraftMargin * height};
  if (least.width > (whole.width + 1) / 2 || least.height > (whole.height + 1) / 2) {
    return std::nullopt;
  }
  const std::scoped_lock lock(mutex_);
  if (!made_.contains({width, height})) {
    if (made_.size() == kMostDraftPipelines) made_.clear();
    made_.emplace(std::pair(width, height), before_.resize(width, height, filter_).then(after_));
  }
  return Draft{least, made_.at({width, height})};
}

}  // namespace pixfuse::jobs
