#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "pixfuse/batch.hpp"
#include "pixfuse/device.hpp"
#include "pixfuse/format.hpp"
#include "pixfuse/image.hpp"
#include "pixfuse/options.hpp"
#include "pixfuse/parameters.hpp"
#include "pixfuse/results.hpp"
#include "pixfuse/view.hpp"

namespace pixfuse {

namespace steps {
class Chain;
}

/// How a pipeline would run.
struct Explanation {
  struct Pass {
    std::string method;  ///< How the pass is carried out, such as its tile shape.
    std::vector<std::string> operations;
  };

  Device device;
  Format output;    ///< Of the image that is stored or measured; with several, of the last.
  int kernels = 0;  ///< Passes over the image per call.
  std::vector<Pass> passes;
  /// On the CPU, the most memory that a call on one frame takes besides its input and output:
  /// weights, tables, images between passes, and the row buffers of all the threads that
  /// `Options::threads` and `max_memory` allow. Otherwise 0.
  std::int64_t scratch_bytes = 0;
  std::vector<ResultFormat> results = {};
};

/// A pipeline, planned and compiled for one format and device. Many threads may run it at once.
///
/// On device memory a run only enqueues work on the stream. On host memory it is complete on
/// return. The input and output must not overlap. A run may bring an input of another size, and
/// other numbers, wherever its results keep their formats.
class Prepared {
 public:
  [[nodiscard]] Device device() const;
  [[nodiscard]] Format output_format() const;
  /// The same, with the meaning and profile that follow from those of this input.
  [[nodiscard]] Format output_format(const Format& input) const;
  /// The names of the values per frame; empty unless the pipeline ends in a measurement.
  [[nodiscard]] const std::vector<std::string>& value_names() const;
  /// As `Pipeline::result_formats`.
  [[nodiscard]] std::vector<ResultFormat> result_formats() const;
  [[nodiscard]] std::vector<ResultFormat> result_formats(const Format& input) const;

  void run(const ConstView& input, const View& output, const RunOptions& options = {}) const;
  /// `values` lies where `input` does, in host or device memory, and is filled frame by frame.
  void measure(const ConstView& input, std::span<double> values,
               const RunOptions& options = {}) const;
  /// For a run that was prepared with `store_measured`.
  void measure(const ConstView& input, const View& output, std::span<double> values,
               const RunOptions& options = {}) const;
  /// Fills a target for each result. No two may overlap.
  void run_all(const ConstView& input, const Targets& targets,
               const RunOptions& options = {}) const;
  /// As those of `Pipeline`, for frames whose results have the prepared formats.
  void run_batch(const Batch& inputs, const View& stack, const RunOptions& options = {}) const;
  void run_all_batch(const Batch& inputs, const Targets& stacks,
                     const RunOptions& options = {}) const;

 private:
  friend class Pipeline;
  struct State;
  explicit Prepared(std::shared_ptr<const State> state);
  std::shared_ptr<const State> state_;
};

/// What `@FILE` stands for in pipeline text. The library opens no file because of such text, so a
/// caller who wants that gives these. Each gets the name, without the `@` and any quotes.
struct PipelineFiles {
  /// Where a step belongs.
  std::function<Pipeline(std::string_view name)> steps;
  /// Where a value belongs: its text, such as a kernel's rows, or the `$name` of an image.
  std::function<std::string(std::string_view name)> value;
};

/// A chain of steps. An immutable value, cheap to copy, that many threads may run at once.
///
/// `run_all` and `result_formats` serve any pipeline. The calls that speak of one result, such as
/// `run`, `measure` and `transform`, refuse one with several `output` steps; `only` picks one.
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
  static Pipeline parse(std::string_view text, const PipelineFiles& files);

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
  [[nodiscard]] Pipeline histogram(double low, double high) const;
  [[nodiscard]] Pipeline stats() const;
  [[nodiscard]] Pipeline count() const;
  [[nodiscard]] Pipeline focus(std::string_view measure = "smoothed", Parameters more = {}) const;

