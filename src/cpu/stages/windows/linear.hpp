#pragma once

#include "cpu/kernels/numbers.hpp"
#include "cpu/stages/stage.hpp"
#include "primitives/line.hpp"

namespace pixfuse::cpu {

/// The fastest kind of number that holds every sum of a window on samples of this type.
Number sum_number(const Linear& linear, Type type);

/// The window as a `Line`, if `line_stage` is the fastest way to do it.
std::optional<Line> fast_line(const Linear& linear, Type type);
StagePtr line_stage(StagePtr input, const Line& line, const Operation& operation);

}  // namespace pixfuse::cpu
