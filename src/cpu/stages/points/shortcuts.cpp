#include "cpu/stages/points/shortcuts.hpp"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "cpu/stages/points/chunks.hpp"
#include "cpu/stages/points/map.hpp"
#include "cpu/stages/points/table.hpp"
#include "cpu/stages/rows/input_row.hpp"
#include "cpu/stages/rows/paint.hpp"
#include "primitives/types.hpp"

namespace pixfuse::cpu {
namespace {

using scalar::Combine;

/// Whole numbers, added or subtracted with saturation.
struct WholeRule {
  Combine::Operation operation;
  std::array<f32, kMaxChannels> constant = {};  ///< Takes the place of an absent second image.
  bool constant_comes_first = false;
};

std::optional<WholeRule> whole_rule(const Formula& formula, const Format& format) {
  WholeRule rule{Combine::Operation::subtract};
  if (const auto* combine = std::get_if<Combine>(&formula.rule)) {
    using enum Combine::Operation;
    rule.operation = combine->operation;
    const bool is_sum =
        rule.operation == add || rule.operation == subtract || rule.operation == difference;
    if (rule.operation != mask && !(is_sum && combine->scale == 1)) return std::nullopt;
    if (combine->has_constant) std::ranges::copy(combine->constant, rule.constant.begin());
  } else if (const auto* scale = std::get_if<scalar::Scale>(&formula.rule)) {
    for (int c = 0; c < format.channels; ++c) {
      if (scale->multiplier[c] != -1 || scale->divisor[c] != 1) return std::nullopt;
      rule.constant[c] = scale->offset[c];
    }
    rule.constant_comes_first = true;
  } else {
    return std::nullopt;
  }
  const auto is_sample = [&](f32 value) {
    return value >= 0 && value <= static_cast<f32>(white(format.type)) &&
           value == scalar::round_down(value);
  };
  return std::ranges::all_of(rule.constant, is_sample) ? std::optional(rule) : std::nullopt;
}

template <class T>
class WholeStage final : public Stage {
 public:
  WholeStage(StagePtr input, StagePtr second, const WholeRule& rule, const Operation& operation)
      : first_(std::move(input), operation.input().pixel_bytes()),
        second_(std::move(second), first_.pixel_bytes()),
        combine_(operation.kernels.get<PointKernels<T>>().combine),
        rule_(rule),
        channels_(operation.input().channels) {
    if (second_) return;
    Pixel colour{};
    std::ranges::copy(rule.constant, colour.begin());
    paint(colour, channels_, kNumber<T>, bytes_at(constant_.reserve(kConstantPixels * channels_)),
          kConstantPixels);
  }

  void start(const Frame& frame, const Region& region) override {
    first_.start(frame, region);
    second_.start(frame, region);
    pixels_ = region.columns.size();
  }

  const Byte* produce(Index y, Byte* out) override {
    const Byte* first_row = first_.row(y);
    const Byte* second_row = second_.row(y);
    // The processor follows a run of many rows by itself, and hints then only get in its way.
    const Index ahead = pixels_ * first_.pixel_bytes() > 4 * kLookAhead ? 0 : kLookAhead;
    const auto combine = [&](Index first, Index pixels) {
      const auto at = [&](auto* row) { return row_of<T>(row) + first * channels_; };
      const T* a = at(first_row);
      const T* b = second_ ? at(second_row) : constant_.data();
      if (rule_.constant_comes_first) std::swap(a, b);
      combine_(rule_.operation, a, b, ahead, at(out), pixels * channels_);
    };
    for_each_chunk(pixels_, combine, second_ ? pixels_ : kConstantPixels);
    return out;
  }

 private:
  static constexpr Index kConstantPixels = 1024;

  InputRow first_;
  InputRow second_;
  decltype(PointKernels<T>::combine) combine_;
  WholeRule rule_;
  int channels_;
  Index pixels_ = 0;
  Buffer<T> constant_;
};

class CombineBytesStage final : public Stage {
 public:
  CombineBytesStage(StagePtr input, StagePtr second, const Combine& rule,
                    const Operation& operation)
      : first_(std::move(input), operation.input().channels),
        second_(std::move(second), operation.input().channels),
        kernels_(operation.kernels),
        rule_(rule) {}

  void start(const Frame& frame, const Region& region) override {
    first_.start(frame, region);
    second_.start(frame, region);
    samples_ = region.columns.size() * first_.pixel_bytes();
  }

  const Byte* produce(Index y, Byte* out) override {
    kernels_.combine_bytes(rule_, first_.row(y), second_.row(y), out, samples_);
    return out;
  }

