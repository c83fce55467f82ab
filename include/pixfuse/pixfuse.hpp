// The whole public API. It brings no CUDA, Highway or codec header with it.
#pragma once

#include "pixfuse/benchmark.hpp"
#include "pixfuse/device.hpp"
#include "pixfuse/error.hpp"
#include "pixfuse/focus.hpp"
#include "pixfuse/format.hpp"
#include "pixfuse/halo.hpp"
#include "pixfuse/image.hpp"
#include "pixfuse/io.hpp"
#include "pixfuse/options.hpp"
#include "pixfuse/parameters.hpp"
#include "pixfuse/pipeline.hpp"
#include "pixfuse/steps.hpp"
#include "pixfuse/threads.hpp"
#include "pixfuse/version.hpp"
#include "pixfuse/video.hpp"
#include "pixfuse/view.hpp"
