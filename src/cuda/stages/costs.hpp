// What some instructions cost, in plain ones. On an H100 the costs of a kernel's instructions add
// up: the tensor cores hide nothing.
#pragma once

namespace pixfuse::cuda {

inline constexpr double kCostOfSharedAccess = 1.6;
/// With 64 bits in its result.
inline constexpr double kCostOfWideProduct = 4;

/// On the tensor cores, where two slices go into one product.
constexpr double cost_of_products(int slices) {
  const int pairs = slices / 2;
  return 4.2 * pairs + 2.8 * (slices % 2);
}

}  // namespace pixfuse::cuda
