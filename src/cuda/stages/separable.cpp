// See kernels/separable.hpp.
#include <algorithm>
#include <numeric>
#include <utility>

#include "cuda/stages/band.hpp"
#include "cuda/stages/costs.hpp"
#include "cuda/stages/quotient.hpp"
#include "cuda/stages/stages.hpp"

namespace pixfuse::cuda {
namespace {

/// A thread can have 255. Few blocks run at once then, which still beats a window with no tile.
constexpr int kMostRegisters = 240;

/// The taps, and how their sums become results.
struct Arithmetic {
  Separable taps;
  Quotient quotient;
  std::int64_t start = 0;
  int planes = 2;  ///< The bytes of a horizontal sum.
  bool may_factor = true;

  /// Taps must be bytes, and so must each plane.
  [[nodiscard]] bool fits() const {
    return std::max(std::ranges::max(taps.row), std::ranges::max(taps.column)) <= 255 &&
           255 * total_of(taps.row) < std::int64_t{1} << 8 * planes;
  }

  /// See `SeparableData::high_factor`; 0 if there is none.
  [[nodiscard]] device::u32 high_factor() const {
    if (planes > 2 || !may_factor) return 0;
    const std::int64_t highest = 255 * total_of(taps.row) / 256;
    for (int factor = 2; factor <= 256; factor *= 2) {
      if (highest * factor <= 255 && std::ranges::max(taps.column) * 256 / factor <= 255) {
        return factor;
      }
    }
    return 0;
  }

  [[nodiscard]] const char* carry() const {
    if (planes > 2) return "Carry::dropped";
    return high_factor() != 0 ? "Carry::factored" : "Carry::shifted";
  }

  /// Instructions for each word, after the products.
  [[nodiscard]] double cost() const {
    return quotient.cost + (high_factor() != 0 ? 1 : 5.5 * (planes - 1));
  }
};

bool never_saturates(const Linear& linear) {
  return linear.bias >= 0 && sum_range(linear, 255).greatest + linear.bias < 256 * linear.divisor;
}

/// A power of two is scaled up to 2^8 or 2^16, and the result is then one byte of each sum.
std::vector<Arithmetic> ways_without_division(const Linear& linear) {
  std::vector<Arithmetic> ways;
  if (0x10000 % linear.divisor != 0 || !never_saturates(linear)) return ways;
  const bool is_small = linear.divisor <= 0x100;
  const std::int64_t scale = (is_small ? 0x100 : 0x10000) / linear.divisor;
  for (std::int64_t across = 1; across <= scale; across *= 2) {
    Arithmetic& way = ways.emplace_back(Arithmetic{std::get<Separable>(linear.weights),
                                                   {"ByteOf", {0, is_small ? 0x51 : 0x62, 0}, 3},
                                                   linear.bias * scale});
    for (std::int64_t& tap : way.taps.row) tap *= across;
    for (std::int64_t& tap : way.taps.column) tap *= scale / across;
  }
  return ways;
}

/// With three planes the kernel gives `(start + sum) / 2^16`, rounded down. Its quotient takes the
/// rest of the bias and of the divisor.
std::optional<Arithmetic> way_with_three_planes(Linear linear) {
  constexpr std::int64_t kDropped = 1 << 16;
  auto& taps = std::get<Separable>(linear.weights);
  // The planner may have cancelled a factor of the divisor that is needed here.
  const std::int64_t scale = kDropped / std::gcd(linear.divisor, kDropped);
  if (scale > 255 / std::max<std::int64_t>(std::ranges::max(taps.column), 1)) return std::nullopt;
  if (linear.divisor > std::int64_t{1} << 36 || !never_saturates(linear)) return std::nullopt;
  for (std::int64_t& tap : taps.column) tap *= scale;
  linear.bias *= scale;
  linear.divisor *= scale;
  const std::int64_t greatest = sum_range(linear, 255).greatest + linear.bias;
  // A window with the same range of sums, for the proof that its division is exact.
  const Linear rest{.reach = {},
                    .border = {},
                    .weights = Dense{{ceil_div(greatest, 255 * kDropped)}},
                    .bias = linear.bias / kDropped,
                    .divisor = linear.divisor / kDropped};
  const auto quotient = plan_quotient(rest);
  if (!quotient) return std::nullopt;
  return Arithmetic{taps, *quotient, linear.bias % kDropped, 3};
}

/// A long band starts on a chunk boundary, as its strips then do, so that it takes fewer loads.
bool is_long(const Band& band) { return band.slices() >= 4; }

Band band_across(const Reach& reach, int channels) {
  Band band = Band::across(reach.left, reach.right, channels, 16);
  if (is_long(band)) band.lead = round_up(band.lead, device::kChunkBytes);
  return band;
}

class SeparableStage final : public StripStage {
 public:
  SeparableStage(const Linear& linear, int channels, Arithmetic arithmetic)
      : StripStage({channels, 16,
                    is_long(band_across(linear.reach, channels)) ? device::kChunkBytes
                                                                 : device::kWordBytes,
                    1, 8, 128}),
        reach_(linear.reach),
        shrinks_(linear.border.rule == BorderRule::shrink),
        arithmetic_(std::move(arithmetic)),
        finishing_cost_(arithmetic_.cost()),
        across_(band_across(reach_, channels)),
        down_{reach_.top, reach_.bottom, 1, reach_.top, 16} {}

