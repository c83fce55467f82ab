#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "pixfuse/device.hpp"
#include "pixfuse/format.hpp"
#include "pixfuse/view.hpp"

namespace pixfuse {

/// What a `$name` in a pipeline stands for, as in `{"level", 128.0}` or `{"dark", image}`.
struct Variable {
  std::string name;  ///< Without the `$`. Letter case is ignored.
  /// A view has one frame, or one for each frame of the input, and its memory must outlive the run.
  /// Its format alone is enough for the calls that process no pixels.
  std::variant<double, ConstView, Format> value;
};

/// Those that a pipeline does not name are ignored.
using Variables = std::vector<Variable>;

struct Options {
  Device device = {};
  int threads = 0;                              ///< The most CPU threads to use; 0 means all.
  Stream stream = nullptr;                      ///< Orders work on a GPU.
  std::int64_t max_pixels = kDefaultMaxPixels;  ///< In any frame, intermediate ones too.
  Variables variables = {};
  /// For `prepare` and `explain`: whether a measurement also stores the image that it measures.
  bool store_measured = false;
};

struct RunOptions {
  Stream stream = nullptr;
  /// The images of this run. Their formats, and all numbers, were fixed by `prepare`.
  Variables variables = {};
};

}  // namespace pixfuse
