#include "cpu/stages/window_rows.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "cpu/stages/paint.hpp"

namespace pixfuse::cpu {

WindowRows::WindowRows(StagePtr input, const plan::Operation& operation)
    : input_(std::move(input)), footprint_(operation), channels_(operation.input.channels) {}

void WindowRows::start(const Strip& strip, const Region& result) {
  region_ = footprint_.needed(result);
  input_->start(strip, region_);
  next_ = region_.rows.begin;

  // A reflected border can put the window's longer arm on either side of its anchor.
  const WindowAxis& axis = footprint_.y;
  const Index depth =
      std::min<Index>(2 * std::max(axis.before, axis.after) + 2, region_.rows.size());
  ring_.reserve(depth, samples());
  held_.resize(std::bit_ceil(static_cast<std::size_t>(depth)));

  if (axis.rule == BorderRule::constant) {
    paint(footprint_.fill, channels_, fill_row_.reserve(samples()), region_.columns.size());
  }
}

const Byte* WindowRows::row(Index y) {
  const auto inside = footprint_.y.find(y, region_.rows);
  if (!inside) return fill_row_.data();
  const Index mask = std::ssize(held_) - 1;
  for (; next_ <= *inside; ++next_) held_[next_ & mask] = input_->produce(next_, ring_.advance());
  return held_[*inside & mask];
}

}  // namespace pixfuse::cpu
