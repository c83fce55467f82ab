#include "value_table.hpp"

#include <algorithm>

namespace pixfuse::cli {

ValueTable::ValueTable(std::span<const Measurements> measurements) {
  for (const Measurements& each : measurements) {
    Cursor& start = starts_.emplace_back(Cursor{&each, columns_.size(), {}, {}});
    for (const ValueShape::Axis& axis : each.shape.axes) {
      start.axes.push_back(std::ranges::find(axes_, axis.name) - axes_.begin());
      if (start.axes.back() == axes_.size()) axes_.push_back(axis.name);
    }
    for (const std::string& field : each.shape.fields) {
      columns_.push_back(each.output.empty()             ? field
                         : each.shape.fields.size() == 1 ? each.output
                                                         : each.output + '.' + field);
    }
  }
  for (Cursor& start : starts_) start.place.resize(axes_.size());
}

void ValueTable::Cursor::take_cell(Row& row) {
  const ValueShape& shape = measurements->shape;
  for (const std::size_t axis : axes) row.indices[axis] = place[axis];
  for (std::size_t field = 0; field < shape.fields.size(); ++field)
    row.values[first_column + field] = measurements->values[next_value++];
  for (std::size_t i = axes.size(); i-- > 0 && ++place[axes[i]] == shape.axes[i].length;)
    place[axes[i]] = 0;
}

void ValueTable::for_each_row(const std::function<void(const Row&)>& visit) const {
  Row row;
  std::vector<std::int64_t> place;
  for (std::vector<Cursor> cursors = starts_; !cursors.empty();) {
    place = std::ranges::min_element(cursors, {}, &Cursor::place)->place;
    row.indices.assign(axes_.size(), std::nullopt);
    row.values.assign(columns_.size(), std::nullopt);
    for (Cursor& cursor : cursors) {
      if (cursor.place == place) cursor.take_cell(row);
    }
    visit(row);
    std::erase_if(cursors, [](const Cursor& cursor) { return cursor.is_done(); });
  }
}

}  // namespace pixfuse::cli
