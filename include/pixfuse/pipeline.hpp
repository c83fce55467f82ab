#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pixfuse/device.hpp"
#include "pixfuse/format.hpp"
#include "pixfuse/image.hpp"
#include "pixfuse/options.hpp"
#include "pixfuse/parameters.hpp"
#include "pixfuse/view.hpp"

namespace pixfuse {

/// What a measuring pipeline gives: the same named values for each frame.
struct Measurements {
  std::vector<std::string> names;  ///< As in `score`, `mean[0]` or `histogram[2][255]`.
  std::vector<double> values;      ///< Frame by frame, in the order of `names`.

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
  /// On the CPU, the most memory that a call on one frame takes besides its input and output:
  /// weights, tables, images between passes, and the row buffers of all the threads that
  /// `Options::threads` and `max_memory` allow. Otherwise 0.
  std::int64_t scratch_bytes = 0;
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
  /// For a run that was prepared with `store_measured`.
  void measure(const ConstView& input, const View& output, std::span<double> values,
               const RunOptions& options = {}) const;

 private:
  friend class Pipeline;
  struct State;
  explicit Prepared(std::shared_ptr<const State> state);
  std::shared_ptr<const State> state_;
};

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
  [[nodiscard]] Pipeline rgb() const;
  [[nodiscard]] Pipeline threshold(std::string_view method, Parameters more = {}) const;
  [[nodiscard]] Pipeline invert() const;
  [[nodiscard]] Pipeline levels(double low, double high, Parameters more = {}) const;
  [[nodiscard]] Pipeline convert(Type type, Parameters more = {}) const;
  [[nodiscard]] Pipeline normalize(const std::vector<double>& mean,
                                   const std::vector<double>& deviation) const;
  [[nodiscard]] Pipeline normalize(std::string_view preset) const;
  [[nodiscard]] Pipeline channels(const std::vector<int>& indices) const;
  [[nodiscard]] Pipeline flatten(std::string_view colour = "white") const;
  [[nodiscard]] Pipeline add(const Operand& operand, Parameters more = {}) const;
  [[nodiscard]] Pipeline subtract(const Operand& operand, Parameters more = {}) const;
  [[nodiscard]] Pipeline absdiff(const Operand& operand, Parameters more = {}) const;
  [[nodiscard]] Pipeline multiply(const Operand& operand, Parameters more = {}) const;
  [[nodiscard]] Pipeline divide(const Operand& operand, Parameters more = {}) const;
  [[nodiscard]] Pipeline mask(const Operand& operand) const;
  [[nodiscard]] Pipeline flatfield(const Operand& flat, Parameters more = {}) const;
  [[nodiscard]] Pipeline planar() const;

  [[nodiscard]] Pipeline convolve(const std::vector<std::vector<double>>& rows,
                                  Parameters more = {}) const;
  [[nodiscard]] Pipeline box(Window size, Parameters more = {}) const;
  [[nodiscard]] Pipeline gaussian(double sigma, Parameters more = {}) const;
  [[nodiscard]] Pipeline gaussian(const Parameters& parameters) const;
  [[nodiscard]] Pipeline sharpen(double sigma = 1, Parameters more = {}) const;
  [[nodiscard]] Pipeline sobel(const Parameters& parameters = {}) const;
  [[nodiscard]] Pipeline laplacian(const Parameters& parameters = {}) const;
  [[nodiscard]] Pipeline median(Window size, Parameters more = {}) const;
  [[nodiscard]] Pipeline erode(Window size, Parameters more = {}) const;
  [[nodiscard]] Pipeline dilate(Window size, Parameters more = {}) const;
  [[nodiscard]] Pipeline open(Window size, Parameters more = {}) const;
  [[nodiscard]] Pipeline close(Window size, Parameters more = {}) const;
  [[nodiscard]] Pipeline adaptive(Window size, Parameters more = {}) const;
  [[nodiscard]] Pipeline sauvola(Window size, Parameters more = {}) const;

  [[nodiscard]] Pipeline resize(std::int64_t width, std::int64_t height,
                                Parameters more = {}) const;
  [[nodiscard]] Pipeline resize(const Parameters& parameters) const;
  [[nodiscard]] Pipeline translate(double dx, double dy, Parameters more = {}) const;
  [[nodiscard]] Pipeline crop(std::int64_t width, std::int64_t height, Parameters more = {}) const;
  [[nodiscard]] Pipeline pad(std::int64_t margin, Parameters more = {}) const;
  [[nodiscard]] Pipeline pad(std::int64_t left, std::int64_t top, std::int64_t right,
                             std::int64_t bottom, Parameters more = {}) const;
  [[nodiscard]] Pipeline flip(std::string_view direction) const;
  [[nodiscard]] Pipeline rotate(double degrees, Parameters more = {}) const;
  [[nodiscard]] Pipeline affine(const std::array<double, 6>& matrix, Parameters more = {}) const;
  [[nodiscard]] Pipeline perspective(const std::array<double, 9>& matrix,
                                     Parameters more = {}) const;

  [[nodiscard]] Pipeline histogram() const;
  [[nodiscard]] Pipeline stats() const;
  [[nodiscard]] Pipeline count() const;
  [[nodiscard]] Pipeline focus(std::string_view measure = "smoothed", Parameters more = {}) const;

  /// Whether the last step is a measurement, so that `measure` applies instead of `run`.
  [[nodiscard]] bool measures() const;
  /// The names after each `$`, sorted and in lower case.
  [[nodiscard]] std::vector<std::string> variable_names() const;
  /// Of the image that is stored or measured.
  [[nodiscard]] Format output_format(const Format& input, const Options& options = {}) const;
  /// The 3x3 matrix, row by row, that takes a place in the input to its place in the result. Pixel
  /// centres are whole numbers, as for `affine`.
  [[nodiscard]] std::array<double, 9> transform(const Format& input,
                                                const Options& options = {}) const;

  /// The result lies where the input does.
  [[nodiscard]] Image run(const ConstView& input, const Options& options = {}) const;
  /// As `Prepared::run`. The first call for a format plans and compiles; later ones reuse that.
  void run(const ConstView& input, const View& output, const Options& options = {}) const;
  /// Waits for the values.
  [[nodiscard]] Measurements measure(const ConstView& input, const Options& options = {}) const;
  /// Also stores the image that is measured, in the same pass.
  [[nodiscard]] Measurements measure(const ConstView& input, const View& output,
                                     const Options& options = {}) const;

  /// For inputs of any formats, which all lie on one device. If the results have one format, they
  /// are the frames of a single image; otherwise there is an image for each input.
  [[nodiscard]] std::vector<Image> run_batch(std::span<const ConstView> inputs,
                                             const Options& options = {}) const;
  /// With an output for each input.
  void run_batch(std::span<const ConstView> inputs, std::span<const View> outputs,
                 const Options& options = {}) const;
  /// The frames count on from one input to the next. All inputs must give the same names.
  [[nodiscard]] Measurements measure_batch(std::span<const ConstView> inputs,
                                           const Options& options = {}) const;

  /// Does all planning and compiling now. With no device named, it prepares for host memory.
  [[nodiscard]] Prepared prepare(const Format& input, const Options& options = {}) const;
  /// Needs no GPU, whichever device is named.
  [[nodiscard]] Explanation explain(const Format& input, const Options& options = {}) const;

 private:
  struct State;
  explicit Pipeline(std::shared_ptr<const State> state);
  std::shared_ptr<const State> state_;
};

}  // namespace pixfuse
