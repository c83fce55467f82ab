// The instruction sets that kernels are compiled for. This comes before any Highway header.
#pragma once

// The sets between these would add to the build and gain little.
#define HWY_DISABLED_TARGETS ~(HWY_AVX3 | HWY_AVX2 | HWY_SSSE3 | HWY_NEON | HWY_EMU128 | HWY_SCALAR)
// The kernels need whole blocks, so the last resort is emulated vectors rather than single lanes.
// Highway avoids those with GCC before 12.3, whose vectoriser can spoil them; the build turns it
// off for the files that use them.
#define HWY_BROKEN_EMU128 0

// A lambda does not inherit the instruction set of the function around it.
#define PIXFUSE_INLINE_LAMBDA HWY_ATTR __attribute__((always_inline))
