// The GPU's JPEG decoder against libjpeg-turbo. Each check is for a GPU or for the emulator.
#pragma once

#include "cuda/gpu.hpp"

namespace pixfuse::test {

/// `chain_seeds` gives the seeds of these two, and `usual` is their number by default.
void expect_random_jpegs_to_be_exact(cuda::Gpu& gpu, int usual);
/// The GPU may decline a damaged file. What it does not decline, libjpeg takes too, to those bytes.
void expect_damaged_jpegs_to_be_exact_or_declined(cuda::Gpu& gpu, int usual);

/// Skips the test if they are absent.
void expect_public_jpegs_to_be_exact(cuda::Gpu& gpu);
/// The host hardly walks a photo, and mends what repeats. Each image has this size.
void expect_walks_to_be_joined(cuda::Gpu& gpu, int width, int height);
/// Steps that are too large for the samples, and fill bytes, which no encoder at hand writes.
void expect_unusual_jpegs_to_be_exact_or_declined(cuda::Gpu& gpu);

}  // namespace pixfuse::test
