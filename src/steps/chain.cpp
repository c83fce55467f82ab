#include "steps/chain.hpp"

#include <utility>

#include "core/limits.hpp"

namespace pixfuse::steps {
namespace {

void check_supported(const Format& input) {
  if (input.type != Type::u8) {
    fail(Category::unsupported, to_string(input.type),
         " images are not supported; this version processes u8 only");
  }
  if (input.alpha) {
    fail(Category::unsupported, "images with alpha are not supported; flatten the image first");
  }
  if (input.order != ChannelOrder::rgb) {
    fail(Category::unsupported, "BGR images are not supported; reorder the channels to RGB first");
  }
}

}  // namespace

void Chain::append(Step step) { append(std::make_shared<const Step>(std::move(step))); }

void Chain::append(const Chain& next) {
  for (const auto& step : next.steps_) append(step);
}

void Chain::append(std::shared_ptr<const Step> step) {
  if (measures()) {
    step->refuse(steps_.back()->descriptor().name,
                 " is a measurement, so it must be the last step");
  }
  if (steps_.size() == kMaxSteps) step->refuse("a pipeline has at most ", kMaxSteps, " steps");
  steps_.push_back(std::move(step));
}

bool Chain::measures() const { return !steps_.empty() && steps_.back()->descriptor().measures; }

std::string Chain::text() const {
  std::string text;
  for (const auto& step : steps_) text += concat(text.empty() ? "" : " | ", step->text());
  return text;
}

Graph Chain::lower(const Format& input, std::int64_t max_pixels) const {
  check_format(input, max_pixels);
  check_supported(input);
  Graph graph(input);
  for (const auto& step : steps_) {
    step->descriptor().lower(*step, graph);
    check_format(graph.output(), max_pixels);
  }
  return graph;
}

}  // namespace pixfuse::steps
