#include "jobs/draft.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <string>

#include "engine/pipeline_chain.hpp"
#include "engine/variables.hpp"

namespace pixfuse::jobs {
namespace {

/// These give about the same before a shrink as after it.
constexpr std::string_view kColourSteps[] = {"gray",    "rgb",    "channels", "flatten",
                                             "convert", "invert", "normalize"};
/// The decoder shrinks by averaging blocks, which aliases, so the filter is left this much to do.
constexpr std::int64_t kDraftMargin = 2;
constexpr std::size_t kMostDraftPipelines = 64;

/// The indices of the steps that resize an image of the input's size. None if any other step, or a
/// result, would show that size.
std::vector<std::size_t> first_resizes(const steps::Chain& chain) {
  std::vector<std::size_t> found;
  bool is_whole = true;
  std::set<std::string> whole_images;
  for (std::size_t index = 0; index < chain.steps().size(); ++index) {
    const steps::Step& step = *chain.steps()[index];
    const bool takes_whole = std::ranges::any_of(
        step.variables(), [&](const std::string& name) { return whole_images.contains(name); });
    if (const std::string* name = step.given_name()) {
      whole_images.erase(*name);
      if (is_whole) whole_images.insert(*name);
    } else if (step.leaves_image()) {
      is_whole = takes_whole;
    } else if (is_whole && step.descriptor().name == "resize") {
      found.push_back(index);
      is_whole = false;
    } else if (takes_whole ||
               (is_whole && std::ranges::count(kColourSteps, step.descriptor().name) == 0)) {
      return {};
    }
  }
  return is_whole ? std::vector<std::size_t>() : found;
}

/// The step at that index, after those that it needs.
Pipeline leading_to(const steps::Chain& chain, std::size_t index) {
  steps::Chain start;
  for (std::size_t i = 0; i <= index; ++i) {
    const steps::Role role = chain.steps()[i]->descriptor().role;
    if (role == steps::Role::filter || role == steps::Role::naming) start.append(chain.steps()[i]);
  }
  return pipeline_of(std::move(start)).output("last").only({"last"});
}

}  // namespace

Drafts::Drafts(const Pipeline& pipeline, const Options& options)
    : pipeline_(pipeline), options_(options) {
  const steps::Chain& chain = chain_of(pipeline);
  for (const std::size_t index : first_resizes(chain)) {
    const steps::Step resize =
        chain.steps()[index]->bound(known_bindings(pipeline.variable_names(), options));
    resizes_.push_back({index,
                        leading_to(chain, index),
                        {{"filter", resize.get<std::string>("filter")},
                         {"antialias", resize.get<bool>("antialias")}},
                        resize.has("fit")});
  }
}

std::optional<Drafts::Draft> Drafts::of(const Format& whole) const {
  if (!apply()) return std::nullopt;
  Sizes sizes;
  Size least{0, 0};
  for (const Resize& resize : resizes_) {
    // Unlike the result's format, the scale does not count what `fit=` pads or crops.
    const std::array<double, 9> matrix = resize.up_to_it.transform(whole, options_);
    const std::int64_t width = std::llround(matrix[0] * static_cast<double>(whole.width));
    const std::int64_t height = std::llround(matrix[4] * static_cast<double>(whole.height));
    sizes.emplace_back(width, height);
    least = {std::max(least.width, kDraftMargin * width),
             std::max(least.height, kDraftMargin * height)};
  }
  if (least.width > (whole.width + 1) / 2 || least.height > (whole.height + 1) / 2) {
    return std::nullopt;
  }
  const std::scoped_lock lock(mutex_);
  if (!made_.contains(sizes)) {
    if (made_.size() == kMostDraftPipelines) made_.clear();
    made_.emplace(sizes, with_sizes(sizes));
  }
  return Draft{least, made_.at(sizes)};
}

Pipeline Drafts::with_sizes(const Sizes& sizes) const {
  const auto& all = chain_of(pipeline_).steps();
  steps::Chain chain;
  std::size_t next = 0;
  for (std::size_t i = 0; i < resizes_.size(); ++i) {
    const Resize& resize = resizes_[i];
    for (; next < resize.index; ++next) chain.append(all[next]);
    chain.append(chain_of(Pipeline().resize(sizes[i].first, sizes[i].second, resize.filter)));
    // With `fit=`, the original stays. It then finds nothing left to resample, and only pads or
    // crops.
    if (!resize.fits) ++next;
  }
  for (; next < all.size(); ++next) chain.append(all[next]);
  return pipeline_of(std::move(chain));
}

}  // namespace pixfuse::jobs
