// A `Line` of `u16`. Its sums have 40 bits, but those of each digit of its taps fit a word.
#include <utility>
#include <vector>

#include "cpu/stages/rows/padded_rows.hpp"
#include "cpu/stages/windows/linear.hpp"

namespace pixfuse::cpu {
namespace {

std::vector<DigitPairs> digit_pairs(Taps taps) {
  taps.resize(round_up(std::ssize(taps), 2));
  const auto high = [&](std::size_t k) { return (taps[k] + 128) / 256; };
  const auto low = [&](std::size_t k) { return taps[k] - 256 * high(k); };
  std::vector<DigitPairs> pairs;
  for (std::size_t k = 0; k < taps.size(); k += 2)
    pairs.push_back({pair_of<Pair>(low(k), low(k + 1)), pair_of<Pair>(high(k), high(k + 1))});
  return pairs;
}

class LineStage final : public Stage {
 public:
  LineStage(StagePtr input, const Line& line, const Operation& operation)
      : input_(std::move(input), operation.window()),
        average_(operation.kernels.get<PairKernels>().average_line),
        weights_(digit_pairs(line.taps)),
        terms_(2 * weights_.size()) {}

  void start(const Frame& frame, const Region& region) override { input_.start(frame, region); }

  const Byte* produce(Index y, Byte* out) override {
    const Window& window = input_.window();
    const Index channels = window.channels;
    input_.for_each_stretch(y, [&](Terms<u16> rows, Span pixels) {
      auto term = terms_.begin();
      for (const u16* row : rows) {
        for (Index x = 0; x < window.x.side(); ++x) *term++ = row + x * channels;
      }
      if (term != terms_.end()) *term = term[-1];  // it has no weight
      average_(terms_, weights_.data(), row_of<u16>(out) + pixels.begin * channels,
               pixels.size() * channels);
    });
    return out;
  }

 private:
  PaddedRows<u16> input_;
  decltype(PairKernels::average_line) average_;
  std::vector<DigitPairs> weights_;
  std::vector<const u16*> terms_;
};

}  // namespace

StagePtr line_stage(StagePtr input, const Line& line, const Operation& operation) {
  return std::make_unique<LineStage>(std::move(input), line, operation);
}

}  // namespace pixfuse::cpu
