// What a generated kernel includes.
#pragma once

#include "cuda/kernels/dense.hpp"
#include "cuda/kernels/patch.hpp"
#include "cuda/kernels/points.hpp"
#include "cuda/kernels/rank.hpp"
#include "cuda/kernels/read.hpp"
#include "cuda/kernels/reduce.hpp"
#include "cuda/kernels/separable.hpp"
#include "cuda/kernels/store.hpp"
#include "cuda/kernels/untiled.hpp"
