// Everything that only a GPU can do, each behind one small function. The tests run the other files
// of this folder on the host, by giving them another version of this one.
#pragma once

#include "cuda/kernels/arguments.hpp"

#define PIXFUSE_UNROLL _Pragma("unroll")
#define PIXFUSE_PRAGMA(words) _Pragma(#words)
#define PIXFUSE_UNROLL_BY(times) PIXFUSE_PRAGMA(unroll(times))
#define PIXFUSE_KEEP_LOOP _Pragma("unroll 1")
#define PIXFUSE_INLINE __forceinline__
#define PIXFUSE_RARE __noinline__

/// A kernel may also ask for a number of blocks on each multiprocessor. Most would then spill
/// registers, which costs more than the blocks gain.
#ifndef PIXFUSE_BOUNDS
#define PIXFUSE_BOUNDS kThreads
#endif

/// Heads the kernel.
#define PIXFUSE_KERNEL(parameter)                              \
  extern "C" __global__ void __launch_bounds__(PIXFUSE_BOUNDS) \
      pass(const __grid_constant__ parameter)

/// Heads a kernel whose arguments are in device memory, a record for each frame.
#define PIXFUSE_MIXED_KERNEL(records)                          \
  extern "C" __global__ void __launch_bounds__(PIXFUSE_BOUNDS) \
      pass(const Arguments* __restrict__ records)

namespace pixfuse::cuda::device {

PIXFUSE_INLINE u32 thread_index() {
  __builtin_assume(threadIdx.x < kThreads);
  return threadIdx.x;
}
PIXFUSE_INLINE int grid_x() { return blockIdx.x; }
PIXFUSE_INLINE int grid_y() { return blockIdx.y; }
PIXFUSE_INLINE u32 grid_z() { return blockIdx.z; }
PIXFUSE_INLINE u32 grid_depth() { return gridDim.z; }

/// Also completes each `start_copy`.
PIXFUSE_INLINE void sync_block() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  __syncthreads();
}

/// As `sync_block` with no copies under way. Tells whether the condition holds in any thread.
PIXFUSE_INLINE bool sync_block_or(bool condition) { return __syncthreads_or(condition) != 0; }

/// Ends a group of the copies that this thread has started.
PIXFUSE_INLINE void end_copy_group() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// As `sync_block`, but the last so many groups of copies may still be under way.
template <int Groups>
PIXFUSE_INLINE void sync_block_but() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(Groups) : "memory");
#endif
  __syncthreads();
}

// These two hide how an address was computed. Left to itself, the compiler merges that sum with
// each constant that is added later, and so computes it again for every access.

PIXFUSE_INLINE u8* shared_memory(int offset) {
  extern __shared__ Chunk shared_chunks[];
  u32 address = static_cast<u32>(__cvta_generic_to_shared(shared_chunks)) + offset;
  asm("" : "+r"(address));
  return static_cast<u8*>(__cvta_shared_to_generic(address));
}

template <class T>
PIXFUSE_INLINE T* settled(T* in_device_memory) {
  asm("" : "+l"(in_device_memory));
  __builtin_assume(__isGlobal(in_device_memory));
  return in_device_memory;
}

/// Keeps a thread's accesses to memory on their side of it, though they are of different types.
PIXFUSE_INLINE void order_memory() { asm volatile("" ::: "memory"); }

/// Hides where a value came from.
PIXFUSE_INLINE u32 opaque(u32 value) {
  asm("" : "+r"(value));
  return value;
}

/// Loads device memory that nothing writes while the kernel runs.
template <class T>
PIXFUSE_INLINE T load(const T* address) {
  if constexpr (sizeof(T) == 16) {
    const uint4 value = __ldg(reinterpret_cast<const uint4*>(address));
    return reinterpret_cast<const T&>(value);
  } else if constexpr (sizeof(T) == 8) {
    const uint2 value = __ldg(reinterpret_cast<const uint2*>(address));
    return reinterpret_cast<const T&>(value);
  } else {
    return __ldg(address);
  }
}

/// The same, but the compiler neither puts it off past a barrier, nor takes it out of a loop.
template <class T>
PIXFUSE_INLINE T load_now(const T* address) {
  Words<sizeof(T) / kWordBytes> value;
  u32* word = value.word;
  if constexpr (sizeof(T) == 16) {
    asm volatile("ld.global.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(word[0]), "=r"(word[1]), "=r"(word[2]), "=r"(word[3])
                 : "l"(address));
  } else if constexpr (sizeof(T) == 8) {
    asm volatile("ld.global.v2.u32 {%0, %1}, [%2];" : "=r"(word[0]), "=r"(word[1]) : "l"(address));
  } else {
    asm volatile("ld.global.u32 %0, [%1];" : "=r"(word[0]) : "l"(address));
  }
  return reinterpret_cast<const T&>(value);
}

