// See kernels/weighted.hpp.
#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>
#include <utility>

#include "core/numbers.hpp"
#include "cuda/stages/blend.hpp"
#include "cuda/stages/stages.hpp"
#include "primitives/types.hpp"

namespace pixfuse::cuda {
namespace {

// The code grows with the window.
constexpr int kLongestWeightedSide = 33;
/// Beyond this, two launches of kernels/runs.hpp are faster, and compile sooner.
constexpr int kMostWidthAndHeightOfReals = 48;
constexpr int kMostDenseTaps = 225;
constexpr int kMostDenseProducts = 600;
/// Each row of the window holds two registers for each sample.
constexpr int kTallestInPairs = 17;

struct WeightedArithmetic {
  Blend blend;
  bool separable = false;
  const char* tap = "float";
  const char* row_sum = "float";
  const char* sum = "float";
  std::vector<device::u32> taps = {};  ///< As their bits.
  int per_thread = 1;
  bool symmetric = false;
  bool unrolled = true;
};

bool fits(const Reach& reach, bool separable) {
  return std::max(reach.width(), reach.height()) <= kLongestWeightedSide &&
         (separable || reach.width() * reach.height() <= kMostDenseTaps);
}

/// Longer code takes seconds to compile. A dense window has short strips instead.
bool is_unrolled(const auto& linear, bool separable) {
  const bool divides_by_sums = linear.weigh_alpha || linear.border.rule == BorderRule::shrink;
  return !separable || linear.reach.width() + linear.reach.height() <= (divides_by_sums ? 10 : 38);
}

StripShape shape_for(const Reach& reach, const Format& format,
                     const WeightedArithmetic& arithmetic) {
  const int bytes = sample_bytes(format.type) * arithmetic.per_thread;
  const int products = (format.alpha ? 2 : arithmetic.per_thread) * reach.width() * reach.height();
  const int separable_rows = arithmetic.unrolled ? 32 : 128;
  return {.pixel_bytes = format.pixel_bytes(),
          .bytes = bytes,
          .alignment = bytes,
          .most_rows =
              arithmetic.separable ? separable_rows : std::min(kMostDenseProducts / products, 32)};
}

/// The same window with a divisor of 2^32, which costs nothing to divide by, if its taps allow.
Linear over_two_to_the_32(Linear linear, Type type) {
  constexpr std::int64_t kWanted = std::int64_t{1} << 32;
  auto* separable = std::get_if<Separable>(&linear.weights);
  if (separable == nullptr || kWanted % linear.divisor != 0 || linear.weigh_alpha ||
      linear.border.rule == BorderRule::shrink || linear.bias < 0 ||
      (sum_range(linear, white(type)).greatest + linear.bias) / linear.divisor > white(type)) {
    return linear;
  }
  const std::int64_t factor = kWanted / linear.divisor;
  if (std::ranges::max(separable->column) > std::numeric_limits<int>::max() / factor) return linear;
  for (std::int64_t& tap : separable->column) tap *= factor;
  linear.bias *= factor;
  linear.divisor = kWanted;
  return linear;
}

class WeightedStage final : public StripStage {
 public:
  WeightedStage(const Reach& reach, const Format& format, WeightedArithmetic arithmetic)
      : StripStage(shape_for(reach, format, arithmetic)),
        reach_(reach),
        format_(format),
        arithmetic_(std::move(arithmetic)) {}

  [[nodiscard]] int argument_bytes() const override {
    return static_cast<int>(arithmetic_.taps.size() * sizeof(device::u32));
  }

  void write(const Site& site) const override {
    KernelWriter& kernel = site.kernel;
    kernel.include("weighted.hpp");
    const auto& [blend, separable, tap, row_sum, sum, taps, per_thread, symmetric, unrolled] =
        arithmetic_;
    const std::string finish = kernel.argument(blend.type, blend.data);
    const std::string weights =
        kernel.argument(instance("Taps", tap, taps.size()), taps.data(), argument_bytes());
    const std::string stage =
        instance("Weighted", site.strips(), pixel_type(format_), reach_type(reach_),
                 !separable ? "Form::dense" : (symmetric ? "Form::symmetric" : "Form::separable"),
                 row_sum, sum, per_thread, literal(unrolled));
    kernel.run(stage + "()", site.block, finish, weights, site.inputs[0], site.output);
  }