 private:
  InputRow first_;
  InputRow second_;
  const FormulaKernels& kernels_;
  Combine rule_;
  Index samples_ = 0;
};

/// For a `Scale` that needs no division, and treats all channels alike.
StagePtr scale_to_bytes_stage(StagePtr& input, const Operation& operation) {
  const Format& format = operation.input();
  if (operation.output().type != Type::u8 ||
      !std::holds_alternative<scalar::Scale>(operation.as<Formula>().rule))
    return nullptr;
  const auto& scale = std::get<scalar::Scale>(without_division(operation).rule);
  for (int c = 0; c < format.channels; ++c) {
    if (scale.divisor[c] != 1 || scale.multiplier[c] != scale.multiplier[0] ||
        scale.offset[c] != scale.offset[0])
      return nullptr;
  }
  const auto kernel = operation.kernels.scale_to_bytes[static_cast<int>(format.type)];
  return map_stage(std::move(input), format.pixel_bytes(),
                   [kernel, scale, channels = format.channels](const Run& run) {
                     kernel(run.in, scale.multiplier[0], scale.offset[0], run.out,
                            run.pixels() * channels);
                   });
}

template <class T>
StagePtr fill_hidden_stage(StagePtr input, const scalar::FillHidden& rule,
                           const Operation& operation) {
  const int channels = operation.input().channels;
  const auto kernel = operation.kernels.get<PointKernels<T>>().fill_hidden_pixels;
  std::array<T, kMaxChannels> fill{};
  std::ranges::transform(rule.fill, fill.begin(), scalar::to_sample<T>);
  return map_stage(std::move(input), operation.input().pixel_bytes(), [=](const Run& run) {
    kernel(row_of<T>(run.in), fill.data(), channels, row_of<T>(run.out), run.pixels());
  });
}

/// Whether the result and the images that it is made from agree in their integer type and channels.
bool has_alike_integers(const Graph& graph, const Node& node) {
  return node.format.type != Type::f32 && std::ranges::all_of(node.inputs, [&](NodeId id) {
           const Format& input = graph[id].format;
           return !graph[id].is_image() ||
                  (input.type == node.format.type && input.channels == node.format.channels);
         });
}

/// For such images.
template <class T>
StagePtr alike_stage(StagePtr& input, StagePtr& second, const Operation& operation) {
  const Format& format = operation.input();
  const auto& formula = operation.as<Formula>();
  if (const auto rule = whole_rule(formula, format)) {
    return std::make_unique<WholeStage<T>>(std::move(input), std::move(second), *rule, operation);
  }
  if (const auto* rule = std::get_if<scalar::FillHidden>(&formula.rule))
    return fill_hidden_stage<T>(std::move(input), *rule, operation);
  const auto* combine = std::get_if<Combine>(&formula.rule);
  if (sizeof(T) == 1 && second && combine != nullptr &&
      combine->operation != Combine::Operation::rescale) {
    return std::make_unique<CombineBytesStage>(std::move(input), std::move(second), *combine,
                                               operation);
  }
  const auto* curve = std::get_if<scalar::Curve>(&formula.rule);
  const bool repays_table = format.width * format.height * format.channels > scalar::kMax<T>;
  if (curve == nullptr || curve->exponent == 1 || !repays_table) return nullptr;
  // A power takes some fifty operations, so each value's is worked out once.
  return table_stage(std::move(input), operation, [&](f32 sample) {
    return (*curve)({0, sample, 0, 0, 0});
  });
}

Formula try_without_division(const Operation& operation) {
  const auto& formula = operation.as<Formula>();
  const auto* scale = std::get_if<scalar::Scale>(&formula.rule);
  const Format& input = operation.input();
  const Type type = operation.output().type;
  constexpr Index kUsesToRepayTrial = 32;
  if (scale == nullptr || input.type == Type::f32 || (type != Type::u8 && type != Type::u16) ||
      input.width * input.height < kUsesToRepayTrial * white(input.type))
    return formula;

  scalar::Scale product = *scale;
  std::ranges::fill(product.divisor, 1.0F);
  const auto rounded =
      type == Type::u8 ? [](f32 value) -> int { return scalar::to_sample<u8>(value); }
                       : [](f32 value) -> int { return scalar::to_sample<u16>(value); };
  for (int c = 0; c < operation.output().channels; ++c) {
    product.multiplier[c] /= scale->divisor[c];
    product.offset[c] /= scale->divisor[c];
    for (int value = 0; value <= white(input.type); ++value) {
      const scalar::Operands in{c, static_cast<f32>(value), 0, 0, 0};
      if (rounded(product(in)) != rounded((*scale)(in))) return formula;
    }
  }
  return {product};
}

}  // namespace

StagePtr formula_shortcut(StagePtr& input, StagePtr& second, const Operation& operation) {
  const Format& format = operation.input();
  if (has_alike_integers(operation.graph, operation.graph[operation.id])) {
    const auto make = format.type == Type::u8 ? alike_stage<u8> : alike_stage<u16>;
    if (StagePtr stage = make(input, second, operation)) return stage;
  }
  return format.channels == operation.output().channels ? scale_to_bytes_stage(input, operation)
                                                        : nullptr;
}

bool has_integer_shortcut(const Graph& graph, const Node& node) {
  return has_alike_integers(graph, node) && whole_rule(*node.as<Formula>(), node.format);
}

const Formula& without_division(const Operation& operation) {
  return operation.tables([&] { return try_without_division(operation); });
}

}  // namespace pixfuse::cpu
