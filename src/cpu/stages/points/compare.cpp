#include <algorithm>
#include <cmath>
#include <utility>

#include "cpu/stages/points/chunks.hpp"
#include "cpu/stages/primitives.hpp"
#include "cpu/stages/rows/input_row.hpp"
#include "primitives/types.hpp"

namespace pixfuse::cpu {
namespace {

template <class T>
class CompareStage final : public Stage {
 public:
  CompareStage(StagePtr input, const Operation& operation)
      : input_(std::move(input), operation.input().pixel_bytes()),
        kernels_(operation.kernels),
        compare_(operation.as<Compare>()),
        format_(operation.input()),
        summary_(operation.graph[operation.id].inputs.back()) {}

  void start(const Frame& frame, const Region& region) override {
    input_.start(frame, region);
    pixels_ = region.columns.size();
    std::array<f32, kMaxChannels> levels{};
    for (int c = 0; c < format_.channels; ++c) {
      if (compare_.level_is_given) compare_.level = row_of<f64>(frame.place(summary_).data)[c];
      levels[c] = level_for(compare_, format_.type);
    }
    has_one_level_ = std::count(levels.begin(), levels.begin() + format_.channels, levels[0]) ==
                     format_.channels;
    level_ = levels[0];
    if (!takes_integers()) levels_.repeat(levels, format_.channels);
  }

  const Byte* produce(Index y, Byte* out) override {
    const Byte* in = input_.row(y);
    const int channels = format_.channels;
    if (takes_integers() && sizeof(T) == 1) {
      const auto test = scalar::ByteTest::of(compare_.level, compare_.invert);
      kernels_.compare_bytes(in, test.level, test.invert, out, pixels_ * channels);
      return out;
    }
    if (takes_integers()) {
      const bool is_reachable = level_ <= UINT16_MAX;  // "never" is the inverse of "always"
      const auto level = static_cast<u16>(is_reachable ? std::ceil(std::max(level_, 0.0F)) : 0);
      kernels_.compare_words(row_of<u16>(in), level, compare_.invert == is_reachable, out,
                             pixels_ * channels);
      return out;
    }
    for_each_chunk(pixels_, [&](Index first, Index pixels) {
      kernels_.get<PointKernels<T>>().compare(
          row_of<T>(chunk_at(in, first, pixels, input_.pixel_bytes())), levels_.data(),
          compare_.invert, chunk_at(out, first, pixels, channels), pixels * channels);
    });
    return out;
  }

 private:
  [[nodiscard]] bool takes_integers() const { return !scalar::kIsReal<T> && has_one_level_; }

  InputRow input_;
  const Kernels& kernels_;
  Compare compare_;
  Format format_;
  NodeId summary_;
  Index pixels_ = 0;
  bool has_one_level_ = false;
  f32 level_ = 0;  ///< Of the first channel.
  Chunk<f32> levels_;
};

}  // namespace

StagePtr make_stage(const Compare& /*compare*/, StageInputs inputs, const Operation& operation) {
  return with_sample(operation.input().type, [&]<class T>(T) -> StagePtr {
    return std::make_unique<CompareStage<T>>(std::move(inputs[0]), operation);
  });
}

Cost cost_of(const Compare& /*compare*/, const Node& /*node*/, const Format& input) {
  return light_cost(input);
}
PassMemory memory_of(const Compare& /*compare*/, const Extent& /*extent*/) {
  return {0, sizeof(Chunk<f32>)};
}
void transpose(Compare& /*compare*/) {}

}  // namespace pixfuse::cpu
