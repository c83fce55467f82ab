// Keeping a JPEG's EXIF and profile. Before libjpeg-turbo 3.0.4, `jpeg_save_markers` takes time
// that grows with the square of their number, and in any version it keeps XMP and previews too.
#pragma once

#include "io/jpeg/session.hpp"

namespace pixfuse::io {

/// Has the markers of EXIF and of a profile put in `jpeg.marker_list`, and no others. The data
/// source must never suspend.
void keep_metadata_markers(jpeg_decompress_struct& jpeg);

}  // namespace pixfuse::io
