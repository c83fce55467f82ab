// FFmpeg passes over what it does not know in a container, so that is looked for in the file's own
// bytes. Each function names in `remarks` whatever is not known to reach a copy in that container.
#pragma once

#include "video/codec.hpp"
#include "video/module/remarks.hpp"

namespace pixfuse::video {

void audit_matroska(Input& file, Remarks& remarks);
void audit_avi(Input& file, Remarks& remarks);
void audit_transport_stream(Input& file, Remarks& remarks);

}  // namespace pixfuse::video
