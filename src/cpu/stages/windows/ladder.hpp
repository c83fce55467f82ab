#pragma once

#include <array>
#include <vector>

#include "cpu/kernels/window_kernels.hpp"
#include "cpu/stages/rows/buffer.hpp"

namespace pixfuse::cpu {

/// Folds each `width` neighbours along a row, at a cost that grows only with `log(width)`.
///
/// Rung 0 is the row. Each further rung folds four neighbours of the one below, so that its
/// elements stand for 4, 16, 64 ... pixels. The window is then put together from its digits in base
/// four: 51 pixels are three of 16 and three of 1.
template <class T>
class Ladder {
 public:
  Ladder(FoldKernel<T> fold, int width, int channels)
      : fold_(fold), width_(width), channels_(channels) {
    for (Index length = 1; width / length > kMostTopTerms; length *= kRadix) rungs_.emplace_back();
  }

  /// Each `run` will read `row`, which starts with the first result's window, and give `pixels`.
  void start(const T* row, Index pixels) {
    samples_ = pixels * channels_;
    terms_.clear();
    Index length = 1;
    Index taken = 0;
    const auto take = [&](Index times) {
      for (; times > 0; --times, taken += length) terms_.push_back(row + taken * channels_);
    };
    for (Rung& rung : rungs_) {
      take(width_ / length % kRadix);
      for (int k = 0; k < kRadix; ++k) rung.terms[k] = row + k * length * channels_;
      length *= kRadix;
      rung.samples = (pixels + width_ - length) * channels_;
      row = rung.row.reserve(rung.samples);
    }
    take(width_ / length);
  }

  void run(T* out) {
    for (const Rung& rung : rungs_) fold_(rung.terms, rung.row.data(), rung.samples);
    fold_(terms_, out, samples_);
  }

 private:
  static constexpr int kRadix = 4;
  /// Up to this many terms are cheaper to fold directly than through another rung.
  static constexpr int kMostTopTerms = 7;

  struct Rung {
    std::array<const T*, kRadix> terms;
    Buffer<T> row;
    Index samples;
  };

  FoldKernel<T> fold_;
  int width_;
  int channels_;
  Index samples_ = 0;
  std::vector<Rung> rungs_;
  std::vector<const T*> terms_;
};

}  // namespace pixfuse::cpu
