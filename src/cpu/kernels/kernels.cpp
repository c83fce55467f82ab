// Gathers the kernels of each instruction set. Here, as in the files that define them, Highway
// includes the file again for every set.
#include "cpu/kernels/kernels.hpp"

#include <vector>

#include "core/fork.hpp"
#include "cpu/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

namespace pixfuse::cpu::HWY_NAMESPACE {

// loops/ holds plain loops that the compiler vectorises.
void add_point_loops(Kernels& kernels);
void add_opcode_loops(Kernels& kernels);
void add_sum_loops(Kernels& kernels);
void add_geometry_loops(Kernels& kernels);
void add_total_loops(Kernels& kernels);
// vectors/ holds those that need a choice of instructions.
void add_move_vectors(Kernels& kernels);
void add_point_vectors(Kernels& kernels);
void add_formula_vectors(Kernels& kernels);
void add_sum_vectors(Kernels& kernels);
void add_rank_vectors(Kernels& kernels);
void add_small_window_vectors(Kernels& kernels);
void add_resample_vectors(Kernels& kernels);
void add_warp_vectors(Kernels& kernels);
void add_fourier_vectors(Kernels& kernels);
void add_total_vectors(Kernels& kernels);

namespace {

Kernels table() {
  Kernels kernels{};
  kernels.instruction_set = hwy::TargetName(HWY_TARGET);
  for (const auto add :
       {add_point_loops, add_opcode_loops, add_sum_loops, add_geometry_loops, add_total_loops,
        add_move_vectors, add_point_vectors, add_formula_vectors, add_sum_vectors, add_rank_vectors,
        add_small_window_vectors, add_resample_vectors, add_warp_vectors, add_fourier_vectors,
        add_total_vectors}) {
    add(kernels);
  }
  return kernels;
}

}  // namespace
}  // namespace pixfuse::cpu::HWY_NAMESPACE

#if HWY_ONCE

namespace pixfuse::cpu {
namespace {

std::vector<Kernels> find_supported() {
  const std::int64_t optional = hwy::SupportedTargets() & ~HWY_STATIC_TARGET;
  std::vector<Kernels> found;
  const auto consider = [&](std::int64_t target, Kernels (*table)()) {
    if (table != nullptr && (optional & target) != 0) found.push_back(table());
  };
  consider(HWY_AVX3, HWY_CHOOSE_AVX3(table));
  consider(HWY_AVX2, HWY_CHOOSE_AVX2(table));
  consider(HWY_SSSE3, HWY_CHOOSE_SSSE3(table));
  consider(HWY_NEON, HWY_CHOOSE_NEON(table));
  found.push_back(HWY_STATIC_DISPATCH(table)());
  return found;
}

}  // namespace

std::span<const Kernels> supported_kernels() {
  return made_once([] { return find_supported(); });
}

}  // namespace pixfuse::cpu

#endif
