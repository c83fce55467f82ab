// Every primitive that makes an image of others. The graph's variant, and the functions that each
// executor must have for it, are declared from this list.
#pragma once

#include "primitives/patches.hpp"
#include "primitives/point.hpp"
#include "primitives/program.hpp"
#include "primitives/remap.hpp"
#include "primitives/resample.hpp"
#include "primitives/window.hpp"

#define PIXFUSE_FOR_EACH_PRIMITIVE(EACH) \
  EACH(Mix)                              \
  EACH(Compare)                          \
  EACH(Pick)                             \
  EACH(PixelProgram)                     \
  EACH(Linear)                           \
  EACH(RealLinear)                       \
  EACH(Rank)                             \
  EACH(LocalThreshold)                   \
  EACH(Remap)                            \
  EACH(Replane)                          \
  EACH(Resample)                         \
  EACH(Warp)                             \
  EACH(Patches)