  // Each further step has two: one takes its first value, and the other takes all by name.
#define PIXFUSE_STEP(name)                                                        \
  [[nodiscard]] Pipeline name(const Operand& first, Parameters more = {}) const { \
    return then_with(#name, first, std::move(more));                              \
  }                                                                               \
  [[nodiscard]] Pipeline name(const Parameters& parameters = {}) const {          \
    return then(#name, parameters);                                               \
  }
#define PIXFUSE_TYPED_STEP(name)
#include "pixfuse/step_list.inc"

  /// With only the outputs of these names, and the steps that lead to them.
  [[nodiscard]] Pipeline only(const std::vector<std::string>& outputs) const;
  /// With each image that it gives stored as `planar` does.
  [[nodiscard]] Pipeline in_planes() const;

  /// Whether it has a measurement. If that is its one result, `measure` applies instead of `run`.
  [[nodiscard]] bool measures() const;
  /// The names after each `output`, in their order and in lower case.
  [[nodiscard]] std::vector<std::string> output_names() const;
  /// The names after each `$`, sorted and in lower case.
  [[nodiscard]] std::vector<std::string> variable_names() const;
  /// Those of them that stand where an image may.
  [[nodiscard]] std::vector<std::string> operand_names() const;
  /// Those whose numbers a GPU can read when it runs, so that one plan serves all their values.
  [[nodiscard]] std::vector<std::string> open_names() const;
  /// Of the image that is stored or measured. With values for each frame, it is the first one's.
  [[nodiscard]] Format output_format(const Format& input, const Options& options = {}) const;
  /// In the order of the steps. With `store_measured`, a lone measurement comes after its image.
  [[nodiscard]] std::vector<ResultFormat> result_formats(const Format& input,
                                                         const Options& options = {}) const;
  /// The 3x3 matrix, row by row, that takes a place in the input to its place in the result. Pixel
  /// centres are whole numbers, as for `affine`.
  [[nodiscard]] std::array<double, 9> transform(const Format& input,
                                                const Options& options = {}) const;
  /// Whether a value in the result stands for what it does in the input, as after `gaussian`,
  /// `median` or `resize`, but not after `invert`, `subtract` or `threshold`.
  [[nodiscard]] bool keeps_units(const Format& input, const Options& options = {}) const;

  /// The result lies where the input does.
  [[nodiscard]] Image run(const ConstView& input, const Options& options = {}) const;
  /// As `Prepared::run`. The first call for a format plans and compiles; later ones reuse that.
  void run(const ConstView& input, const View& output, const Options& options = {}) const;
  /// Waits for the values.
  [[nodiscard]] Measurements measure(const ConstView& input, const Options& options = {}) const;
  /// Also stores the image that is measured, in the same pass.
  [[nodiscard]] Measurements measure(const ConstView& input, const View& output,
                                     const Options& options = {}) const;
  /// Gives every result, in one call that shares their work. Waits for any values.
  [[nodiscard]] Results run_all(const ConstView& input, const Options& options = {}) const;
  /// As `Prepared::run_all`.
  void run_all(const ConstView& input, const Targets& targets, const Options& options = {}) const;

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
  /// As `run_all` for each input.
  [[nodiscard]] std::vector<Results> run_all_batch(std::span<const ConstView> inputs,
                                                   const Options& options = {}) const;
  void run_all_batch(std::span<const ConstView> inputs, std::span<const Targets> targets,
                     const Options& options = {}) const;

  /// As for a span of views, which these need not look at again.
  [[nodiscard]] std::vector<Image> run_batch(const Batch& inputs,
                                             const Options& options = {}) const;
  /// `stack` has a frame for each of the batch's, as each of `stacks` does.
  void run_batch(const Batch& inputs, const View& stack, const Options& options = {}) const;
  void run_all_batch(const Batch& inputs, const Targets& stacks, const Options& options = {}) const;
  /// What each frame of the batch gives, if the first steps bring a frame of any size to one, and
  /// else nothing. It takes no time for each frame, and finds none that a step would refuse.
  [[nodiscard]] std::vector<ResultFormat> stacked_formats(const Batch& inputs,
                                                          const Options& options = {}) const;

  /// Does all planning and compiling now. With no device named, it prepares for host memory.
  [[nodiscard]] Prepared prepare(const Format& input, const Options& options = {}) const;
  /// The same, for `Prepared::run_batch` on batches like this one too.
  [[nodiscard]] Prepared prepare_batch(const Batch& example, const Options& options = {}) const;
  /// Needs no GPU, whichever device is named.
  [[nodiscard]] Explanation explain(const Format& input, const Options& options = {}) const;

 private:
  struct State;
  friend const steps::Chain& chain_of(const Pipeline& pipeline);
  friend Pipeline pipeline_of(steps::Chain chain);

  explicit Pipeline(std::shared_ptr<const State> state);
  [[nodiscard]] Pipeline then_with(std::string_view step, const Operand& first,
                                   Parameters more) const;

  std::shared_ptr<const State> state_;
};

}  // namespace pixfuse
