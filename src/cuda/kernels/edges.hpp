// The border rules, for the stages that cannot take them from a table.
#pragma once

#include "cuda/kernels/block.hpp"

namespace pixfuse::cuda::device {

/// For `mirror` and `symmetric`, with no branch. Negative if two reflections do not bring it in.
PIXFUSE_INLINE int reflected(Edge edge, int position, int size) {
  const int repeat = edge == Edge::symmetric ? 1 : 0;
  const int ahead = greatest(position, -repeat - position);
  return least(ahead, 2 * (size - 1) + repeat - ahead);
}

/// The position in `[0, size)` that stands for one near it. Not for `wrap` or `constant`.
PIXFUSE_INLINE int fold_nearby(Edge edge, int position, int size) {
  if (edge == Edge::replicate || size == 1) return clamped(position, 0, size - 1);
  const int repeat = edge == Edge::symmetric ? 1 : 0;
  PIXFUSE_KEEP_LOOP
  while (position < 0 || position >= size) {
    position = position < 0 ? -repeat - position : 2 * (size - 1) + repeat - position;
  }
  return position;
}

/// The same for any position and rule; -1 stands for the fill.
PIXFUSE_INLINE int fold(Edge edge, int position, int size) {
  if (position >= 0 && position < size) return position;
  if (edge == Edge::constant) return -1;
  const bool is_far = position < -size || position >= 2 * size;
  if (edge == Edge::wrap || (is_far && edge != Edge::replicate)) {
    const int period =
        edge == Edge::wrap ? size : greatest(2 * size - (edge == Edge::mirror ? 2 : 0), 1);
    position %= period;
    if (position < 0) position += period;
  }
  return fold_nearby(edge, position, size);
}

/// How much of a window lies inside the image. At least 1, so that it can divide anywhere.
PIXFUSE_INLINE int count_inside(int position, int before, int after, int size) {
  return greatest(least(position + after, size - 1) - greatest(position - before, 0) + 1, 1);
}

}  // namespace pixfuse::cuda::device
