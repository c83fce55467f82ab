#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pixfuse/device.hpp"
#include "pixfuse/format.hpp"
#include "pixfuse/image.hpp"
#include "pixfuse/view.hpp"

namespace pixfuse {

struct Options {
  Device device = {};
  int threads = 0;                              ///< The most CPU threads to use; 0 means all.
  Stream stream = nullptr;                      ///< Orders work on a GPU.
  std::int64_t max_pixels = kDefaultMaxPixels;  ///< In any frame, intermediate ones too.
};

struct RunOptions {
  Stream stream = nullptr;
};

/// What a measuring pipeline gives: the same named values for each frame.
struct Measurements {
  std::vector<std::string> names;
  std::vector<double> values;  ///< Frame by frame, in the order of `names`.

  [[nodiscard]] double at(std::string_view name, std::int64_t frame = 0) const;
};

/// How a pipeline would run.
struct Explanation {
  struct Pass {
    std::string method;  ///< How the pass is carried out, such as its tile shape.
    std::vector<std::string> operations;
  };

  Device device;
  Format output;    ///< Of the image that is stored or measured.
  int kernels = 0;  ///< Passes over the image per call.
  std::vector<Pass> passes;
};

/// A pipeline, planned and compiled for one format and device. Many threads may run it at once.
///
/// On device memory a run only enqueues work on the stream. On host memory it is complete on
/// return. The input and output must not overlap.
class Prepared {
 public:
  [[nodiscard]] Device device() const;
  [[nodiscard]] Format output_format() const;
  /// The names of the values per frame; empty unless the pipeline ends in a measurement.
  [[nodiscard]] const std::vector<std::string>& value_names() const;

  void run(const ConstView& input, const View& output, const RunOptions& options = {}) const;
  /// `values` lies where `input` does, in host or device memory, and is filled frame by frame.
  void measure(const ConstView& input, std::span<double> values,
               const RunOptions& options = {}) const;

 private:
  friend class Pipeline;
  struct State;
  explicit Prepared(std::shared_ptr<const State> state);
  std::shared_ptr<const State> state_;
};

/// The size of a window: `5` for a square, or `{5, 3}`.
struct Window {
  Window(int side) : width(side), height(side) {}  // NOLINT(google-explicit-constructor)
  Window(int width, int height) : width(width), height(height) {}

  int width;
  int height;
};

/// A parameter given by name, as in `{"border", "wrap"}` or `{"scale", 2}`. Text is read as it
/// would be in a pipeline.
class Parameter {
 public:
  Parameter(std::string name, std::string text);
  Parameter(std::string name, double number);
  template <std::same_as<bool> Bool>
  Parameter(std::string name, Bool flag)
      : Parameter(std::move(name), std::string(flag ? "true" : "false")) {}

 private:
  friend class Pipeline;
  std::string name_;
  std::string text_;
};

using Parameters = std::vector<Parameter>;

/// A chain of steps. An immutable value, cheap to copy, that many threads may run at once.
class Pipeline {
 public:
  /// No steps: copies its input.
  Pipeline();
  // Declared so that a move copies, and leaves its source usable.
  Pipeline(const Pipeline&) = default;
  Pipeline& operator=(const Pipeline&) = default;
  ~Pipeline() = default;

  /// From text such as `gray | box 11`. Never opens a file.
  static Pipeline parse(std::string_view text);

  /// Text that parses to an equal pipeline.
  [[nodiscard]] std::string text() const;
  bool operator==(const Pipeline& other) const { return text() == other.text(); }

  /// This pipeline, followed by the step of that name. The methods below are short for it.
  [[nodiscard]] Pipeline then(std::string_view step, const Parameters& parameters = {}) const;
  [[nodiscard]] Pipeline then(const Pipeline& next) const;

  [[nodiscard]] Pipeline gray() const;
  [[nodiscard]] Pipeline threshold(double level, Parameters more = {}) const;
  [[nodiscard]] Pipeline convolve(const std::vector<std::vector<double>>& rows,
                                  Parameters more = {}) const;
  [[nodiscard]] Pipeline box(Window size, Parameters more = {}) const;
  [[nodiscard]] Pipeline gaussian(double sigma, Parameters more = {}) const;
  [[nodiscard]] Pipeline gaussian(const Parameters& parameters) const;
  [[nodiscard]] Pipeline erode(Window size, Parameters more = {}) const;
  [[nodiscard]] Pipeline dilate(Window size, Parameters more = {}) const;
  [[nodiscard]] Pipeline open(Window size, Parameters more = {}) const;
  [[nodiscard]] Pipeline close(Window size, Parameters more = {}) const;
  [[nodiscard]] Pipeline resize(std::int64_t width, std::int64_t height,
                                Parameters more = {}) const;
  [[nodiscard]] Pipeline resize(const Parameters& parameters) const;
  [[nodiscard]] Pipeline translate(double dx, double dy, Parameters more = {}) const;
  [[nodiscard]] Pipeline focus(std::string_view measure, Parameters more = {}) const;

  /// Whether the last step is a measurement, so that `measure` applies instead of `run`.
  [[nodiscard]] bool measures() const;
  [[nodiscard]] Format output_format(const Format& input, const Options& options = {}) const;

  /// The result lies where the input does.
  [[nodiscard]] Image run(const ConstView& input, const Options& options = {}) const;
  /// As `Prepared::run`. The first call for a format plans and compiles; later ones reuse that.
  void run(const ConstView& input, const View& output, const Options& options = {}) const;
  /// Waits for the values.
  [[nodiscard]] Measurements measure(const ConstView& input, const Options& options = {}) const;

  /// Does all planning and compiling now. With no device named, it prepares for host memory.
  [[nodiscard]] Prepared prepare(const Format& input, const Options& options = {}) const;
  /// Needs no GPU, whichever device is named.
  [[nodiscard]] Explanation explain(const Format& input, const Options& options = {}) const;

 private:
  struct State;
  explicit Pipeline(std::shared_ptr<const State> state);
  [[nodiscard]] Prepared prepare_for(const ConstView& input, const Options& options) const;
  std::shared_ptr<const State> state_;
};

}  // namespace pixfuse
