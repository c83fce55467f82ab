// See kernels/line.hpp.
#include "primitives/line.hpp"

#include <utility>

#include "cuda/stages/band.hpp"
#include "cuda/stages/costs.hpp"
#include "cuda/stages/stages.hpp"

namespace pixfuse::cuda {
namespace {

using device::kLineDigits;

/// A lane holds rows `g` and `g + 8` of the band. As neighbouring samples, they make a word.
int sample_of_row(int row) { return row % 8 * 2 + row / 8; }

class LineStage final : public StripStage {
 public:
  LineStage(Line line, const Reach& reach, int channels)
      : StripStage({2 * channels, 2 * kSliceTerms, device::kWordBytes, 1, 16, 16}),
        line_(std::move(line)),
        band_(line_.is_row
                  ? Band{reach.left, reach.right, channels, round_up(reach.left * channels, 2), 16}
                  : Band{reach.top, reach.bottom, 1, reach.top, 16}) {}

  void write(const Site& site) const override {
    KernelWriter& kernel = site.kernel;
    kernel.include("line.hpp");
    const std::string axis = instance(line_.is_row ? "AlongRows" : "DownColumns", band_.lead);
    const std::string stage = kernel.argument(instance("Line", site.strips(), axis, pairs()),
                                              device::LineData{kernel.table(bands())});
    kernel.run(stage, site.block, site.inputs[0], site.output);
  }

 private:
  [[nodiscard]] int pairs() const { return ceil_div(band_.slices(), 2); }

  [[nodiscard]] double cost(int /*rows*/) const override {
    const double loads = (8 + 2 * kLineDigits) * kCostOfSharedAccess + (line_.is_row ? 8 : 16);
    return 70 + pairs() * (loads + 4 * kLineDigits * cost_of_products(2));
  }

  void complete(Work& work) const override {
    const int more_terms = (2 * pairs() - 1) * kSliceTerms;
    Region& read = work.reads[0] = work.covered;
    if (line_.is_row) {
      read.left -= 2 * band_.lead;
      read.right += 2 * (more_terms - band_.lead);
    } else {
      read.top -= band_.lead;
      read.bottom += more_terms - band_.lead;
    }
  }

  /// See `LineData::bands`. A last slice with no partner gets one of zeros.
  [[nodiscard]] std::vector<device::Words<4>> bands() const {
    constexpr int kLanes = device::kLanes;
    std::vector<device::Words<4>> all(std::size_t{kLineDigits} * kLanes * pairs());
    Taps taps = line_.taps;
    for (int digit = 0; digit < kLineDigits; ++digit) {
      const auto slices =
          band_.operands(taps, line_.is_row ? sample_of_row : in_order, row_of_term);
      for (int i = 0; i < std::ssize(slices); ++i) {
        const int slice = i / kLanes;
        auto& pair = all[(slice / 2 * kLineDigits + digit) * kLanes + i % kLanes];
        std::ranges::copy(slices[i].word, pair.word + slice % 2 * 2);
      }
      for (std::int64_t& tap : taps) tap /= 256;
    }
    return all;
  }

  Line line_;
  Band band_;
};

}  // namespace

std::unique_ptr<Stage> line_stage(const Linear& linear, int channels) {
  std::optional<Line> line = as_line(linear);
  return line ? std::make_unique<LineStage>(std::move(*line), linear.reach, channels) : nullptr;
}

}  // namespace pixfuse::cuda
