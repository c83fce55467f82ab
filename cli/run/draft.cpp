#include "run/draft.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

namespace pixfuse::cli {
namespace {

constexpr std::string_view kSeparator = " | ";

/// These give about the same before a shrink as after it.
constexpr std::string_view kColourSteps[] = {"gray",    "rgb",    "channels", "flatten",
                                             "convert", "invert", "normalize"};

/// The decoder shrinks by averaging blocks, which aliases, so the filter is left this much to do.
constexpr std::int64_t kMargin = 2;

constexpr std::size_t kMostParsed = 64;

/// As `step`, to exactly this size.
std::string with_size(const std::string& step, const Size& size) {
  std::string text = "resize " + std::to_string(size.width) + 'x' + std::to_string(size.height);
  bool fits = false;
  std::istringstream words(step);
  for (std::string word; words >> word;) {
    if (word.starts_with("filter=") || word.starts_with("antialias=")) text += ' ' + word;
    fits = fits || word.starts_with("fit=");
  }
  // The original then finds nothing left to resample, and only pads or crops.
  return fits ? text.append(kSeparator) + step : text;
}

}  // namespace

Drafts::Drafts(const Pipeline& pipeline) {
  // None of the steps that are looked at has brackets, in which a separator could hide.
  const std::string text = pipeline.text();
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find(kSeparator, start), text.size());
    const std::string step = text.substr(start, end - start);
    const std::string name = step.substr(0, step.find(' '));
    if (name == "resize") {
      before_ = text.substr(0, start);
      resize_ = step;
      after_ = text.substr(end);
      up_to_resize_ = Pipeline::parse(before_ + resize_);
    }
    if (std::ranges::count(kColourSteps, name) == 0) break;
    start = end + kSeparator.size();
  }
}

std::optional<Drafts::Draft> Drafts::of(const Format& whole, const Options& options) const {
  if (!apply()) return std::nullopt;
  // Unlike the result's format, the scale does not count what `fit=` pads or crops.
  const std::array<double, 9> matrix = up_to_resize_.transform(whole, options);
  const Size size{std::llround(matrix[0] * static_cast<double>(whole.width)),
                  std::llround(matrix[4] * static_cast<double>(whole.height))};
  const Size least{kMargin * size.width, kMargin * size.height};
  if (least.width > (whole.width + 1) / 2 || least.height > (whole.height + 1) / 2) {
    return std::nullopt;
  }
  const std::string text = before_ + with_size(resize_, size) + after_;
  const std::scoped_lock lock(mutex_);
  if (!parsed_.contains(text)) {
    if (parsed_.size() == kMostParsed) parsed_.clear();
    parsed_.emplace(text, Pipeline::parse(text));
  }
  return Draft{least, parsed_.at(text)};
}

}  // namespace pixfuse::cli
