// A point that treats each integer sample alike, as a lookup table.
#pragma once

#include "cpu/stages/stage.hpp"
#include "primitives/sample_program.hpp"

namespace pixfuse::cpu {

/// For `u8` or `u16`, in and out. The table is filled once for all threads.
StagePtr table_stage(StagePtr input, const Operation& operation, const SampleProgram& function);

}  // namespace pixfuse::cpu
