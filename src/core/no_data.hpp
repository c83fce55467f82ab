#pragma once

#include <string>

#include "core/fail.hpp"

namespace pixfuse {

/// The end of a message that refuses an image with missing samples.
inline std::string no_data_remedy(float mark) {
  return concat("the image marks them with ", static_cast<double>(mark),
                ". --nodata VALUE (nodata=) gives them a value when the file is read; that may be "
                "0, the mark itself, or for floats nan");
}

}  // namespace pixfuse
