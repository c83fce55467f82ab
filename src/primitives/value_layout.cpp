#include "primitives/value_layout.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "core/fail.hpp"
#include "core/fork.hpp"
#include "core/out_of_memory.hpp"

namespace pixfuse {
namespace {

/// Those of all the cells whose first indices are written in `indices`.
void add_value_names(const ValueShape& shape, std::size_t axis, const std::string& indices,
                     std::vector<std::string>& names) {
  if (axis == shape.axes.size()) {
    for (const std::string& field : shape.fields) names.push_back(field + indices);
    return;
  }
  for (std::int64_t index = 0; index < shape.axes[axis].length; ++index)
    add_value_names(shape, axis + 1, indices + '[' + std::to_string(index) + ']', names);
}

}  // namespace

std::shared_ptr<const ValueLayout> value_layout(const ValueShape& shape) {
  static constinit ForkSafeMutex mutex;
  const std::scoped_lock lock(mutex);
  static auto& known = *new std::map<ValueShape, std::weak_ptr<const ValueLayout>>;
  if (auto layout = known[shape].lock()) return layout;
  std::erase_if(known, [](const auto& entry) { return entry.second.expired(); });
  auto layout = std::make_shared<ValueLayout>(shape);
  layout->names.reserve(shape.size());
  add_value_names(shape, 0, "", layout->names);
  known[shape] = layout;
  return layout;
}

std::int64_t ValueShape::size() const {
  std::int64_t count = std::ssize(fields);
  for (const Axis& axis : axes) count *= axis.length;
  return count;
}

std::vector<std::string> ValueShape::names() const {
  return within_memory([&] { return value_layout(*this)->names; });
}

double Measurements::at(std::string_view name, std::int64_t frame) const {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    fail(Category::argument, "no value is named '", name, "'",
         names.empty() ? "" : concat("; the names are like '", names.front(), "'"));
  }
  if (frame < 0 || frame >= std::ssize(values) / std::ssize(names)) {
    fail(Category::argument, "there are no values for frame ", frame);
  }
  return values[frame * std::ssize(names) + (found - names.begin())];
}

}  // namespace pixfuse
