// The kernels that map single pixels.
#pragma once

#include <array>

#include "cpu/kernels/numbers.hpp"
#include "primitives/idioms.hpp"
#include "primitives/point.hpp"
#include "primitives/scalar/blends.hpp"
#include "primitives/scalar/opcodes.hpp"

namespace pixfuse::cpu {

/// Takes each of `count` samples to one of another kind.
using MapKernel = void (*)(const Byte* in, Byte* out, Index count);

/// Holds the product of two samples.
template <class T>
using Product = std::conditional_t<sizeof(T) == 1, u16, std::conditional_t<sizeof(T) == 2, u32, T>>;

/// Holds the square of a sample exactly.
template <class T>
using Square = std::conditional_t<scalar::kIsReal<T>, f64, Product<T>>;

/// For each type of sample.
template <class T>
struct PointKernels {
  /// Its runs are counted in pixels, of 1 to 4 channels.
  void (*mix)(const T* in, const Mix& mix, int channels, T* out, Index count);
  /// `out[i]` is 255 where `(in[i] >= levels[i]) != invert`.
  void (*compare)(const T* in, const f32* levels, bool invert, u8* out, Index count);
  /// A `Combination` with a scale of 1, where it needs no floats. Null for `f32`. It fetches
  /// so many bytes `ahead`.
  void (*combine)(Combination::Operation operation, const T* a, const T* b, Index ahead, T* out,
                  Index count);
  /// Any but `mask`, of two images, with the floats in registers.
  void (*combine_as_floats)(const Combination& rule, const T* a, const T* b, Index ahead, T* out,
                            Index count);
  /// Multiplies each colour by its pixel's alpha.
  void (*premultiply)(const T* in, int channels, Product<T>* out, Index pixels);
  /// A `HiddenFill`, for two or four channels. Null for `f32`.
  void (*fill_hidden_pixels)(const T* in, const T* fill, int channels, T* out, Index pixels);
  void (*square)(const T* in, Square<T>* out, Index count);
  void (*sauvola)(const scalar::Sauvola& test, const T* in, const f64* sums, const f64* squares,
                  u8* out, Index count);
};

struct ProgramKernels {
  /// `scalar::execute`, for each opcode. It touches exactly `count` floats.
  std::array<void (*)(const f32* a, const f32* b, const f32* c, f32* out, Index count),
             scalar::kOpcodeCount>
      execute;
  /// `out[i] = first + i`
  void (*count_from)(int first, f32* out, int count);
  /// `scalar::to_sample`, for each `Type` but `f32`.
  std::array<MapKernel, 5> round;

  /// A `Rescaling` to bytes, with the floats in registers. For each `Type` of input.
  std::array<
      void (*)(const Byte* in, f32 multiplier, f32 offset, f32 divisor, u8* out, Index count), 3>
      scale_to_bytes;
};

struct ConversionKernels {
  /// Casts, by the `Number` of their source and target. Only those that widen exist.
  std::array<std::array<MapKernel, kNumberCount>, kNumberCount> casts;
  MapKernel to_rank_keys;
  MapKernel from_rank_keys;

  MapKernel& cast(Number from, Number to) {
    return casts[static_cast<int>(from)][static_cast<int>(to)];
  }
  [[nodiscard]] MapKernel cast(Number from, Number to) const {
    return casts[static_cast<int>(from)][static_cast<int>(to)];
  }
};

}  // namespace pixfuse::cpu
