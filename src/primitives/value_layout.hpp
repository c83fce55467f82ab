// The shape of a measurement's values, with a name for each.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "pixfuse/results.hpp"

namespace pixfuse {

struct ValueLayout {
  ValueShape shape;
  std::vector<std::string> names;
};

/// All who hold the layout of a shape share one, since a histogram has up to a quarter of a million
/// names.
std::shared_ptr<const ValueLayout> value_layout(const ValueShape& shape);

}  // namespace pixfuse
