#pragma once

namespace pixfuse::cli {

/// For `pixfuse devices`: each camera, with a line for each of its sizes.
void print_cameras();

}  // namespace pixfuse::cli
