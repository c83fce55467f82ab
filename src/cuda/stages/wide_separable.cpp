// See kernels/wide_separable.hpp.
#include <algorithm>
#include <utility>

#include "cuda/stages/band.hpp"
#include "cuda/stages/quotient.hpp"
#include "cuda/stages/stages.hpp"

namespace pixfuse::cuda {
namespace {

constexpr int kMostWideRegisters = 160;
/// Its block then runs alone, which still beats no tile.
constexpr int kMostRegistersWithAlpha = 240;
constexpr std::int64_t kWhite = 0xffff;
constexpr std::int64_t kWordValues = std::int64_t{1} << 32;

struct WideArithmetic {
  Separable taps;
  int digits = 0;
  int planes = 0;  ///< The bytes of a horizontal sum.
  device::Divisor divisor;
  bool weighs_alpha = false;
};

/// Taps must have so many bytes, and horizontal sums two more.
bool fits(const Separable& taps, int digits) {
  const std::int64_t limit = std::int64_t{1} << 8 * digits;
  return std::max(std::ranges::max(taps.row), std::ranges::max(taps.column)) < limit &&
         total_of(taps.row) <= limit;
}

std::optional<WideArithmetic> arithmetic_for(const Linear& linear, const Separable& taps) {
  if (linear.weigh_alpha) {
    const auto suits = [](const Taps& axis) {
      return std::ranges::max(axis) <= 0xff && total_of(axis) <= 0xffff;
    };
    if (!suits(taps.row) || !suits(taps.column) || linear.bias != linear.divisor / 2)
      return std::nullopt;
    const int planes = fits(taps, 1) && linear.divisor <= 1 << 16 ? 3 : 4;
    return {{taps, 1, planes, {linear.divisor, 0, 0}, true}};
  }
  const std::int64_t greatest = sum_range(linear, kWhite).greatest + linear.bias;
  if (linear.bias < 0 || greatest / linear.divisor > kWhite) return std::nullopt;
  if (fits(taps, 1) && std::in_range<int>(greatest)) {
    if (const auto divisor = plan_reciprocal(linear, greatest)) return {{taps, 1, 3, *divisor}};
  }
  if (kWordValues % linear.divisor != 0 || linear.bias > linear.divisor / 2) return std::nullopt;
  const std::int64_t scale = kWordValues / linear.divisor;
  for (std::int64_t across = 1; across <= scale; across *= 2) {
    Separable scaled = taps;
    for (std::int64_t& tap : scaled.row) tap *= across;
    for (std::int64_t& tap : scaled.column) tap *= scale / across;
    if (fits(scaled, 2)) return {{std::move(scaled), 2, 4, {linear.bias * scale, 1, 0}}};
  }
  return std::nullopt;
}

int bytes_of_sample(const WideArithmetic& arithmetic) { return arithmetic.weighs_alpha ? 1 : 2; }

class WideSeparableStage final : public StripStage {
 public:
  WideSeparableStage(const Reach& reach, int channels, WideArithmetic arithmetic)
      : StripStage({bytes_of_sample(arithmetic) * channels,
                    bytes_of_sample(arithmetic) * kSliceTerms, device::kWordBytes, 1, 8, 64}),
        reach_(reach),
        arithmetic_(std::move(arithmetic)),
        across_{reach.left, reach.right, channels, round_up(reach.left * channels, 2), 16},
        down_{reach.top, reach.bottom, 1, reach.top, 16} {}

  [[nodiscard]] int registers() const {
    return 32 + (2 * digits() + 2) * across_.slices() + 2 * (digits() + planes()) * down_.slices();
  }

  void write(const Site& site) const override {
    KernelWriter& kernel = site.kernel;
    kernel.include("wide_separable.hpp");
    const device::WideSeparableData data{kernel.table(by_digit(across_, arithmetic_.taps.row)),
                                         kernel.table(by_digit(down_, arithmetic_.taps.column)),
                                         arithmetic_.divisor};
    const std::string type =
        instance("WideSeparable", site.strips(), across_.stride, reach_type(reach_), digits(),
                 planes(), literal(arithmetic_.weighs_alpha));
    kernel.run(kernel.argument(type, data), site.block, site.inputs[0], site.output);
  }

 private:
  [[nodiscard]] int digits() const { return arithmetic_.digits; }
  [[nodiscard]] int planes() const { return arithmetic_.planes; }
  [[nodiscard]] int rows_read(int rows) const { return round_up(rows + reach_.height() - 1, 8); }

  [[nodiscard]] double cost(int rows) const override {
    const int for_alpha = arithmetic_.weighs_alpha ? 6 : 0;
    const int first = (4 + 2 * digits() + for_alpha) * across_.slices() + 4 * digits() + 8;
    const int second = planes() * digits() * down_.slices() + 20 + 6 * for_alpha * (planes() - 2);
    return 10 + rows_read(rows) / 8.0 * first + 2 * ceil_div(rows, 16) * second;
  }

  void complete(Work& work) const override {
    if (registers() > kMostWideRegisters) work.registers = registers();
    const Region& covered = work.covered;
    const int bytes = bytes_of_sample(arithmetic_);
    const int left = covered.left - bytes * across_.lead;
    const int top = covered.top - down_.lead;
    work.reads[0] = {left, top,
                     left + covered.width() + bytes * (across_.slices() - 1) * kSliceTerms,
                     top + rows_read(covered.height())};
  }

  [[nodiscard]] std::vector<device::Words<2>> by_digit(const Band& band, Taps taps) const {
    std::vector<device::Words<2>> all;
    for (int digit = 0; digit < digits(); ++digit) {
      std::ranges::copy(band.operands(taps, in_order, row_of_term), std::back_inserter(all));
      for (std::int64_t& tap : taps) tap /= 256;
    }
    return all;
  }

  Reach reach_;
  WideArithmetic arithmetic_;
  Band across_;
  Band down_;
};

}  // namespace

std::unique_ptr<Stage> wide_separable_stage(const Linear& linear, int channels) {
  const auto* taps = std::get_if<Separable>(&linear.weights);
  if (taps == nullptr || linear.border.rule == BorderRule::shrink) return nullptr;
  std::optional<WideArithmetic> arithmetic = arithmetic_for(linear, *taps);
  if (!arithmetic) return nullptr;
  auto stage = std::make_unique<WideSeparableStage>(linear.reach, channels, std::move(*arithmetic));
  const int most = linear.weigh_alpha ? kMostRegistersWithAlpha : kMostWideRegisters;
  return stage->registers() <= most ? std::move(stage) : nullptr;
}

}  // namespace pixfuse::cuda
