// See kernels/separable.hpp.
#include <algorithm>
#include <numeric>
#include <utility>

#include "cuda/stages/band.hpp"
#include "cuda/stages/quotient.hpp"
#include "cuda/stages/stages.hpp"

namespace pixfuse::cuda {
namespace {

using device::kLanes;

constexpr int kMostRegisters = 160;

/// Operand A of each slice and lane. The functions renumber its rows and its terms.
std::vector<device::Words<2>> operands(const Band& band, const Taps& taps, int (*result_of)(int),
                                       int (*term_of)(int)) {
  std::vector<device::Words<2>> words;
  for (int slice = 0; slice < band.slices(); ++slice) {
    for (int lane = 0; lane < kLanes; ++lane) {
      device::Words<2>& operand = words.emplace_back();
      for (int half = 0; half < 2; ++half) {
        for (int i = 0; i < 4; ++i) {
          const int term = slice * kSliceTerms + term_of(lane % 4 * 4 + i);
          operand.word[half] |= band.weight(taps, result_of(lane / 4 + 8 * half), term) << 8 * i;
        }
      }
    }
  }
  return words;
}

class SeparableStage final : public StripStage {
 public:
  SeparableStage(Linear linear, int channels, const Quotient& quotient)
      : StripStage({channels, 16, device::kWordBytes, 1, 8, 128}),
        linear_(std::move(linear)),
        channels_(channels),
        quotient_(quotient),
        across_(Band::across(linear_.reach.left, linear_.reach.right, channels, 16)),
        down_{linear_.reach.top, linear_.reach.bottom, 1, linear_.reach.top, 16} {}

  [[nodiscard]] int registers() const { return 28 + 3 * across_.slices() + 6 * down_.slices(); }

  [[nodiscard]] bool takes_points() const override { return true; }

  [[nodiscard]] double cost(int rows) const override {
    const double first = rows_read(rows) / 8.0 * (2 * across_.slices() + 4);
    const double second = ceil_div(rows, 16) * (4 * down_.slices() + 8);
    return 10 + first + second + rows / 8.0 * (quotient_.cost + 1);
  }

  void complete(Work& work) const override {
    const Region& covered = work.covered;
    const int left = covered.left - across_.lead;
    const int top = covered.top - down_.lead;
    work.reads[0] = {left, top, left + covered.width() + (across_.slices() - 1) * kSliceTerms,
                     top + rows_read(covered.height())};
  }

  void write(const Site& site) const override {
    KernelWriter& kernel = site.kernel;
    kernel.include("separable.hpp");
    const auto& taps = std::get<Separable>(linear_.weights);
    const bool shrinks = linear_.border.rule == BorderRule::shrink;
    const std::string stage = kernel.argument(
        instance("Separable", site.strips(), channels_, reach_type(linear_.reach), quotient_.type,
                 literal(shrinks)),
        device::SeparableData{kernel.table(operands(across_, taps.row, byte_of_row, in_order)),
                              kernel.table(operands(down_, taps.column, in_order, row_of_term)),
                              quotient_.divisor});
    kernel.run(stage, site.block, site.inputs[0], site.points, site.output);
  }

 private:
  [[nodiscard]] int rows_read(int rows) const {
    return round_up(rows + linear_.reach.height() - 1, 8);
  }

  Linear linear_;
  int channels_;
  Quotient quotient_;
  Band across_;
  Band down_;
};

bool are_bytes(const Taps& taps) { return *std::max_element(taps.begin(), taps.end()) <= 255; }

}  // namespace

std::unique_ptr<Stage> separable_stage(const Linear& linear, int channels) {
  const auto* taps = std::get_if<Separable>(&linear.weights);
  if (taps == nullptr || !are_bytes(taps->row) || !are_bytes(taps->column)) return nullptr;
  const auto row_total = std::accumulate(taps->row.begin(), taps->row.end(), std::int64_t{0});
  const auto quotient = plan_quotient(linear);
  if (255 * row_total > 0xffff || !quotient) return nullptr;

  auto stage = std::make_unique<SeparableStage>(linear, channels, *quotient);
  return stage->registers() <= kMostRegisters ? std::move(stage) : nullptr;
}

}  // namespace pixfuse::cuda
