#pragma once

#include <optional>

#include "steps/step.hpp"

namespace pixfuse::steps {

/// It has a sigma, a size, or both.
struct Gaussian {
  std::optional<double> sigma = {};
  std::optional<Size> size = {};
  Border border = {};
  bool like_opencv = false;    ///< Keeps OpenCV's taps at any sigma, coarse as they get.
  bool sigma_changes = false;  ///< See `Linear::weights_change`.
};

ValueType sigma_type();
/// `like=`, for `Gaussian::like_opencv`.
ParameterSpec like_parameter();

/// Refuses the step's `sigma` if its window would be too large for the image's type.
NodeId add_gaussian(const Step& step, const Gaussian& gaussian, Graph& graph, NodeId image);

}  // namespace pixfuse::steps
