#include "cpu/kernels/wide_sums.hpp"

#include <algorithm>

namespace pixfuse::cpu {
namespace {

using Sum = std::uint64_t;

void add(Terms<Sum> terms, Sum* out, Index count) {
  std::fill_n(out, count, 0);
  for (const Sum* term : terms) {
    for (Index i = 0; i < count; ++i) out[i] += term[i];
  }
}

template <class T>
void weigh(Terms<T> terms, const Sum* weights, Sum* out, Index count) {
  std::fill_n(out, count, 0);
  for (const T* term : terms) {
    const Sum weight = *weights++;
    for (Index i = 0; i < count; ++i) out[i] += weight * term[i];
  }
}

void slide(const Byte* entering, const Byte* leaving, Sum* sums, Index count) {
  for (Index i = 0; i < count; ++i) sums[i] += Sum{entering[i]} - leaving[i];
}

void divide(const Sum* sums, const Division<Sum>& division, Byte* out, Index count) {
  for (Index i = 0; i < count; ++i) {
    const Sum dividend =
        std::max<std::int64_t>(static_cast<std::int64_t>(sums[i] + division.bias), 0);
    out[i] = static_cast<Byte>(std::min<Sum>(dividend / division.factor, 255));
  }
}

}  // namespace

SumKernels<std::uint64_t> wide_sum_kernels() {
  return {add, weigh<Sum>, weigh<Byte>, slide, divide};
}

}  // namespace pixfuse::cpu
