#include "cpu/stages/windows/along.hpp"

#include <array>
#include <utility>
#include <vector>

#include "cpu/stages/windows/ladder.hpp"

namespace pixfuse::cpu {
namespace {

/// Taps that are all 1.
template <class Sum>
class EqualTaps final : public Along {
 public:
  EqualTaps(int width, int channels, const Kernels& kernels)
      : ladder_(kernels.get<SumKernels<Sum, Sum>>().add, width, channels) {}

  void start(const Byte* row, Index pixels) override { ladder_.start(row_of<Sum>(row), pixels); }
  void run(Byte* out) override { ladder_.run(row_of<Sum>(out)); }

 private:
  Ladder<Sum> ladder_;
};

/// Taps of 1, where a sum that runs along the row beats the ladder.
template <class Sum>
class RunningVectors final : public Along {
 public:
  static constexpr int kLeastWidth = 8;

  RunningVectors(RunningKernel<Sum> kernel, int width, int channels)
      : kernel_(kernel), window_(Index{width} * channels), channels_(channels) {}

  void start(const Byte* row, Index pixels) override {
    row_ = row_of<Sum>(row) - channels_;
    samples_ = pixels * channels_;
  }

  /// Starts from the window before the first, so that every store is aligned.
  void run(Byte* out) override {
    std::array<Sum, kMaxChannels> before{};
    for (Index c = 0; c < channels_; ++c) {
      Sum sum = 0;
#pragma GCC unroll 4
      for (Index i = c; i < window_; i += channels_) sum += row_[i];
      before[c] = sum;
    }
    kernel_(before.data(), row_ + window_, row_, row_of<Sum>(out), samples_);
  }

 private:
  RunningKernel<Sum> kernel_;
  Index window_;  ///< In samples.
  Index channels_;
  const Sum* row_ = nullptr;
  Index samples_ = 0;
};

/// So many taps of 1 that a running sum beats the ladder even without vectors.
template <class Sum>
class RunningSum final : public Along {
 public:
  static constexpr int kLeastWidth = 512;

  RunningSum(int width, int channels) : span_(Index{width - 1} * channels), channels_(channels) {}

  void start(const Byte* row, Index pixels) override {
    row_ = row_of<Sum>(row);
    samples_ = pixels * channels_;
  }

  void run(Byte* out) override {
    const Sum* row = row_;
    const Index step = channels_;
    for (Index c = 0; c < step; ++c) {
      Sum sum = 0;
      for (Index i = c; i < span_ + c + step; i += step) sum += row[i];
      row_of<Sum>(out)[c] = sum;
      for (Index i = c + step, span = span_, end = samples_; i < end; i += step) {
        sum += static_cast<Sum>(row[i + span] - row[i - step]);
        row_of<Sum>(out)[i] = sum;
      }
    }
  }

 private:
  Index span_;  ///< From a window's first pixel to its last.
  int channels_;
  const Sum* row_ = nullptr;
  Index samples_ = 0;
};

/// Any taps, with a product for each.
template <class Sum>
class SingleTaps final : public Along {
 public:
  SingleTaps(TapSpan taps, int channels, const Kernels& kernels)
      : weigh_(kernels.get<SumKernels<Sum, Sum>>().weigh),
        weights_(single_weights<Sum>(taps)),
        channels_(channels) {}

  void start(const Byte* row, Index pixels) override {
    samples_ = pixels * channels_;
    terms_.clear();
    for (const int place : weights_.places) terms_.push_back(row_of<Sum>(row) + place * channels_);
  }
  void run(Byte* out) override {
    weigh_(terms_, weights_.values.data(), row_of<Sum>(out), samples_);
  }

 private:
  WeighKernel<Sum, Sum> weigh_;
  Weights<Sum> weights_;
  Index channels_;
  Index samples_ = 0;
  std::vector<const Sum*> terms_;
};

/// Two taps at a time. Most Gaussians come this way.
class PairedTaps final : public Along {
 public:
  PairedTaps(TapSpan taps, int channels, const Kernels& kernels)
      : kernels_(kernels),
        weights_(paired_weights<Pair>(taps)),
        width_(std::ssize(taps)),
        channels_(channels) {}

  void start(const Byte* row, Index pixels) override {
    row_ = row_of<u16>(row);
    samples_ = pixels * channels_;
    const Pair* pairs = pairs_.reserve(covered_samples());
    terms_.clear();
    for (const Index place : weights_.places) terms_.push_back(pairs + place * channels_);
  }
  void run(Byte* out) override {
    kernels_.pair_sums(row_, channels_, pairs_.data(), covered_samples());
    kernels_.weigh_pairs(terms_, weights_.values.data(), row_of<u32>(out), samples_);
  }

