// Each result has two taps on each axis, so two rows are all that is kept.
#include "cpu/stages/geometry/opencv_resample.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "cpu/stages/rows/input_row.hpp"

namespace pixfuse::cpu {
namespace {

using Passes = scalar::OpenCvPasses;

std::vector<TapPair> tap_pairs(const AxisFilter& filter, bool is_vertical) {
  std::vector<TapPair> pairs(filter.size);
  for (Index i = 0; i < filter.size; ++i) {
    const scalar::FilterTaps taps(filter, i, is_vertical);
    scalar::TapWeights<u8> weights(taps);
    for (int tap = 0; tap < 2; ++tap) {
      const Index place = taps.first + std::min(tap, taps.count - 1);
      pairs[i].places[tap] = static_cast<int>(std::clamp<Index>(place, 0, filter.source - 1));
      pairs[i].weights[tap] = static_cast<u16>(tap < taps.count ? weights.next() : 0);
    }
  }
  return pairs;
}

struct TapTables {
  std::vector<TapPair> x;
  std::vector<TapPair> y;
};

class OpenCvStage final : public Stage {
 public:
  OpenCvStage(StagePtr input, const TapTables& taps, const Operation& operation)
      : input_(std::move(input), operation.input().channels),
        kernels_(operation.kernels),
        taps_(taps),
        channels_(operation.input().channels),
        is_sideways_(operation.is_sideways()) {}

  void start(const Frame& frame, const Region& region) override {
    const auto source_of = [](const std::vector<TapPair>& taps, Span results) {
      return Span{taps[results.begin].places[0], taps[results.end - 1].places[1] + 1};
    };
    columns_ = std::span(taps_.x).subspan(region.columns.begin, region.columns.size());
    source_columns_ = source_of(taps_.x, region.columns);
    input_.start(frame, {source_columns_, source_of(taps_.y, region.rows)});
    for (Buffer<u16>& row : rows_)
      row.reserve((is_sideways_ ? source_columns_.size() : std::ssize(columns_)) * channels_);
    held_ = {-1, -1};
  }

  const Byte* produce(Index y, Byte* out) override {
    const TapPair& taps = taps_.y[y];
    const u16* upper = row(taps.places[0]);
    const u16* lower = taps.weights[1] != 0 ? row(taps.places[1]) : upper;
    if (is_sideways_) {
      blend_sideways(upper, lower, taps, out);
    } else {
      kernels_.pairs_down(upper, lower, taps, out, std::ssize(columns_) * channels_);
    }
    return out;
  }

 private:
  /// After the pass along it. Sideways, that pass comes second, so it is only widened.
  const u16* row(Index y) {
    u16* samples = rows_[y % 2].data();
    if (std::exchange(held_[y % 2], y) == y) return samples;
    const Byte* in = input_.row(y);
    if (is_sideways_) {
      std::copy_n(in, source_columns_.size() * channels_, samples);
    } else {
      kernels_.pairs_along(columns_, in, source_columns_.begin, channels_, samples);
    }
    return samples;
  }

  void blend_sideways(const u16* upper, const u16* lower, const TapPair& first, Byte* out) const {
    for (const TapPair& second : columns_) {
      for (int c = 0; c < channels_; ++c) {
        int sum = 0;
        for (int tap = 0; tap < 2; ++tap) {
          const Index i = (second.places[tap] - source_columns_.begin) * channels_ + c;
          const int between = upper[i] * first.weights[0] + lower[i] * first.weights[1];
          sum += Passes::term(Passes::between(between), second.weights[tap]);
        }
        *out++ = Passes::result(sum);
      }
    }
  }

  InputRow input_;
  const TapPairKernels& kernels_;
  const TapTables& taps_;
  int channels_;
  bool is_sideways_;
  std::span<const TapPair> columns_;
  Span source_columns_;
  std::array<Buffer<u16>, 2> rows_;  ///< An even row and an odd one.
  std::array<Index, 2> held_ = {};
};

}  // namespace

StagePtr opencv_resample_stage(StagePtr input, const Operation& operation) {
  const auto& resample = operation.as<Resample>();
  const TapTables& taps = operation.tables([&] {
    return TapTables{tap_pairs(resample.x, operation.is_sideways()),
                     tap_pairs(resample.y, !operation.is_sideways())};
  });
  return std::make_unique<OpenCvStage>(std::move(input), taps, operation);
}

}  // namespace pixfuse::cpu
