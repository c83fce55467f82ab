#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "pixfuse/device.hpp"
#include "pixfuse/format.hpp"
#include "pixfuse/memory.hpp"
#include "pixfuse/numbers.hpp"
#include "pixfuse/view.hpp"

namespace pixfuse {

/// What a `$name` in a pipeline stands for, as in `{"level", 128}` or `{"dark", image}`.
struct Variable {
  Variable(std::string name, double number) : name(std::move(name)), value(number) {}
  /// It has one frame, or one for each frame of the input. Its memory must outlive the run.
  Variable(std::string name, const ConstView& image) : name(std::move(name)), value(image) {}
  /// Enough of an image for the calls that process no pixels, such as `prepare`.
  Variable(std::string name, const Format& format) : name(std::move(name)), value(format) {}
  // A template, so that braces go on standing for a format.
  template <std::same_as<NumberArray> Array>
  Variable(std::string name, Array numbers) : name(std::move(name)), value(std::move(numbers)) {}

  std::string name;  ///< Without the `$`. Letter case is ignored.
  std::variant<double, ConstView, Format, NumberArray> value;
};

/// Those that a pipeline does not name are ignored.
using Variables = std::vector<Variable>;

struct Options {
  Device device = {};
  int threads = 0;                              ///< The most CPU threads to use; 0 means all.
  Stream stream = nullptr;                      ///< Orders work on a GPU.
  std::int64_t max_pixels = kDefaultMaxPixels;  ///< In any frame, intermediate ones too.
  Variables variables = {};
  /// For `prepare`, `explain` and `run_all`: whether a lone measurement also stores its image.
  bool store_measured = false;
  /// Is told when a run goes on in another way, as when `auto` leaves a GPU that is full.
  std::function<void(std::string_view)> on_note = {};
  /// The most bytes of host memory that a call may need besides its input and output: for weights,
  /// tables, row buffers and images stored between passes. It is checked before they are made.
  /// A call uses fewer threads before it is refused.
  std::int64_t max_memory = kUnlimitedMemory;
  /// For a run on device memory. Without one, scratch memory comes from a pool of pixfuse's own.
  GpuAllocator allocator = {};
};

struct RunOptions {
  Stream stream = nullptr;
  /// The images of this run, whose formats were fixed by `prepare`, and any new numbers.
  Variables variables = {};
  // As in `Options`.
  std::function<void(std::string_view)> on_note = {};
  GpuAllocator allocator = {};
};

}  // namespace pixfuse
