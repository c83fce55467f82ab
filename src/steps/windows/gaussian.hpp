#pragma once

#include <optional>

#include "steps/step.hpp"

namespace pixfuse::steps {

/// It has a sigma, a size, or both.
struct Gaussian {
  std::optional<double> sigma = {};
  std::optional<Size> size = {};
  Border border = {};
};

ValueType sigma_type();

/// Refuses the step's `sigma` if its window would be too large for this type.
Primitive gaussian_filter(const Step& step, const Gaussian& gaussian, const Format& format);

}  // namespace pixfuse::steps
