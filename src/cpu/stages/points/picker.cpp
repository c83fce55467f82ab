#include "cpu/stages/points/picker.hpp"

#include <algorithm>
#include <utility>

#include "core/numbers.hpp"
#include "cpu/stages/points/map.hpp"
#include "cpu/stages/primitives.hpp"
#include "cpu/stages/rows/input_row.hpp"

namespace pixfuse::cpu {
namespace {

class PickStage final : public Stage {
 public:
  PickStage(InputRow first, InputRow second, const Picker& picker)
      : first_(std::move(first)), second_(std::move(second)), picker_(picker) {}

  void start(const Frame& frame, const Region& region) override {
    first_.start(frame, region);
    second_.start(frame, region);
    pixels_ = region.columns.size();
  }

  const Byte* produce(Index y, Byte* out) override {
    const Byte* first = first_.row(y);
    picker_(first, second_.row(y), out, pixels_);
    return out;
  }

 private:
  InputRow first_;
  InputRow second_;
  Picker picker_;
  Index pixels_ = 0;
};

/// A shuffle would take too few gray pixels at a time.
StagePtr repeat_stage(StagePtr input, const Operation& operation) {
  return with_one_of<u8, u16, f32>(number_of(operation.input().type), [&]<class T>(T) {
    const auto repeat = operation.kernels.get<PlaneKernels<T>>().repeat;
    return map_stage(std::move(input), sizeof(T),
                     [repeat, channels = operation.output().channels](const Run& run) {
                       repeat(row_of<T>(run.in), channels, row_of<T>(run.out), run.pixels());
                     });
  });
}

}  // namespace

Picker::Picker(const Pick& pick, std::array<int, 2> channels, int out_channels, int sample_bytes,
               const Kernels& kernels)
    : kernels_(kernels) {
  const auto [narrowest, widest] =
      std::minmax({channels[0], channels[channels[1] > 0], out_channels});
  group_ = Shuffle::kBytes / (widest * sample_bytes);
  margin_ = ceil_div(Shuffle::kBytes, narrowest * sample_bytes);
  shuffle_.out_step = group_ * out_channels * sample_bytes;
  for (const int input : {0, 1}) {
    shuffle_.in_step[input] = group_ * channels[input] * sample_bytes;
    shuffle_.picks[input].fill(RepeatedShuffle::kKeep);
  }
  for (int byte = 0; byte < shuffle_.out_step; ++byte) {
    const int sample = byte / sample_bytes;
    const int from = pick.from[sample % out_channels];
    const int input = from / Pick::kSecond;
    const int source = sample / out_channels * channels[input] + from % Pick::kSecond;
    shuffle_.picks[input][byte] = static_cast<Byte>(source * sample_bytes + byte % sample_bytes);
  }
}

void Picker::operator()(const Byte* first, const Byte* second, Byte* out, Index pixels) const {
  const Index whole = pixels < margin_ ? 0 : (pixels - margin_) / group_ + 1;
  kernels_.repeat_shuffle(shuffle_, first, second, kLookAhead, out, whole);

  const Index bytes = pixels * (shuffle_.out_step / group_);
  for (Index group = whole, done = whole * shuffle_.out_step; done < bytes; ++group) {
    for (int byte = 0; byte < shuffle_.out_step && done < bytes; ++byte) {
      const int input = shuffle_.picks[0][byte] == RepeatedShuffle::kKeep ? 1 : 0;
      out[done++] =
          (input == 0 ? first
                      : second)[group * shuffle_.in_step[input] + shuffle_.picks[input][byte]];
    }
  }
}

StagePtr make_stage(const Pick& pick, StageInputs inputs, const Operation& operation) {
  StagePtr second = inputs.size() > 1 ? std::move(inputs[1]) : nullptr;
  if (!second && operation.input().channels == 1)
    return repeat_stage(std::move(inputs[0]), operation);
  const int bytes = sample_bytes(operation.input().type);
  const std::array channels{operation.input().channels, second ? operation.input(1).channels : 0};
  return std::make_unique<PickStage>(
      InputRow(std::move(inputs[0]), Index{channels[0]} * bytes),
      InputRow(std::move(second), Index{channels[1]} * bytes),
      Picker(pick, channels, operation.output().channels, bytes, operation.kernels));
}

Cost cost_of(const Pick& /*pick*/, const Node& /*node*/, const Format& input) {
  return light_cost(input);
}
PassMemory memory_of(const Pick& /*pick*/, const Extent& /*extent*/) { return {}; }
void transpose(Pick& /*pick*/) {}

}  // namespace pixfuse::cpu