/// From device to shared memory, through no register. A chunk takes no room in the cache either. A
/// negative `code` skips it.
template <class Piece>
PIXFUSE_INLINE void start_copy(Piece* to, const u8* from, int code) {
#if __CUDA_ARCH__ >= 800
  const auto shared = static_cast<u32>(__cvta_generic_to_shared(to));
  if constexpr (sizeof(Piece) == kChunkBytes) {
    asm volatile(
        "{ .reg .pred p; setp.ge.s32 p, %0, 0; @p cp.async.cg.shared.global [%1], [%2], 16; }"
        :
        : "r"(code), "r"(shared), "l"(from)
        : "memory");
  } else if (code >= 0) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;"
                 :
                 : "r"(shared), "l"(from), "n"(sizeof(Piece))
                 : "memory");
  }
#else
  if (code >= 0) *to = load(reinterpret_cast<const Piece*>(from));
#endif
}

/// The same for up to 16 `bytes` of a chunk, if there are any. The rest of it may change.
PIXFUSE_INLINE void start_partial_copy(Chunk* to, const u8* from, int bytes) {
#if __CUDA_ARCH__ >= 800
  asm volatile(
      "{ .reg .pred p; setp.gt.s32 p, %0, 0; @p cp.async.cg.shared.global [%1], [%2], 16, %0; }"
      :
      : "r"(bytes), "r"(static_cast<u32>(__cvta_generic_to_shared(to))), "l"(from)
      : "memory");
#else
  if (bytes == kChunkBytes) return start_copy(to, from, 0);
  PIXFUSE_KEEP_LOOP
  for (int i = 0; i < bytes; ++i) reinterpret_cast<u8*>(to)[i] = load(from + i);
#endif
}

/// Asks for whole chunks that will be loaded soon. Before sm_90 there is no cheap way to.
PIXFUSE_INLINE void prefetch(const u8* first, u32 bytes) {
#if __CUDA_ARCH__ >= 900
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(first), "r"(bytes));
#endif
}

/// For `u32`, `u64` and `double`, in shared or device memory.
template <class T>
PIXFUSE_INLINE void atomic_add(T* address, T value) {
  atomicAdd(address, value);
}
PIXFUSE_INLINE void atomic_or(u32* address, u32 bits) { atomicOr(address, bits); }
PIXFUSE_INLINE void atomic_max(u64* address, u64 value) { atomicMax(address, value); }

/// To a few units in the last place.
PIXFUSE_INLINE float rough_root(float value) {
  asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
}

PIXFUSE_INLINE float rough_reciprocal(float value) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
}

/// Costs nothing on the way into another instruction.
PIXFUSE_INLINE float unsigned_part(float value) { return fabsf(value); }

/// For a position within 2^31 of 0. Adding 1.5 * 2^52 leaves a whole number in
/// the low bits, which is much faster than converting.
PIXFUSE_INLINE int floor_and_rest(double position, double& rest) {
  constexpr double kWhole = 0x1.8p52;
  const double shifted = __dadd_rd(position, kWhole);
  rest = position - (shifted - kWhole);
  return __double2loint(shifted);
}

/// Each nibble of `selector` picks a byte of `high:low`. With 8 added, it gives 255 if that byte's
/// top bit is set, and 0 if not.
PIXFUSE_INLINE u32 permute(u32 low, u32 high, u32 selector) {
  u32 result;
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(selector));
  return result;
}

PIXFUSE_INLINE int count_bits(u32 word) { return __popc(word); }
/// For a word that is not 0.
PIXFUSE_INLINE int leading_zeros(u32 word) { return __clz(word); }

/// The low word of `high:low >> bits % 32`.
PIXFUSE_INLINE u32 funnel_right(u32 low, u32 high, u32 bits) {
  return __funnelshift_r(low, high, bits);
}

/// `sum`, plus the halves of `weights` times the low two, or the high two, of `bytes`.
PIXFUSE_INLINE u32 dot_low(u32 weights, u32 bytes, u32 sum) {
  return __dp2a_lo(weights, bytes, sum);
}
PIXFUSE_INLINE u32 dot_high(u32 weights, u32 bytes, u32 sum) {
  return __dp2a_hi(weights, bytes, sum);
}

/// The same with signed weights.
PIXFUSE_INLINE u32 signed_dot_low(u32 weights, u32 bytes, u32 sum) {
  asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
  return sum;
}
PIXFUSE_INLINE u32 signed_dot_high(u32 weights, u32 bytes, u32 sum) {
  asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
  return sum;
}

/// `sum`, plus the products of four pairs of bytes.
PIXFUSE_INLINE u32 dot(u32 a, u32 b, u32 sum) { return __dp4a(a, b, sum); }

