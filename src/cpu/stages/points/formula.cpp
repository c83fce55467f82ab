// A formula takes each chunk in three moves: to floats, through the rule, and to the result's type.
// So kernels are needed for each type and each rule, but not for each combination.
#include <algorithm>
#include <optional>
#include <utility>

#include "core/overloaded.hpp"
#include "cpu/stages/points/chunks.hpp"
#include "cpu/stages/points/picker.hpp"
#include "cpu/stages/points/shortcuts.hpp"
#include "cpu/stages/primitives.hpp"
#include "cpu/stages/rows/input_row.hpp"

namespace pixfuse::cpu {
namespace {

/// Gives a chunk of an image as floats, with one for each sample of the result.
class Floats {
 public:
  /// Channel `c` of the result takes channel `least + c` of the image, or failing that its last.
  Floats(const Format& image, int least, int channels, const Kernels& kernels)
      : cast_(kernels.cast(number_of(image.type), Number::f32)), channels_(channels) {
    if (image.channels == channels && least == 0) return;
    Pick pick;
    for (int c = 0; c < channels; ++c) pick.from[c] = std::min(least + c, image.channels - 1);
    picker_.emplace(pick, std::array{image.channels, 0}, channels, sample_bytes(image.type),
                    kernels);
  }

  const f32* operator()(const Byte* in, Index pixels) {
    if (picker_) {
      (*picker_)(in, nullptr, bytes_at(picked_.data()), pixels);
      in = bytes_at(picked_.data());
    }
    if (cast_ == nullptr) return row_of<f32>(in);
    cast_(in, bytes_at(floats_.data()), pixels * channels_);
    return floats_.data();
  }

 private:
  std::optional<Picker> picker_;
  MapKernel cast_;  ///< Null for floats.
  int channels_;
  Chunk<f32> picked_;
  Chunk<f32> floats_;
};

class FormulaStage final : public Stage {
 public:
  FormulaStage(StagePtr input, StagePtr second, const Operation& operation)
      : kernels_(operation.kernels),
        formula_(without_division(operation)),
        output_(operation.output()),
        first_(std::move(input), operation.input().pixel_bytes()),
        second_(std::move(second), second_bytes(operation)),
        values_(operation.input(), 0, output_.channels, kernels_) {
    const int channels = output_.channels;
    if (second_) others_.emplace(operation.input(1), 0, channels, kernels_);
    if (const NodeId last = operation.graph[operation.id].inputs.back();
        !operation.graph[last].is_image())
      summary_ = last;
    std::visit(
        Overloaded{
            [&](const scalar::Scale& scale) {
              per_channel_[0].repeat(scale.multiplier, channels);
              per_channel_[1].repeat(scale.offset, channels);
              per_channel_[2].repeat(scale.divisor, channels);
            },
            [&](const scalar::Combine& combine) { constant_.repeat(combine.constant, channels); },
            [&](const scalar::Flatten& flatten) {
              per_channel_[0].repeat(flatten.colour, channels);
              others_.emplace(operation.input(), kMaxChannels, channels, kernels_);
            },
            [&](const scalar::FillHidden& rule) {
              per_channel_[0].repeat(rule.fill, channels);
              others_.emplace(operation.input(), kMaxChannels, channels, kernels_);
            },
            [](const scalar::Curve&) {},
        },
        formula_.rule);
  }

  void start(const Frame& frame, const Region& region) override {
    first_.start(frame, region);
    second_.start(frame, region);
    pixels_ = region.columns.size();
    if (summary_)
      per_channel_[0].repeat(row_of<f64>(frame.place(*summary_).data), output_.channels);
  }

  const Byte* produce(Index y, Byte* out) override {
    const Byte* first_row = first_.row(y);
    const Byte* second_row = second_.row(y);
    for_each_chunk(pixels_, [&](Index first, Index pixels) {
      const Byte* in = chunk_at(first_row, first, pixels, first_.pixel_bytes());
      const Byte* other = second_ ? chunk_at(second_row, first, pixels, second_.pixel_bytes()) : in;
      Byte* result = chunk_at(out, first, pixels, output_.pixel_bytes());
      const bool rounds = output_.type != Type::f32;
      const FormulaRuns runs{
          values_(in, pixels),
          others_ ? (*others_)(other, pixels) : constant_.data(),
          {per_channel_[0].data(), per_channel_[1].data(), per_channel_[2].data()},
          rounds ? results_.data() : row_of<f32>(result),
          pixels * output_.channels};
      apply(runs);
      if (rounds)
        kernels_.round[static_cast<int>(output_.type)](bytes_at(runs.out), result, runs.count);
    });
    return out;
  }

 private:
  static Index second_bytes(const Operation& operation) {
    return operation.graph[operation.id].inputs.size() > 1 ? operation.input(1).pixel_bytes() : 0;
  }

  void apply(const FormulaRuns& runs) const {
    const auto& kernels = kernels_.get<FormulaKernels>();
    std::visit(Overloaded{
                   [&](const scalar::Scale& rule) { kernels.scale(rule, runs); },
                   [&](const scalar::Curve& rule) { kernels.curve(rule, runs); },
                   [&](const scalar::Combine& rule) { kernels.combine(rule, runs); },
                   [&](const scalar::Flatten& rule) { kernels.flatten(rule, runs); },
                   [&](const scalar::FillHidden&) { kernels.fill_hidden(runs); },
               },
               formula_.rule);
  }

  const Kernels& kernels_;
  Formula formula_;
  Format output_;
  InputRow first_;
  InputRow second_;
  std::optional<NodeId> summary_;
  Index pixels_ = 0;
  Floats values_;
  std::optional<Floats> others_;
  Chunk<f32> constant_{};
  std::array<Chunk<f32>, 3> per_channel_{};
  Chunk<f32> results_;
};

}  // namespace

StagePtr make_stage(const Formula& /*formula*/, StageInputs inputs, const Operation& operation) {
  StagePtr second = inputs.size() > 1 ? std::move(inputs[1]) : nullptr;
  if (StagePtr stage = formula_shortcut(inputs[0], second, operation)) return stage;
  return std::make_unique<FormulaStage>(std::move(inputs[0]), std::move(second), operation);
}

Cost cost_of(const Formula& /*formula*/, const Node& /*node*/, const Format& input) {
  return {16, real(sample_bytes(input.type))};
}

PassMemory memory_of(const Formula& formula, const Extent& extent) {
  constexpr double kChunksBytes = 40 << 10;
  if (has_integer_shortcut(extent.graph, extent.node))
    return {0, extent.rows(1, 2048, extent.sample())};
  const bool has_table = std::holds_alternative<scalar::Curve>(formula.rule);
  return {has_table && extent.sample() == 2 ? 0x1p17 : 0, kChunksBytes};
}

void transpose(Formula& /*formula*/) {}

}  // namespace pixfuse::cpu
