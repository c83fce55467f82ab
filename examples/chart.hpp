#pragma once

#include <pixfuse/pixfuse.hpp>

/// An RGB test chart on which blurs, shifts and thresholds are easy to see.
pixfuse::Image draw_chart(int width, int height);
