// Histograms. A thread counts in tables of its own, which at 32 bits a bin stay in the cache.
#include <atomic>
#include <utility>
#include <vector>

#include "core/fail.hpp"
#include "cpu/stages/rows/input_row.hpp"
#include "cpu/stages/sink.hpp"

namespace pixfuse::cpu {
namespace {

/// Sample `i` of a row goes to table `i % kTables`, which the channel count divides. With several
/// tables for a channel, equal neighbours need not wait for each other's count.
template <class T, int kTables>
class HistogramSink final : public Sink {
 public:
  HistogramSink(StagePtr input, const Operation& operation)
      : input_(std::move(input), operation.input().pixel_bytes()),
        node_(operation.id),
        channels_(operation.input().channels) {}

  void start(const Frame& frame, const Region& region) override {
    input_.start(frame, region);
    samples_ = region.columns.size() * channels_;
    auto* totals = row_of<scalar::Total>(frame.place(node_).data);
    if (totals != owed_to_) finish();
    owed_to_ = totals;
  }

  void take(Index y) override {
    constexpr int kAtOnce = 12;
    const T* row = row_of<T>(input_.row(y));
    const Index samples = samples_;
    if (counted_ + samples / channels_ > UINT32_MAX) finish();
    counted_ += samples / channels_;
    u32* counts = counts_.data();
    Index i = 0;
    for (; i + kAtOnce <= samples; i += kAtOnce) {
      fetch(row + i, kLookAhead);
#pragma GCC unroll 12
      for (int k = 0; k < kAtOnce; ++k) ++(counts + k % kTables * kPitch)[row[i + k]];
    }
    for (; i < samples; ++i) ++counts[i % kTables * kPitch + row[i]];
  }

  void finish() override {
    if (std::exchange(counted_, 0) == 0) return;
    for (Index c = 0; c < channels_; ++c) {
      for (Index bin = 0; bin < kBins; ++bin) {
        u32 count = 0;
        for (Index table = c; table < kTables; table += channels_)
          count += std::exchange(counts_[table * kPitch + bin], 0);
        if (count > 0) std::atomic_ref(owed_to_[c * kBins + bin].low) += count;
      }
    }
  }

 private:
  static constexpr Index kBins = scalar::kMax<T> + 1;
  /// Keeps equal bins of two tables out of one cache set.
  static constexpr Index kPitch = kBins + kCacheLine / sizeof(u32);

  InputRow input_;
  NodeId node_;
  Index channels_;
  Index samples_ = 0;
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
  const Format& format = operation.input();
  return (format.type == Type::u8 ? kForBytes : kForShorts)[format.channels - 1](std::move(input),
                                                                                 operation);
}

}  // namespace pixfuse::cpu
