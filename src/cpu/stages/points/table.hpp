// A point that treats each integer sample alike, as a lookup table.
#pragma once

#include <functional>

#include "cpu/stages/stage.hpp"

namespace pixfuse::cpu {

/// For `u8` or `u16`, in and out. The table is filled once for all threads, with `rule(sample)`
/// through `scalar::to_sample`.
StagePtr table_stage(StagePtr input, const Operation& operation,
                     const std::function<f32(f32)>& rule);

}  // namespace pixfuse::cpu
