// What a pass will allocate, worked out before it does.
#pragma once

#include "cpu/stages/estimates.hpp"
#include "cpu/strips.hpp"

namespace pixfuse::cpu {

PassMemory memory_of(const Pass& pass, const Strips& strips);

}  // namespace pixfuse::cpu
