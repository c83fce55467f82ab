// What only a page's samples can tell of their meaning.
#pragma once

#include <optional>

#include "pixfuse/view.hpp"

namespace pixfuse::io {

/// The meaning of a packed page in host memory that has just been decoded. `stated` is what the
/// file's header says.
///
/// Its `no_data` stays only if a sample has that value. With `replacement`, such samples get that
/// value instead, and the mark goes. Floats that are mostly far outside 0 to 1 have no known white.
Meaning survey_samples(const View& page, Meaning stated, std::optional<double> replacement);

/// Whether a page in host memory has a sample of that value, which may be NaN.
bool has_sample(const ConstView& page, float value);

}  // namespace pixfuse::io
