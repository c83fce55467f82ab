// A loop for each operation of pixel programs, from runs of floats to a run of floats.
#include <utility>

#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/loops/opcodes.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/loops/loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::cpu::HWY_NAMESPACE {
namespace {

/// A call that is left in the loop would keep it from becoming vectors.
template <int kOpcode>
[[gnu::flatten]] void execute_run(const f32* a, const f32* b, const f32* c, f32* out, Index count) {
  fill(out, count, [=](Index i) PIXFUSE_INLINE_LAMBDA {
    return scalar::execute(static_cast<scalar::Opcode>(kOpcode), a[i], b[i], c[i]);
  });
}

float left_for_later(float /*a*/, float /*b*/) { return scalar::not_a_number(); }

/// Does the quick cases in vectors, and then any others one by one.
[[gnu::flatten]] void modulo_run(const f32* a, const f32* b, const f32* /*c*/, f32* out,
                                 Index count) {
  fill(out, count, [=](Index i) PIXFUSE_INLINE_LAMBDA {
    return scalar::modulo_of<left_for_later>(a[i], b[i]);
  });
  int left = 0;
  for (Index i = 0; i < count; ++i) left += scalar::is_nan(out[i]) ? 1 : 0;
  for (Index i = 0; left > 0 && i < count; ++i) {
    if (scalar::is_nan(out[i])) out[i] = scalar::modulo_of(a[i], b[i]);
  }
}

template <int... kOpcodes>
void add_runs(ProgramKernels& kernels, std::integer_sequence<int, kOpcodes...> /*all*/) {
  kernels.execute = {execute_run<kOpcodes>...};
  kernels.execute[static_cast<int>(scalar::Opcode::modulo)] = modulo_run;
}

void count_from(int first, f32* out, int count) {
  for (int i = 0; i < count; ++i) out[i] = static_cast<f32>(first + i);
}

}  // namespace

void add_opcode_loops(Kernels& kernels) {
  add_runs(kernels, std::make_integer_sequence<int, scalar::kOpcodeCount>());
  kernels.count_from = count_from;
}

}  // namespace pixfuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