  [[nodiscard]] int registers() const {
    return 28 + 3 * across_.slices() + (2 + 2 * arithmetic_.planes) * down_.slices();
  }

  [[nodiscard]] bool takes_points() const override { return true; }

  [[nodiscard]] double cost(int rows) const override {
    const int slices = across_.slices();
    const int loads = slices / 2 + slices % 4;
    const double first =
        kCostOfSharedAccess * (is_long(across_) ? loads : slices) + cost_of_products(slices) + 4;
    const double second = 2 * arithmetic_.planes * cost_of_products(down_.slices());
    return 10 + rows_read(rows) / 8.0 * first + ceil_div(rows, 16) * second +
           rows / 8.0 * (finishing_cost_ + kCostOfSharedAccess);
  }

  void complete(Work& work) const override {
    work.registers = registers();
    const Region& covered = work.covered;
    const int left = covered.left - across_.lead;
    const int top = covered.top - down_.lead;
    work.reads[0] = {left, top, left + covered.width() + (across_.slices() - 1) * kSliceTerms,
                     top + rows_read(covered.height())};
  }

  void write(const Site& site) const override {
    KernelWriter& kernel = site.kernel;
    kernel.include("separable.hpp");
    const auto& [taps, quotient, bias, planes, may_factor] = arithmetic_;
    const auto start = static_cast<device::u32>(bias);
    const device::u32 factor = arithmetic_.high_factor();
    const std::string stage = kernel.argument(
        instance("Separable", site.strips(), across_.stride, reach_type(reach_), across_.lead,
                 arithmetic_.carry(), quotient.type, literal(shrinks_)),
        device::SeparableData{
            kernel.table(across_.operands(taps.row, byte_of_row, in_order)),
            kernel.table(down_.operands(taps.column, in_order, row_of_term)),
            kernel.table(std::vector<device::Words<4>>{{{start, start, start, start}}}),
            quotient.divisor, factor, factor != 0 ? 256 / factor : 0});
    kernel.run(stage, site.block, site.inputs[0], site.points, site.output);
  }

 private:
  [[nodiscard]] int rows_read(int rows) const { return round_up(rows + reach_.height() - 1, 8); }

  Reach reach_;
  bool shrinks_;
  Arithmetic arithmetic_;
  double finishing_cost_;
  Band across_;
  Band down_;
};

std::unique_ptr<Stage> cheapest_stage(const Linear& linear, int channels,
                                      std::vector<Arithmetic> ways) {
  std::erase_if(ways, [](const Arithmetic& way) { return !way.fits(); });
  for (Arithmetic& way : ways) way.may_factor = !linear.weights_change;
  if (ways.empty()) return nullptr;
  auto stage = std::make_unique<SeparableStage>(linear, channels,
                                                std::ranges::min(ways, {}, &Arithmetic::cost));
  return stage->registers() <= kMostRegisters ? std::move(stage) : nullptr;
}

}  // namespace

std::unique_ptr<Stage> separable_stage(const Linear& linear, int channels) {
  const auto* taps = std::get_if<Separable>(&linear.weights);
  if (taps == nullptr) return nullptr;
  std::vector<Arithmetic> ways;
  // Near an edge, `shrink` needs the plain sums.
  if (linear.border.rule != BorderRule::shrink) {
    ways = ways_without_division(linear);
    if (auto way = way_with_three_planes(linear)) ways.push_back(std::move(*way));
  }
  if (const auto quotient = plan_quotient(linear)) ways.push_back({*taps, *quotient});
  return cheapest_stage(linear, channels, std::move(ways));
}

std::unique_ptr<Stage> above_mean_stage(const Linear& linear, int channels, int least_difference) {
  const auto* taps = std::get_if<Separable>(&linear.weights);
  if (taps == nullptr || linear.border.rule == BorderRule::shrink || linear.divisor > 0x7fff ||
      !never_saturates(linear)) {
    return nullptr;
  }
  // `v - mean >= least` is `mean + least - 1 < v`.
  const Quotient below{"Below", {0, static_cast<int>(linear.divisor), 0}, 8};
  const std::int64_t start = linear.bias + linear.divisor * (least_difference - 1);
  return cheapest_stage(linear, channels, {{*taps, below, start}});
}

}  // namespace pixfuse::cuda
