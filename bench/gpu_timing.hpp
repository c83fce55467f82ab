// The method that the GPU benchmarks share: batches of packed frames, already on the device.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "pixfuse/pixfuse.hpp"

namespace pixfuse::bench {

inline constexpr std::int64_t kFrames = 16;

/// Small frames come in larger batches, so that they too outgrow the cache.
constexpr std::int64_t frames_for(const Format& format) {
  return format.width <= 512 && format.height <= 512 ? 1024 : kFrames;
}

/// The median of 11 samples, each of four calls, by CUDA events on the default stream.
double median_ms(const std::function<void()>& work);

/// By the host's clock, for one call, and as the median of several.
double wall_ms(const std::function<void()>& work);
double median_wall_ms(const std::function<void()>& work, int samples);

class Workspace {
 public:
  /// Fills the input with random bytes, or with one value, and measures the copy rate.
  explicit Workspace(bool flat = false);

  // The input and the output have room for a peer to read and write past their ends.
  [[nodiscard]] ConstView input(const Format& format, std::int64_t frames = kFrames) const;
  [[nodiscard]] View output(const Format& format, std::int64_t frames = kFrames) const;
  [[nodiscard]] std::span<double> values(std::int64_t frames = kFrames) const;

  /// The time that a copy takes to read and write, in all, this many bytes.
  [[nodiscard]] double floor_ms(std::int64_t bytes) const {
    return static_cast<double>(bytes) / bytes_per_ms_;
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

/// One call of a prepared run on frames of the workspace.
class Enqueuer {
 public:
  Enqueuer(const Workspace& workspace, const std::string& text, const Format& format,
           std::int64_t frames);

  void all_frames() const { run(input_, output_, values_); }
  void frame(std::int64_t index) const {
    run(input_.frame(index), output_.frame(index), values_.subspan(index, 1));
  }
  /// What a call on all frames reads and writes.
  [[nodiscard]] std::int64_t bytes() const;
  [[nodiscard]] const Variables& operands() const { return options_.variables; }

 private:
  void run(const ConstView& input, const View& output, std::span<double> values) const;

  ConstView input_;
  RunOptions options_;
  Prepared prepared_;
  View output_;
  std::span<double> values_;
};

Result measure(const Workspace& workspace, const std::string& text, const Format& format);

}  // namespace pixfuse::bench
