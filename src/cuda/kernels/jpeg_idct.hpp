// The inverse DCT, with the integers of libjpeg's default method, `JDCT_ISLOW`.
#pragma once

#include "cuda/kernels/hardware.hpp"
#include "cuda/kernels/jpeg_arguments.hpp"

namespace pixfuse::cuda::device::jpeg {

/// libjpeg-turbo has a version for each instruction set, and they overflow in different ways. All
/// agree while the first pass gives numbers below 2^14, and samples are from -384 to 639 before
/// they are clamped. That pass multiplies the norm of a block by 4 sqrt(8), so the squares of its
/// coefficients may add up to this. Those of a black block add up to 1024^2.
inline constexpr int kMostNorm = 1440;
inline constexpr int kLeastSample = -384;
inline constexpr int kGreatestSample = 639;

/// Transforms the eight numbers that lie `Step` apart, adds `bias`, and drops `Shift` bits.
///
/// The factors are sqrt(2) cos(k pi / 16) in 13 bits. Some differ by one from their mirror images,
/// since libjpeg rounds the terms of a factorisation, and these are their sums.
template <int Step, int Shift>
PIXFUSE_INLINE void transform(int* values, int bias) {
  const auto in = [values](int k) { return values[k * Step]; };
  bias += 1 << (Shift - 1);
  const int sum = (in(0) + in(4)) * 8192 + bias;
  const int difference = (in(0) - in(4)) * 8192 + bias;
  const int outer = in(2) * 10703 + in(6) * 4433;
  const int inner = in(2) * 4433 - in(6) * 10704;
  const int even[4] = {sum + outer, difference + inner, difference - inner, sum - outer};
  const int odd[4] = {in(1) * 11363 + in(3) * 9633 + in(5) * 6437 + in(7) * 2260,
                      in(1) * 9633 - in(3) * 2259 - in(5) * 11362 - in(7) * 6436,
                      in(1) * 6437 - in(3) * 11362 + in(5) * 2261 + in(7) * 9633,
                      in(1) * 2260 - in(3) * 6436 + in(5) * 9633 - in(7) * 11363};
  PIXFUSE_UNROLL
  for (int i = 0; i < 4; ++i) {
    values[i * Step] = (even[i] + odd[i]) >> Shift;
    values[(7 - i) * Step] = (even[i] - odd[i]) >> Shift;
  }
}

/// From coefficients within `kMostNorm`, row by row, to a block of a plane. Returns whether every
/// version of libjpeg-turbo gives these samples.
PIXFUSE_INLINE bool inverse_dct(int (&values)[kBlockSamples], u8* block, int pitch) {
  PIXFUSE_UNROLL
  for (int x = 0; x < kBlockSide; ++x) transform<kBlockSide, 11>(values + x, 0);
  int lowest = 0;
  int highest = 0;
  PIXFUSE_UNROLL
  for (int y = 0; y < kBlockSide; ++y) {
    int* row = values + y * kBlockSide;
    transform<1, 18>(row, 128 << 18);
    PIXFUSE_UNROLL
    for (int x = 0; x < kBlockSide; ++x) {
      lowest = least(lowest, row[x]);
      highest = greatest(highest, row[x]);
    }
    *reinterpret_cast<Words<2>*>(block + y * pitch) = {
        pack_saturated(row[0], row[1], pack_saturated(row[2], row[3], 0)),
        pack_saturated(row[4], row[5], pack_saturated(row[6], row[7], 0))};
  }
  return lowest >= kLeastSample && highest <= kGreatestSample;
}

}  // namespace pixfuse::cuda::device::jpeg
