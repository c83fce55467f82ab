// The files that the focus commands write.
#pragma once

#include <string>
#include <vector>

#include "focus/curve.hpp"
#include "pixfuse/internal/outputs.hpp"

namespace pixfuse::cli {

/// Refuses a path that does not end in `.svg`.
void check_plot_path(const std::string& path);

void write_plot(jobs::Outputs& outputs, const std::string& path, const Curve& curve);

void print_notes(const std::string& path, const std::vector<std::string>& notes);

}  // namespace pixfuse::cli
