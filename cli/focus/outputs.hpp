// The files that the focus commands write.
#pragma once

#include <string>

#include "focus/curve.hpp"
#include "focus/sweeps.hpp"

namespace pixfuse::cli {

/// Refuses a path that does not end in `.svg`.
void check_plot_path(const std::string& path);

void write_plot(const std::string& path, const Curve& curve);

/// As `write`, and prints its notes.
void write_image(const std::string& path, const ConstView& image, const Metadata& metadata = {});

/// With no loss, where the format allows. From JPEG to JPEG, that takes a copy of the file.
void write_frame(const std::string& path, const FrameOrigin& origin, const ReadOptions& options);

}  // namespace pixfuse::cli
