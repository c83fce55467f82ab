#include "cpu/stages/points/shortcuts.hpp"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "cpu/stages/points/chunks.hpp"
#include "cpu/stages/points/map.hpp"
#include "cpu/stages/rows/input_row.hpp"
#include "cpu/stages/rows/paint.hpp"
#include "primitives/types.hpp"

namespace pixfuse::cpu {
namespace {

/// Whole numbers, added or subtracted with saturation.
struct WholeRule {
  Combination::Operation operation;
  std::array<f32, kMaxChannels> constant = {};  ///< Takes the place of an absent second image.
  bool constant_comes_first = false;
};

std::optional<WholeRule> whole_rule(const Node& node) {
  const Format& format = node.format;
  WholeRule rule{Combination::Operation::subtract};
  if (const auto found = as_combination(node.as<PixelProgram>())) {
    using enum Combination::Operation;
    rule.operation = found->operation;
    const bool is_sum =
        rule.operation == add || rule.operation == subtract || rule.operation == difference;
    if (rule.operation != mask && !(is_sum && found->scale == 1)) return std::nullopt;
    rule.constant = found->constant.value_or(PerChannel{});
  } else if (const auto scale = as_rescaling(node.as<PixelProgram>())) {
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

/// The processor follows a run of many rows by itself, and hints then only get in its way.
Index look_ahead_for(Index run_bytes) { return run_bytes >= 2 * kLookAhead ? 0 : kLookAhead; }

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
    const Index ahead = look_ahead_for(pixels_ * first_.pixel_bytes());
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

template <class T>
class CombineAsFloatsStage final : public Stage {
 public:
  CombineAsFloatsStage(StagePtr input, StagePtr second, const Combination& rule,
                       const Operation& operation)
      : first_(std::move(input), operation.input().pixel_bytes()),
        second_(std::move(second), first_.pixel_bytes()),
        combine_(operation.kernels.get<PointKernels<T>>().combine_as_floats),
        rule_(rule) {}

  void start(const Frame& frame, const Region& region) override {
    first_.start(frame, region);
    second_.start(frame, region);
    bytes_ = region.columns.size() * first_.pixel_bytes();
  }

  const Byte* produce(Index y, Byte* out) override {
    // Bytes take so long to compute that memory would idle without hints.
    const Index ahead = sizeof(T) == 1 ? kLookAhead : look_ahead_for(bytes_);
    combine_(rule_, row_of<T>(first_.row(y)), row_of<T>(second_.row(y)), ahead, row_of<T>(out),
             bytes_ / Index{sizeof(T)});
    return out;
  }

 private:
  InputRow first_;
  InputRow second_;
  decltype(PointKernels<T>::combine_as_floats) combine_;
  Combination rule_;
  Index bytes_ = 0;
};

template <class T>
StagePtr fill_hidden_stage(StagePtr input, const HiddenFill& rule, const Operation& operation) {
  const int channels = operation.input().channels;
  const auto kernel = operation.kernels.get<PointKernels<T>>().fill_hidden_pixels;
  std::array<T, kMaxChannels> fill{};
  std::ranges::transform(rule.colour, fill.begin(), scalar::to_sample<T>);
  return map_stage(std::move(input), operation.input().pixel_bytes(), [=](const Run& run) {
    kernel(row_of<T>(run.in), fill.data(), channels, row_of<T>(run.out), run.pixels());
  });
}

/// Whether the node's inputs are those that its program reads, and have the result's channels.
bool has_alike_images(const Graph& graph, const Node& node) {
  int images = 1;
  for (const Instruction& each : node.as<PixelProgram>()->code)
    images = std::max(images, each.image + 1);
  return std::ssize(node.inputs) == images && std::ranges::all_of(node.inputs, [&](NodeId id) {
           return graph[id].format.channels == node.format.channels;
         });
}

/// Whether they have its type too.
bool has_alike_samples(const Graph& graph, const Node& node) {
  return has_alike_images(graph, node) && std::ranges::all_of(node.inputs, [&](NodeId id) {
           return graph[id].format.type == node.format.type;
         });
}

/// For such images.
template <class T>
StagePtr alike_stage(StagePtr& input, StagePtr& second, const Operation& operation) {
  const Node& node = operation.graph[operation.id];
  if constexpr (!scalar::kIsReal<T>) {
    if (const auto rule = whole_rule(node)) {
      return std::make_unique<WholeStage<T>>(std::move(input), std::move(second), *rule, operation);
    }
    const auto fill = as_hidden_fill(node.as<PixelProgram>());
    if (fill && node.format.channels % 2 == 0)
      return fill_hidden_stage<T>(std::move(input), *fill, operation);
  }
  const auto combination = as_combination(node.as<PixelProgram>());
  if (!second || !combination || combination->constant ||
      combination->operation == Combination::Operation::mask)
    return nullptr;
  return std::make_unique<CombineAsFloatsStage<T>>(std::move(input), std::move(second),
                                                   *combination, operation);
}

}  // namespace

StagePtr alike_shortcut(std::vector<StagePtr>& inputs, const Operation& operation) {
  if (!has_alike_samples(operation.graph, operation.graph[operation.id])) return nullptr;
  StagePtr none;
  return with_sample(operation.input().type, [&]<class T>(T) {
    return alike_stage<T>(inputs.front(), inputs.size() > 1 ? inputs[1] : none, operation);
  });
}

bool is_saturating_sum(const Graph& graph, const Node& node) {
  return node.format.type != Type::f32 && has_alike_samples(graph, node) && whole_rule(node);
}

std::optional<Rescaling> without_division(const Graph& graph, const Node& node) {
  constexpr Index kUsesToRepayTrial = 24;
  const std::optional<Rescaling> scale = as_rescaling(node.as<PixelProgram>());
  if (!scale || !has_alike_images(graph, node)) return std::nullopt;
  const int channels = node.format.channels;
  if (std::count(scale->divisor.begin(), scale->divisor.begin() + channels, 1.0F) == channels)
    return scale;
  const Format& input = graph[node.inputs.front()].format;
  const Type type = node.format.type;
  if (input.type == Type::f32 || (type != Type::u8 && type != Type::u16) ||
      input.width * input.height * channels < kUsesToRepayTrial * white(input.type))
    return std::nullopt;

  Rescaling product;
  const auto rounded =
      type == Type::u8 ? [](f32 value) -> int { return scalar::to_sample<u8>(value); }
                       : [](f32 value) -> int { return scalar::to_sample<u16>(value); };
  for (int c = 0; c < channels; ++c) {
    product.multiplier[c] = scale->multiplier[c] / scale->divisor[c];
    product.offset[c] = scale->offset[c] / scale->divisor[c];
    const auto is_as_first = [&](const PerChannel& each) { return each[c] == each[0]; };
    if (c > 0 && std::ranges::all_of(std::array{scale->multiplier, scale->offset, scale->divisor},
                                     is_as_first))
      continue;
    for (int sample = 0; sample <= white(input.type); ++sample) {
      const auto value = static_cast<f32>(sample);
      const f32 quotient = (value * scale->multiplier[c] + scale->offset[c]) / scale->divisor[c];
      if (rounded(value * product.multiplier[c] + product.offset[c]) != rounded(quotient))
        return std::nullopt;
    }
  }
  return product;
}

StagePtr scale_to_bytes_stage(StagePtr& input, const Rescaling& scale, const Operation& operation) {
  const Format& format = operation.input();
  if (operation.output().type != Type::u8 ||
      !has_alike_images(operation.graph, operation.graph[operation.id])) {
    return nullptr;
  }
  for (const PerChannel& each : {scale.multiplier, scale.offset, scale.divisor}) {
    if (std::count(each.begin(), each.begin() + format.channels, each[0]) != format.channels)
      return nullptr;
  }
  const auto kernel = operation.kernels.scale_to_bytes[static_cast<int>(format.type)];
  return map_stage(std::move(input), format.pixel_bytes(),
                   [kernel, scale, channels = format.channels](const Run& run) {
                     kernel(run.in, scale.multiplier[0], scale.offset[0], scale.divisor[0], run.out,
                            run.pixels() * channels);
                   });
}

}  // namespace pixfuse::cpu
