// The inner loops, as one table for each instruction set.
//
// A kernel maps runs of samples to a run of samples, and knows nothing of images or borders. Those
// written with vectors have no scalar tail either: the last vector steps back to overlap the one
// before. So a run of at least `kLeastRun` is touched exactly, while a shorter one may be treated
// as that long, and must lie in a `Buffer`. An output never overlaps an input.
#pragma once

#include <span>
#include <string_view>

#include "cpu/kernels/fourier_kernels.hpp"
#include "cpu/kernels/geometry_kernels.hpp"
#include "cpu/kernels/point_kernels.hpp"
#include "cpu/kernels/small_window_kernels.hpp"
#include "cpu/kernels/total_kernels.hpp"
#include "cpu/kernels/window_kernels.hpp"

namespace pixfuse::cpu {

template <template <class> class Family>
struct ForEachSample : Family<u8>, Family<u16>, Family<f32> {};

/// Each family of kernels is a base, which `get` picks out.
struct Kernels : MoveKernels,
                 ProgramKernels,
                 TapPairKernels,
                 ConversionKernels,
                 PairKernels,
                 FourierKernels,
                 ByteMedianKernels,
                 SmallWindowKernels,
                 ForEachSample<SmallRankKernels>,
                 ForEachSample<PointKernels>,
                 ForEachSample<ResampleKernels>,
                 ForEachSample<WarpKernels>,
                 ForEachSample<PlaneKernels>,
                 ForEachSample<TotalKernels>,
                 RankKernels<u8>,
                 RankKernels<u16>,
                 RankKernels<u32>,
                 SumKernels<u8, u16>,
                 SumKernels<u8, u32>,
                 SumKernels<u16, u16>,
                 SumKernels<u16, u32>,
                 SumKernels<u32, u32>,
                 SumKernels<u64, u64>,
                 SumKernels<f32, f32>,
                 SumKernels<f64, f64>,
                 QuotientKernels<u16, u8>,
                 QuotientKernels<u32, u8>,
                 QuotientKernels<u32, u16>,
                 QuotientKernels<u64, u8>,
                 QuotientKernels<u64, u16>,
                 QuotientKernels<f64, u8>,
                 QuotientKernels<f64, u16>,
                 QuotientKernels<f32, f32> {
  std::string_view instruction_set;
  /// `PointKernels::compare`, with one level for all samples.
  void (*compare_bytes)(const u8* in, u8 level, bool invert, u8* out, Index count);
  void (*compare_words)(const u16* in, u16 level, bool invert, u8* out, Index count);
  /// `out[i] = table[in[i]]`. Null where vectors are too short to beat a plain loop.
  void (*look_up_bytes)(const u8* in, const u8* table, u8* out, Index count);

  template <class Family>
  [[nodiscard]] const Family& get() const {
    return *this;
  }
  template <class Family>
  Family& get() {
    return *this;
  }
};

/// The tables that this processor can run, the fastest first. There is at least one.
std::span<const Kernels> supported_kernels();

}  // namespace pixfuse::cpu
