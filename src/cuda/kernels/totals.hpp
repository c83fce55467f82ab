// Adds the sums of a warp's or a block's threads to a `Total` in device memory.
#pragma once

#include "cuda/kernels/block.hpp"
#include "primitives/scalar/totals.hpp"

namespace pixfuse::cuda::device {

/// A rank key, of which the greatest counts.
struct Peak {
  PIXFUSE_INLINE Peak operator+(Peak other) const { return {greatest(key, other.key)}; }

  u64 key;
};

PIXFUSE_INLINE void add_to(Total* total, i64 sum) {
  if (static_cast<u32>(sum) != 0) atomic_add<u64>(&total->low, static_cast<u32>(sum));
  if (sum >> 32 != 0) atomic_add<u64>(reinterpret_cast<u64*>(&total->high), sum >> 32);
}

PIXFUSE_INLINE void add_to(Total* total, double sum) {
  atomic_add(reinterpret_cast<double*>(&total->low), sum);
}

PIXFUSE_INLINE void add_to(Total* total, Peak peak) { atomic_max(&total->low, peak.key); }

PIXFUSE_INLINE i64 exchange_sum(i64 sum, u32 distance) { return exchange_both(sum, distance); }
PIXFUSE_INLINE double exchange_sum(double sum, u32 distance) {
  return double_of(exchange_both(bits_of(sum), distance));
}
PIXFUSE_INLINE Peak exchange_sum(Peak peak, u32 distance) {
  return {exchange_both(peak.key, distance)};
}

/// For any of those three types.
template <class Sum>
PIXFUSE_INLINE Sum over_warp(Sum sum) {
  PIXFUSE_UNROLL
  for (u32 distance = 1; distance < kLanes; distance *= 2) sum = sum + exchange_sum(sum, distance);
  return sum;
}

/// `scratch` has room for a sum from each warp, and serves one call.
template <class Sum>
PIXFUSE_INLINE void add_over_block(Total* total, Sum of_warp, u64* scratch) {
  Sum* sums = reinterpret_cast<Sum*>(scratch);
  if (thread_index() % kLanes == 0) sums[thread_index() / kLanes] = of_warp;
  sync_block();
  if (thread_index() != 0) return;
  PIXFUSE_UNROLL
  for (int warp = 1; warp < kWarps; ++warp) of_warp = of_warp + sums[warp];
  add_to(total, of_warp);
}

}  // namespace pixfuse::cuda::device
