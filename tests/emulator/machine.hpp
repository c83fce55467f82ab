// What a kernel that was compiled for the host asks of the emulator that runs it.
#pragma once

namespace pixfuse::test {

/// One lane's operands of a product on the tensor cores.
struct Operands {
  int* sums;
  const unsigned* a;  ///< Two words for each slice.
  const unsigned* b;  ///< One word for each slice.
  int slices;
  bool signed_a;
  bool signed_b;
};

struct Machine {
  unsigned thread;
  int block[3];
  unsigned grid_depth;
  unsigned char* shared_memory;

  // These return once all the threads of the block, or of the warp, have made the same call.
  void (*sync_block)();
  void (*multiply)(const Operands& operands);
  unsigned (*exchange)(unsigned value, unsigned distance);

  void (*prefetch)(const unsigned char* first, unsigned bytes);
};

using HostKernel = void (*)(const Machine* machine, const void* arguments);

}  // namespace pixfuse::test
