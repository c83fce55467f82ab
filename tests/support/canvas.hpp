// Frames laid out in awkward ways, amid guard bytes.
#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "pixfuse/view.hpp"

namespace pixfuse::test {

using Random = std::mt19937_64;

/// From `least` to `greatest`, ends included, and the same with every standard library.
int draw(Random& random, int least, int greatest);

template <class T>
T pick(Random& random, const std::vector<T>& choices) {
  return choices[draw(random, 0, static_cast<int>(choices.size()) - 1)];
}

/// In samples, since back ends may rely on whole ones.
struct Layout {
  int offset = 0;     ///< Of the lowest row, from a 256-byte boundary.
  int row_gap = 0;    ///< Of guards, after each row.
  int frame_gap = 0;  ///< More of them, after each frame.
  bool bottom_up = false;

  /// Rows that all start on 16-byte boundaries.
  static Layout aligned(const Format& format);
  static Layout random(Random& random, const Format& format);
};

std::string to_string(const Layout& layout);

/// Under AddressSanitizer, makes any access to the guard bytes around a view an error while it
/// lives, as far as the sanitizer's 8-byte granules allow.
class Fence {
 public:
  Fence(const std::byte* buffer, std::int64_t size, const ConstView& view);
  Fence(const Fence&) = delete;
  Fence& operator=(const Fence&) = delete;
  ~Fence();

 private:
  const std::byte* buffer_;
  std::int64_t size_;
};

/// Whether `f32` frames hold NaN, infinities, -0, denormals and huge numbers too.
enum class Oddities { none, some };

/// The sample at an index into a row in memory. For `f16` and `bf16`, its bits.
double sample_at(const std::byte* row, std::int64_t index, Type type);
void set_sample(std::byte* row, std::int64_t index, Type type, double value);

/// A buffer that holds a batch. All of it starts as guard bytes.
class Canvas {
 public:
  explicit Canvas(const Format& format, std::int64_t frames = 1, const Layout& layout = {});

  [[nodiscard]] std::byte* buffer() const { return buffer_; }
  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] View view() const { return view_in(buffer_, Device::cpu()); }
  /// The same view in a copy of the buffer.
  [[nodiscard]] View view_in(std::byte* copy, Device device) const;

  /// Noise, amid patches that are flat, black, white or smooth, so that every step has work to do.
  void fill_randomly(std::uint64_t seed, Oddities oddities = Oddities::none) const;

  /// Gives every NaN the same bits, since they all count as equal.
  void unify_nans() const;

  /// Empty if the two buffers are equal; otherwise says where they first differ.
  [[nodiscard]] std::string difference_from(const Canvas& expected) const;

 private:
  Format format_;
  Placement placement_;
  std::int64_t first_row_;
  std::int64_t size_;
  std::vector<std::byte> storage_;
  std::byte* buffer_;
};

}  // namespace pixfuse::test
