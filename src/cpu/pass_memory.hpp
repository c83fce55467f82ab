// What a pass will allocate, worked out before it does.
#pragma once

#include "cpu/strips.hpp"

namespace pixfuse::cpu {

/// Upper bounds, in bytes. They are doubles, since those of an absurd pass can overflow 64 bits.
struct PassMemory {
  double tables = 0;  ///< Shared by all threads.
  double chain = 0;   ///< The stages and row buffers of one thread.
};

PassMemory memory_of(const Pass& pass, const Strips& strips);

}  // namespace pixfuse::cpu
