// Takes the place of src/cuda/kernels/hardware.hpp when a kernel is compiled for the host. That
// file says what each function means.
#pragma once

#include "cuda/kernels/arguments.hpp"
#include "emulator/machine.hpp"

#define PIXFUSE_UNROLL
#define PIXFUSE_UNROLL_BY(times)
#define PIXFUSE_KEEP_LOOP
#define PIXFUSE_INLINE inline
#define PIXFUSE_RARE

#define PIXFUSE_ENTRY(parameter, Type)                                \
  static void body(parameter);                                        \
  extern "C" __attribute__((visibility("default"))) void pass(        \
      const pixfuse::test::Machine* running, const void* arguments) { \
    machine = running;                                                \
    body(*static_cast<Type const*>(arguments));                       \
  }                                                                   \
  static void body(parameter)

#define PIXFUSE_KERNEL(parameter) PIXFUSE_ENTRY(const parameter, Arguments)
#define PIXFUSE_MIXED_KERNEL(records) PIXFUSE_ENTRY(const Arguments* records, const Arguments*)

namespace pixfuse::cuda::device {

static const test::Machine* machine;

inline u32 thread_index() { return machine->thread; }
inline int grid_x() { return machine->block[0]; }
inline int grid_y() { return machine->block[1]; }
inline u32 grid_z() { return machine->block[2]; }
inline u32 grid_depth() { return machine->grid_depth; }
inline void sync_block() { machine->sync_block(); }
inline bool sync_block_or(bool condition) {
  static bool in_any_thread = false;
  in_any_thread = false;
  sync_block();
  in_any_thread = in_any_thread || condition;
  sync_block();
  const bool result = in_any_thread;
  sync_block();
  return result;
}
inline void end_copy_group() {}
template <int Groups>
void sync_block_but() {
  sync_block();
}
inline u8* shared_memory(int offset) { return machine->shared_memory + offset; }

template <class T>
T* settled(T* address) {
  return address;
}

inline void order_memory() {}
inline u32 opaque(u32 value) { return value; }

template <class T>
T load(const T* address) {
  return *address;
}

template <class T>
T load_now(const T* address) {
  return *address;
}

template <class Piece>
void start_copy(Piece* to, const u8* from, int code) {
  if (code >= 0) *to = *reinterpret_cast<const Piece*>(from);
}

inline void start_partial_copy(Chunk* to, const u8* from, int bytes) {
  if (bytes <= 0) return;
  if (reinterpret_cast<i64>(from) % kChunkBytes != 0 || bytes > kChunkBytes) __builtin_trap();
  *to = {};
  for (int i = 0; i < bytes; ++i) reinterpret_cast<u8*>(to)[i] = from[i];
}

inline void prefetch(const u8* first, u32 bytes) { machine->prefetch(first, bytes); }

template <class T>
void atomic_add(T* address, T value) {
  *address += value;
}
inline void atomic_or(u32* address, u32 bits) { *address |= bits; }
inline void atomic_max(u64* address, u64 value) { *address = greatest(*address, value); }

/// Off by a little, as the GPU's may be.
inline float rough_root(float value) { return root(value) * (1 + 0x1p-22F); }
inline float rough_reciprocal(float value) { return (1 + 0x1p-22F) / value; }

inline float unsigned_part(float value) { return __builtin_fabsf(value); }

inline int floor_and_rest(double position, double& rest) {
  const double whole = __builtin_floor(position);
  rest = position - whole;
  return static_cast<int>(whole);
}

inline u32 byte_of(u32 word, u32 index) { return word >> 8 * index & 0xff; }

inline u32 permute(u32 low, u32 high, u32 selector) {
  u32 result = 0;
  for (u32 i = 0; i < 4; ++i, selector >>= 4) {
    const u32 byte = byte_of((selector & 4) != 0 ? high : low, selector & 3);
    result |= ((selector & 8) != 0 ? byte / 128 * 255 : byte) << 8 * i;
  }
  return result;
}

inline int count_bits(u32 word) { return __builtin_popcount(word); }
inline int leading_zeros(u32 word) { return __builtin_clz(word); }

inline u32 funnel_right(u32 low, u32 high, u32 bits) {
  return (static_cast<unsigned long long>(high) << 32 | low) >> bits % 32;
}

inline u32 dot_low(u32 weights, u32 bytes, u32 sum) {
  return sum + (weights & 0xffff) * byte_of(bytes, 0) + (weights >> 16) * byte_of(bytes, 1);
}
inline u32 dot_high(u32 weights, u32 bytes, u32 sum) { return dot_low(weights, bytes >> 16, sum); }

inline u32 signed_dot_low(u32 weights, u32 bytes, u32 sum) {
  return sum + static_cast<short>(weights) * byte_of(bytes, 0) +
         static_cast<short>(weights >> 16) * byte_of(bytes, 1);
}
inline u32 signed_dot_high(u32 weights, u32 bytes, u32 sum) {
  return signed_dot_low(weights, bytes >> 16, sum);
}

inline u32 dot(u32 a, u32 b, u32 sum) {
  for (u32 i = 0; i < 4; ++i) sum += byte_of(a, i) * byte_of(b, i);
  return sum;
}

inline u32 add_differences(u32 a, u32 b, u32 sum) {
  for (u32 i = 0; i < 4; ++i) sum += __builtin_abs(static_cast<int>(byte_of(a, i) - byte_of(b, i)));
  return sum;
}

inline u32 distance_from_zero(int value) { return magnitude(value); }

inline u32 greatest_halves(u32 a, u32 b, u32 c) {
  const auto under = [&](u32 mask) {
    const u32 first = (a & mask) > (b & mask) ? a & mask : b & mask;
    return first > (c & mask) ? first : c & mask;
  };
  return under(0xffff) | under(0xffff0000);
}
inline u32 least_halves(u32 a, u32 b, u32 c) { return ~greatest_halves(~a, ~b, ~c); }

inline u32 pack_saturated(int a, int b, u32 upper) {
  return clamped(a, 0, 255) | clamped(b, 0, 255) << 8 | upper << 16;
}

inline int nearest_whole(float value) { return static_cast<int>(__builtin_rintf(value)); }
inline float clamped_product(float a, float b) { return a * b > 0 ? least(a * b, 1.0F) : 0; }

inline u32 exchange(u32 value, u32 distance) { return machine->exchange(value, distance); }
inline void sync_warp() { exchange(0, 0); }

inline u32 warp_sum(u32 value) {
  for (u32 distance = 1; distance < kLanes; distance *= 2) value += exchange(value, distance);
  return value;
}

inline u32 warp_max(u32 value) {
  for (u32 distance = 1; distance < kLanes; distance *= 2)
    value = greatest(value, exchange(value, distance));
  return value;
}

inline Words<4> spread_chunks(const Chunk* mine) {
  const u32 lane = thread_index() % kLanes;
  const auto offset = static_cast<u32>(reinterpret_cast<const u8*>(mine) - shared_memory(0));
  Words<4> words;
  for (u32 i = 0; i < 4; ++i) {
    const u8* chunk = shared_memory(exchange(offset, lane ^ (8 * i + lane / 4)));
    words.word[i] = reinterpret_cast<const Chunk*>(chunk)->word[lane % 4];
  }
  return words;
}

template <Signed Which>
void multiply_slice(int (&d)[4], Words<2> a, u32 b) {
  machine->multiply({d, a.word, &b, 1, Which == Signed::a, Which == Signed::b});
}

template <Signed Which>
void multiply_two_slices(int (&d)[4], Words<2> a0, Words<2> a1, u32 b0, u32 b1) {
  const u32 a[] = {a0.word[0], a0.word[1], a1.word[0], a1.word[1]};
  const u32 b[] = {b0, b1};
  machine->multiply({d, a, b, 2, Which == Signed::a, Which == Signed::b});
}

}  // namespace pixfuse::cuda::device