 private:
  [[nodiscard]] double cost(int rows) const override {
    const int per_row_read = reach_.width() * (arithmetic_.separable ? 3 : 1);
    const int per_result = 2 * reach_.height() * (arithmetic_.separable ? 1 : reach_.width());
    const int rows_read = rows + reach_.height() - 1;
    const int rows_summed = arithmetic_.unrolled ? rows : rows_read;
    return 15 + arithmetic_.per_thread *
                    (per_row_read * rows_read + per_result * rows_summed + 6 * rows);
  }

  void complete(Work& work) const override {
    const auto bytes = [&](int pixels) {
      return round_up(pixels * pixel_bytes(), device::kWordBytes);
    };
    work.reads[0] =
        work.covered.grown({bytes(reach_.left), reach_.top, bytes(reach_.right), reach_.bottom});
  }

  Reach reach_;
  Format format_;
  WeightedArithmetic arithmetic_;
};

}  // namespace

std::unique_ptr<Stage> weighted_stage(const Linear& given, const Format& format) {
  const Linear linear = over_two_to_the_32(given, format.type);
  const auto* separable = std::get_if<Separable>(&linear.weights);
  if (!fits(linear.reach, separable != nullptr)) return nullptr;

  WeightedArithmetic arithmetic{blend_of(linear, format.type), separable != nullptr, "u32", "u32",
                                "u64"};
  if (format.type == Type::u16 && !linear.weigh_alpha && linear.reach.height() <= kTallestInPairs)
    arithmetic.per_thread = 2;
  arithmetic.unrolled = is_unrolled(linear, arithmetic.separable);
  Taps taps = separable != nullptr ? separable->row : std::get<Dense>(linear.weights).taps;
  if (separable != nullptr) {
    const std::int64_t largest_term =
        std::int64_t{white(format.type)} * (linear.weigh_alpha ? white(format.type) : 1);
    if (std::accumulate(taps.begin(), taps.end(), std::int64_t{0}) > 0xffff'ffff / largest_term) {
      arithmetic.row_sum = "u64";
    }
    arithmetic.symmetric = std::equal(taps.begin(), taps.end(), taps.rbegin());
    taps.insert(taps.end(), separable->column.begin(), separable->column.end());
  } else if (!linear.weigh_alpha) {
    arithmetic.tap = arithmetic.row_sum = "int";
    arithmetic.sum = "i64";
  }
  if (separable == nullptr && linear.divisor < std::int64_t{1} << 32 &&
      sums_fit_word(linear, format.type))
    arithmetic.sum = arithmetic.tap;
  for (const std::int64_t tap : taps) {
    if (!std::in_range<int>(tap)) return nullptr;
    arithmetic.taps.push_back(static_cast<device::u32>(tap));
  }
  return std::make_unique<WeightedStage>(linear.reach, format, std::move(arithmetic));
}

std::unique_ptr<Stage> make_stage(const RealLinear& linear, const Subject& subject) {
  const Format& format = subject.input;
  WeightedArithmetic arithmetic{blend_of(linear), !linear.column.empty()};
  if (!fits(linear.reach, arithmetic.separable) ||
      linear.reach.width() + linear.reach.height() > kMostWidthAndHeightOfReals) {
    return nullptr;
  }
  arithmetic.unrolled = is_unrolled(linear, arithmetic.separable);
  for (const auto* taps : {&linear.row, &linear.column}) {
    for (const float tap : *taps) arithmetic.taps.push_back(std::bit_cast<device::u32>(tap));
  }
  return std::make_unique<WeightedStage>(linear.reach, format, std::move(arithmetic));
}

}  // namespace pixfuse::cuda