 private:
  [[nodiscard]] Index covered_samples() const { return samples_ + (width_ - 1) * channels_; }

  const PairKernels& kernels_;
  Weights<Pair> weights_;
  Index width_;
  int channels_;
  const u16* row_ = nullptr;
  Index samples_ = 0;
  Buffer<Pair> pairs_;
  std::vector<const Pair*> terms_;
};

/// The same for column sums too large for a pair, by long multiplication. Wide Gaussians come this
/// way, which takes half the instructions that doubles would.
class PairedDigits final : public Along {
 public:
  PairedDigits(TapSpan taps, int channels, const Kernels& kernels)
      : kernels_(kernels),
        weights_(paired_weights<Pair>(taps)),
        width_(std::ssize(taps)),
        channels_(channels) {}

  void start(const Byte* row, Index pixels) override {
    row_ = row_of<u32>(row);
    samples_ = pixels * channels_;
    for (Digit* digit : {&low_, &high_}) {
      const Pair* pairs = digit->pairs.reserve(covered_samples());
      digit->sums.reserve(samples_);
      digit->terms.clear();
      for (const Index place : weights_.places) digit->terms.push_back(pairs + place * channels_);
    }
  }
  void run(Byte* out) override {
    kernels_.pair_digits(row_, channels_, low_.pairs.data(), high_.pairs.data(), covered_samples());
    for (Digit* digit : {&low_, &high_})
      kernels_.weigh_pairs(digit->terms, weights_.values.data(), digit->sums.data(), samples_);
    kernels_.join_digits(low_.sums.data(), high_.sums.data(), row_of<f64>(out), samples_);
  }

 private:
  struct Digit {
    Buffer<Pair> pairs;
    std::vector<const Pair*> terms;
    Buffer<u32> sums;
  };

  [[nodiscard]] Index covered_samples() const { return samples_ + (width_ - 1) * channels_; }

  const PairKernels& kernels_;
  Weights<Pair> weights_;
  Index width_;
  int channels_;
  const u32* row_ = nullptr;
  Index samples_ = 0;
  Digit low_;
  Digit high_;
};

class Widening final : public Along {
 public:
  Widening(std::unique_ptr<Along> wide, MapKernel cast, const Window& window)
      : wide_(std::move(wide)), cast_(cast), window_(window) {}

  void start(const Byte* row, Index pixels) override {
    row_ = row;
    samples_ = window_.x.covered({0, pixels}).size() * window_.channels;
    wide_->start(bytes_at(wide_row_.reserve(samples_)), pixels);
  }
  void run(Byte* out) override {
    cast_(row_, bytes_at(wide_row_.data()), samples_);
    wide_->run(out);
  }

 private:
  std::unique_ptr<Along> wide_;
  MapKernel cast_;
  Window window_;
  const Byte* row_ = nullptr;
  Index samples_ = 0;
  Buffer<u64> wide_row_;
};

}  // namespace

std::unique_ptr<Along> along_in(Number sum, TapSpan taps, int channels, const Kernels& kernels) {
  return with_one_of<u16, u32, u64, f64>(sum, [&]<class Sum>(Sum) -> std::unique_ptr<Along> {
    const auto width = static_cast<int>(taps.size());
    if (!all_ones(taps)) return std::make_unique<SingleTaps<Sum>>(taps, channels, kernels);
    const auto running = kernels.get<SumKernels<Sum, Sum>>().run_along[channels];
    if (running != nullptr && width >= RunningVectors<Sum>::kLeastWidth)
      return std::make_unique<RunningVectors<Sum>>(running, width, channels);
    if (width >= RunningSum<Sum>::kLeastWidth)
      return std::make_unique<RunningSum<Sum>>(width, channels);
    return std::make_unique<EqualTaps<Sum>>(width, channels, kernels);
  });
}

std::unique_ptr<Along> along_in_pairs(TapSpan taps, int channels, const Kernels& kernels) {
  return std::make_unique<PairedTaps>(taps, channels, kernels);
}

std::unique_ptr<Along> along_by_digits(TapSpan taps, int channels, const Kernels& kernels) {
  return std::make_unique<PairedDigits>(taps, channels, kernels);
}

std::unique_ptr<Along> after_cast(std::unique_ptr<Along> wide, MapKernel cast,
                                  const Window& window) {
  return std::make_unique<Widening>(std::move(wide), cast, window);
}

}  // namespace pixfuse::cpu