/// `sum`, plus the absolute differences of four pairs of bytes.
PIXFUSE_INLINE u32 add_differences(u32 a, u32 b, u32 sum) {
  asm("vabsdiff4.u32.u32.u32.add %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
}

/// As `magnitude`, which costs a second instruction on its way into `pack_saturated`.
PIXFUSE_INLINE u32 distance_from_zero(int value) { return __sad(value, 0, 0); }

/// For each 16-bit half. One instruction from sm_90 on.
PIXFUSE_INLINE u32 least_halves(u32 a, u32 b, u32 c) { return __vimin3_u16x2(a, b, c); }
PIXFUSE_INLINE u32 greatest_halves(u32 a, u32 b, u32 c) { return __vimax3_u16x2(a, b, c); }

/// Two values, each clamped to a byte, under the low half of `upper`. `a` is the lowest.
PIXFUSE_INLINE u32 pack_saturated(int a, int b, u32 upper) {
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %0;" : "+r"(upper) : "r"(b), "r"(a));
  return upper;
}

/// From sm_80 on, it costs nothing on its way into `pack_saturated`.
PIXFUSE_INLINE int nearest_whole(float value) { return __float2int_rn(value); }

/// The product, clamped from 0 to 1. NaN gives 0.
PIXFUSE_INLINE float clamped_product(float a, float b) {
  asm("mul.rn.sat.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}

// All 32 lanes of a warp must make the calls below together.

/// Also orders the lanes' accesses to memory.
PIXFUSE_INLINE void sync_warp() { __syncwarp(); }

/// The value of the lane whose number differs from this one's in the bits of `distance`.
PIXFUSE_INLINE u32 exchange(u32 value, u32 distance) {
  return __shfl_xor_sync(~0U, value, distance);
}

PIXFUSE_INLINE u32 warp_sum(u32 value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(~0U, value);
#else
  for (int step = 1; step < kLanes; step *= 2) value += exchange(value, step);
  return value;
#endif
}

PIXFUSE_INLINE u32 warp_max(u32 value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(~0U, value);
#else
  for (int step = 1; step < kLanes; step *= 2) value = greatest(value, exchange(value, step));
  return value;
#endif
}

/// Lane `8 i + g` points at a chunk in shared memory. Lane `4 g + t` gets its word `t`, as word
/// `i`.
PIXFUSE_INLINE Words<4> spread_chunks(const Chunk* mine) {
  Words<4> words;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(words.word[0]), "=r"(words.word[1]), "=r"(words.word[2]), "=r"(words.word[3])
               : "r"(static_cast<u32>(__cvta_generic_to_shared(mine))));
  return words;
}

// The tensor cores add A (16 x 16) times B (16 x 8) to D (16 x 8). A and B hold bytes.
// Lane `4 g + t` holds these parts, as (row, column):
//
//   a.word[0]  (g,     4t .. 4t + 3)     b  (4t .. 4t + 3, g)     d[0], d[1]  (g,     2t, 2t + 1)
//   a.word[1]  (g + 8, 4t .. 4t + 3)                              d[2], d[3]  (g + 8, 2t, 2t + 1)
//
// We call 16 terms of each sum a slice.

#define PIXFUSE_MMA(shape, operands, ...)                                                \
  if constexpr (Which == Signed::a) {                                                    \
    asm("mma.sync.aligned." shape ".row.col.s32.s8.u8.s32 " operands ";" : __VA_ARGS__); \
  } else if constexpr (Which == Signed::b) {                                             \
    asm("mma.sync.aligned." shape ".row.col.s32.u8.s8.s32 " operands ";" : __VA_ARGS__); \
  } else {                                                                               \
    asm("mma.sync.aligned." shape ".row.col.s32.u8.u8.s32 " operands ";" : __VA_ARGS__); \
  }

template <Signed Which>
PIXFUSE_INLINE void multiply_slice(int (&d)[4], Words<2> a, u32 b) {
#if __CUDA_ARCH__ >= 800
  PIXFUSE_MMA("m16n8k16", "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3}", "+r"(d[0]),
              "+r"(d[1]), "+r"(d[2]), "+r"(d[3])
              : "r"(a.word[0]), "r"(a.word[1]), "r"(b))
#else
  PIXFUSE_UNROLL
  for (int half = 0; half < 2; ++half) {
    PIXFUSE_MMA("m8n8k16", "{%0, %1}, {%2}, {%3}, {%0, %1}", "+r"(d[2 * half]),
                "+r"(d[2 * half + 1])
                : "r"(a.word[half]), "r"(b))
  }
#endif
}

template <Signed Which>
PIXFUSE_INLINE void multiply_two_slices(int (&d)[4], Words<2> a0, Words<2> a1, u32 b0, u32 b1) {
#if __CUDA_ARCH__ >= 800
  PIXFUSE_MMA("m16n8k32", "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3}",
              "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])
              : "r"(a0.word[0]), "r"(a0.word[1]), "r"(a1.word[0]), "r"(a1.word[1]), "r"(b0),
                "r"(b1))
#else
  multiply_slice<Which>(d, a0, b0);
  multiply_slice<Which>(d, a1, b1);
#endif
}

}  // namespace pixfuse::cuda::device
