// See kernels/separable.hpp.
#include <algorithm>
#include <numeric>
#include <utility>

#include "cuda/stages/band.hpp"
#include "cuda/stages/quotient.hpp"
#include "cuda/stages/stage.hpp"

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

int in_order(int index) { return index; }
int byte_of_row(int row) { return row % 8 / 2 * 4 + row / 8 * 2 + row % 2; }
int row_of_term(int term) { return term % 4 / 2 * 8 + term / 4 * 2 + term % 2; }

class SeparableStage final : public Stage {
 public:
  SeparableStage(Linear linear, int channels, const Quotient& quotient)
      : linear_(std::move(linear)),
        channels_(channels),
        quotient_(quotient),
        across_(Band::across(linear_.reach.left, linear_.reach.right, channels, 16)),
        down_{linear_.reach.top, linear_.reach.bottom, 1, linear_.reach.top, 16} {}

  [[nodiscard]] int registers() const { return 28 + 3 * across_.slices() + 6 * down_.slices(); }

  [[nodiscard]] StripShape shape() const override { return {16, 1, 8, 128}; }

  [[nodiscard]] double cost(int rows) const override {
    const double first = rows_read(rows) / 8.0 * (2 * across_.slices() + 4);
    const double second = ceil_div(rows, 16) * (4 * down_.slices() + 8);
    return 10 + first + second + rows / 8.0 * (quotient_.cost + 1);
  }

  [[nodiscard]] Region reads(const Region& covered) const override {
    const int left = covered.left - across_.lead;
    const int top = covered.top - down_.lead;
    return {left, top, left + covered.width() + (across_.slices() - 1) * kSliceTerms,
            top + rows_read(covered.height())};
  }

  std::string write(KernelWriter& kernel, const std::string& strips, int /*rows*/) const override {
    const auto& taps = std::get<Separable>(linear_.weights);
    const bool shrinks = linear_.border.rule == BorderRule::shrink;
    return kernel.argument(
        instance("Separable", strips, channels_, reach_type(linear_.reach), quotient_.type,
                 shrinks ? "true" : "false"),
        device::SeparableData{kernel.table(operands(across_, taps.row, byte_of_row, in_order)),
                              kernel.table(operands(down_, taps.column, in_order, row_of_term)),
                              quotient_.divisor});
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
