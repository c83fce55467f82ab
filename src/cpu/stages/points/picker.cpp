#include "cpu/stages/points/picker.hpp"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "core/numbers.hpp"
#include "cpu/stages/points/map.hpp"
#include "cpu/stages/primitives.hpp"
#include "cpu/stages/rows/input_row.hpp"
#include "cpu/stages/rows/shuffles.hpp"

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
  const int width = kernels.vector_bytes;
  const auto [narrowest, widest] =
      std::minmax({channels[0], channels[channels[1] > 0], out_channels});
  margin_ = ceil_div(width, narrowest * sample_bytes);
  const auto fits = [&] {
    shuffle_ = {.out_step = group_ * out_channels * sample_bytes};
    std::array<std::vector<ByteMove>, 2> moves;
    for (int byte = 0; byte < shuffle_.out_step; ++byte) {
      const int sample = byte / sample_bytes;
      const int from = pick.from[sample % out_channels];
      const int input = from / Pick::kSecond;
      const int source = sample / out_channels * channels[input] + from % Pick::kSecond;
      // Both shuffles must store from the first byte on.
      moves[input].push_back({source * sample_bytes + byte % sample_bytes, byte});
      if (byte == 0) moves[1 - input].push_back({0, 0});
      shuffle_.is_second[byte] = static_cast<Byte>(input);
    }
    return std::ranges::all_of(std::array{0, 1}, [&](int input) {
      shuffle_.in_step[input] = group_ * channels[input] * sample_bytes;
      return fit_shuffle(moves[input], 0, width, shuffle_.of_input[input]) == moves[input].size();
    });
  };
  for (group_ = width / (widest * sample_bytes); !fits();) --group_;
}

void Picker::operator()(const Byte* first, const Byte* second, Byte* out, Index pixels) const {
  const Index whole = pixels < margin_ ? 0 : (pixels - margin_) / group_ + 1;
  kernels_.repeat_shuffle(shuffle_, first, second, kLookAhead, out, whole);

  // The rest goes through copies that have room for whole vectors.
  const Index rest = pixels - whole * group_;
  if (rest == 0) return;
  std::array<std::array<Byte, (kMaxChannels + 1) * Shuffle::kMostBytes>, 3> copies;
  const auto copy_of = [&](const Byte* row, int input) -> const Byte* {
    if (row == nullptr) return nullptr;
    const Index step = shuffle_.in_step[input];
    std::memcpy(copies[input].data(), row + whole * step, rest * (step / group_));
    return copies[input].data();
  };
  kernels_.repeat_shuffle(shuffle_, copy_of(first, 0), copy_of(second, 1), 0, copies[2].data(),
                          ceil_div(rest, Index{group_}));
  std::memcpy(out + whole * shuffle_.out_step, copies[2].data(),
              rest * (shuffle_.out_step / group_));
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
