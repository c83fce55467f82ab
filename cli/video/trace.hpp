#pragma once

#include <deque>
#include <string>

#include "drawing/canvas.hpp"
#include "pixfuse/pipeline.hpp"

namespace pixfuse::cli {

/// The recent values of a measurement, drawn so that one can steer by them.
class Trace {
 public:
  /// Many values are followed as one: their mean, which for `stats` and `histogram` is the image's.
  void add(const Measurements& measurements);
  void clear() { values_.clear(); }
  [[nodiscard]] bool empty() const { return values_.empty(); }

  /// The newest is on the right, and the scale fits what is in view.
  void draw(const Canvas& canvas, const Region& box) const;

 private:
  std::string name_;
  std::deque<double> values_;  ///< The newest first.
};

}  // namespace pixfuse::cli
