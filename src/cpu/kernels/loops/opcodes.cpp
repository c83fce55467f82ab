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
  constexpr auto kWhich = static_cast<scalar::Opcode>(kOpcode);
  const auto run = [=](Index first, Index length) PIXFUSE_INLINE_LAMBDA {
    fill(out + first, length, [=](Index i) PIXFUSE_INLINE_LAMBDA {
      return scalar::execute(kWhich, a[first + i], b[first + i], c[first + i]);
    });
  };
  // A loop of known length is unrolled, which matters where counting costs as much as the work.
  constexpr Index kUnrolled = 32;
  Index first = 0;
  if constexpr (cost_of(kWhich) == 1) {
    for (; first + kUnrolled <= count; first += kUnrolled) run(first, kUnrolled);
  }
  run(first, count - first);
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

template <class T>
void round_to(const Byte* in, Byte* out, Index count) {
  fill(row_of<T>(out), count,
       [=](Index i) PIXFUSE_INLINE_LAMBDA { return scalar::to_sample<T>(row_of<f32>(in)[i]); });
}

}  // namespace

void add_opcode_loops(Kernels& kernels) {
  add_runs(kernels, std::make_integer_sequence<int, scalar::kOpcodeCount>());
  kernels.count_from = count_from;
  kernels.round[static_cast<int>(Type::f16)] = round_to<scalar::f16>;
  kernels.round[static_cast<int>(Type::bf16)] = round_to<scalar::bf16>;
}

}  // namespace pixfuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
