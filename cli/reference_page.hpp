#pragma once

#include <string>
#include <vector>

#include "pixfuse/steps.hpp"

namespace pixfuse::cli {

/// The steps as Markdown. For all of them, this is docs/steps.md.
std::string reference_page(const std::vector<StepInfo>& steps);

}  // namespace pixfuse::cli
