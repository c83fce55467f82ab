#include "value_table.hpp"

namespace pixfuse::cli {
namespace {

std::vector<std::string> axis_names(const std::string& column) {
  if (column == "score") return {"row", "column"};
  return {"channel", "level"};
}

}  // namespace

ValueTable::ValueTable(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    const std::string column = name.substr(0, name.find('['));
    if (!columns.empty() && column == columns.front()) break;
    columns.push_back(column);
  }
  const std::string& last = names.back();
  for (std::size_t at = last.find('['); at != last.npos; at = last.find('[', at + 1)) {
    axes.push_back(
        {axis_names(columns.front()).at(axes.size()), std::stoul(last.substr(at + 1)) + 1});
  }
}

std::vector<std::size_t> ValueTable::indices_of(std::size_t row) const {
  std::vector<std::size_t> indices(axes.size());
  for (std::size_t i = axes.size(); i-- > 0; row /= axes[i].length)
    indices[i] = row % axes[i].length;
  return indices;
}

}  // namespace pixfuse::cli
