// Histograms. A thread counts in tables of its own, which at 32 bits a bin stay in the cache.
#include <algorithm>
#include <atomic>
#include <memory>
#include <utility>
#include <vector>

#include "core/fail.hpp"
#include "cpu/stages/points/chunks.hpp"
#include "cpu/stages/rows/input_row.hpp"
#include "cpu/stages/sink.hpp"
#include "cpu/stages/totals/visible_runs.hpp"

namespace pixfuse::cpu {
namespace {

/// Gives floats the numbers of their bins.
class BinFinder {
 public:
  explicit BinFinder(const Operation& operation)
      : find_bins_(operation.kernels.get<TotalKernels<f32>>().find_bins),
        reduce_(operation.as<Reduce>()),
        extremes_(operation.graph[operation.id].inputs.back()),
        channels_(operation.input().channels) {}

  void start(const Frame& frame) {
    const auto* extremes =
        reduce_.range ? nullptr : row_of<scalar::Total>(frame.place(extremes_).data);
    std::array<f32, kMaxChannels> low{};
    std::array<f32, kMaxChannels> high{};
    std::array<f64, kMaxChannels> scale{};
    for (int c = 0; c < channels_; ++c) {
      const scalar::Binning binning = binning_of(reduce_, extremes, c);
      low[c] = binning.low;
      high[c] = binning.high;
      scale[c] = binning.scale;
    }
    low_.repeat(low, channels_);
    high_.repeat(high, channels_);
    scale_.repeat(scale, channels_);
  }

  /// For up to a chunk of pixels.
  const u32* operator()(const f32* run, Index pixels) {
    find_bins_(run, {low_.data(), high_.data(), scale_.data()}, bins_.data(), pixels * channels_);
    return bins_.data();
  }

 private:
  decltype(TotalKernels<f32>::find_bins) find_bins_;
  Reduce reduce_;
  NodeId extremes_;
  int channels_;
  Chunk<f32> low_;
  Chunk<f32> high_;
  Chunk<f64> scale_;
  Chunk<u32> bins_;
};

/// Sample `i` of a row goes to table `i % kTables`, which the channel count divides. With several
/// tables for a channel, equal neighbours need not wait for each other's count.
template <class T, int kTables>
class HistogramSink final : public Sink {
 public:
  HistogramSink(StagePtr input, const Operation& operation)
      : input_(std::move(input), operation.input().pixel_bytes()),
        node_(operation.id),
        channels_(operation.input().channels),
        bins_(totals_per_cell(operation.as<Reduce>(), operation.input()) / channels_),
        frame_pixels_(operation.input().width * operation.input().height),
        skips_hidden_(operation.as<Reduce>().skips_hidden) {
    if constexpr (scalar::kIsReal<T>) find_bins_ = std::make_unique<BinFinder>(operation);
  }

  void start(const Frame& frame, const Region& region) override {
    input_.start(frame, region);
    if (find_bins_) find_bins_->start(frame);
    pixels_ = region.columns.size();
    auto* totals = row_of<scalar::Total>(frame.place(node_).data);
    if (totals != owed_to_) finish();
    owed_to_ = totals;
  }

  void take(Index y) override {
    const T* row = row_of<T>(input_.row(y));
    if (counted_ + pixels_ > UINT32_MAX) finish();
    counted_ += pixels_;
    for_each_counted_run(row, pixels_, channels_, skips_hidden_, [&](const T* run, Index pixels) {
      if constexpr (scalar::kIsReal<T>) {
        for_each_chunk(pixels, [&](Index first, Index part) {
          const Byte* chunk = chunk_at(bytes_at(run), first, part, input_.pixel_bytes());
          count((*find_bins_)(row_of<f32>(chunk), part), part * channels_);
        });
      } else {
        count(run, pixels * channels_);
      }
    });
  }

  void finish() override {
    const Index counted = std::exchange(counted_, 0);
    if (counted == 0) return;
    const Index bins = bins_;
    for (Index c = 0; c < channels_; ++c) {
      u32* sums = &counts_[c * kPitch];
      for (Index table = c + channels_; table < kTables; table += channels_) {
        for (Index bin = 0; bin < bins; ++bin) sums[bin] += counts_[table * kPitch + bin];
      }
      scalar::Total* totals = owed_to_ + c * bins;
      if (counted == frame_pixels_) {  // so no other thread has a share
        for (Index bin = 0; bin < bins; ++bin) totals[bin].low = sums[bin];
      } else {
        for (Index bin = 0; bin < bins; ++bin) {
          if (sums[bin] > 0) std::atomic_ref(totals[bin].low) += sums[bin];
        }
      }
    }
    for (Index table = 0; table < kTables; ++table) std::fill_n(&counts_[table * kPitch], bins, 0);
  }

 private:
  static constexpr Index kMostBins = scalar::kIsReal<T> ? kNoBin : scalar::kMax<T> + 1;
  /// Keeps equal bins of two tables out of one cache set, and leaves room for `kNoBin`.
  static constexpr Index kPitch = kMostBins + kCacheLine / sizeof(u32);

  template <class Bin>
  void count(const Bin* bins, Index samples) {
    constexpr int kAtOnce = 12;
    u32* counts = counts_.data();
    Index i = 0;
    for (; i + kAtOnce <= samples; i += kAtOnce) {
      if constexpr (!scalar::kIsReal<T>) fetch(bins + i, kLookAhead);
#pragma GCC unroll 12
      for (int k = 0; k < kAtOnce; ++k) ++(counts + k % kTables * kPitch)[bins[i + k]];
    }
    for (; i < samples; ++i) ++counts[i % kTables * kPitch + bins[i]];
  }

  InputRow input_;
  NodeId node_;
  int channels_;
  Index bins_;
  Index frame_pixels_;
  bool skips_hidden_;
  std::unique_ptr<BinFinder> find_bins_;  ///< Only for floats.
  Index pixels_ = 0;
  std::vector<u32> counts_ = std::vector<u32>(kTables * kPitch);
  Index counted_ = 0;  ///< The pixels in the tables.
  scalar::Total* owed_to_ = nullptr;
};

template <class T, int kTables>
SinkPtr sink_for(StagePtr input, const Operation& operation) {
  return std::make_unique<HistogramSink<T, kTables>>(std::move(input), operation);
}

}  // namespace

SinkPtr histogram_sink(StagePtr input, const Operation& operation) {
  const auto& reduce = operation.as<Reduce>();
  expect(reduce.columns == 1 && reduce.rows == 1, "a histogram of the whole frame");
  constexpr std::array kForBytes{sink_for<u8, 4>, sink_for<u8, 4>, sink_for<u8, 3>,
                                 sink_for<u8, 4>};
  constexpr std::array kForShorts{sink_for<u16, 1>, sink_for<u16, 2>, sink_for<u16, 3>,
                                  sink_for<u16, 4>};
  constexpr std::array kForFloats{sink_for<f32, 1>, sink_for<f32, 2>, sink_for<f32, 3>,
                                  sink_for<f32, 4>};
  constexpr std::array kByType{kForBytes, kForShorts, kForFloats};
  const Format& format = operation.input();
  return kByType.at(static_cast<int>(format.type))[format.channels - 1](std::move(input),
                                                                        operation);
}

}  // namespace pixfuse::cpu
