// How a frame is cut into strips: into columns for the cache, and into bands for the threads.
#pragma once

#include <cstdint>
#include <vector>

#include "cpu/pass.hpp"
#include "cpu/tuning.hpp"

namespace pixfuse::cpu {

class Strips {
 public:
  Strips(const Pass& pass, const Tuning& tuning)
      : Strips(pass, tuning, pass.format().width, pass.format().height) {}
  /// With all the pixels of a frame taken as one row.
  static Strips as_one_row(const Pass& pass, const Tuning& tuning) {
    return {pass, tuning, pass.format().width * pass.format().height, 1};
  }

  /// From left to right. They depend on the pass alone, so tables can be made for them in advance.
  [[nodiscard]] const std::vector<Span>& columns() const { return columns_; }
  /// No strip has more columns.
  [[nodiscard]] Index widest() const;

  /// How many threads the work of so many frames can keep busy, up to `available`.
  [[nodiscard]] int useful_threads(std::int64_t frames, int available) const;

  /// Into how many bands to cut each frame.
  [[nodiscard]] std::int64_t bands(std::int64_t frames, int threads) const;
  [[nodiscard]] Span band(std::int64_t index, std::int64_t bands) const {
    return {height_ * index / bands, height_ * (index + 1) / bands};
  }

 private:
  Strips(const Pass& pass, const Tuning& tuning, Index width, Index height);

  std::vector<Span> columns_;
  std::int64_t height_;
  std::int64_t halo_rows_;
  double tasks_per_frame_;  ///< Of the least size that is worth a thread.
};

}  // namespace pixfuse::cpu
