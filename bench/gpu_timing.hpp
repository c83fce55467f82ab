// The method that the GPU benchmarks share: batches of 16 packed frames, already on the device.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "pixfuse/pixfuse.hpp"

namespace pixfuse::bench {

inline constexpr std::int64_t kFrames = 16;

/// The median of 11 samples, each of four calls, by CUDA events on the default stream.
double median_ms(const std::function<void()>& work);

class Workspace {
 public:
  /// Fills the input with random bytes, or with one value, and measures the copy rate.
  explicit Workspace(bool flat = false);

  // The input and the output have room for a peer to read and write past their ends.
  [[nodiscard]] ConstView input(const Format& format) const;
  [[nodiscard]] View output(const Format& format) const;
  [[nodiscard]] std::span<double> values() const;

  /// The time that a copy takes to read and write, in all, this many bytes for each frame.
  [[nodiscard]] double floor_ms(std::int64_t bytes_per_frame) const {
    return static_cast<double>(kFrames * bytes_per_frame) / bytes_per_ms_;
  }
  [[nodiscard]] double bytes_per_ms() const { return bytes_per_ms_; }

 private:
  Image input_;
  mutable Image output_;
  double bytes_per_ms_;
};

struct Result {
  double ms;
  double floors;  ///< The same, as a multiple of the floor.
  int passes;
};

Result measure(const Workspace& workspace, const std::string& text, const Format& format);

}  // namespace pixfuse::bench
