#include "cpu/plan.hpp"

#include "cpu/sideways.hpp"
#include "plan/joins.hpp"
#include "plan/structure.hpp"

namespace pixfuse::cpu {

Plan::Plan(const Graph& graph)
    : graph_(plan::simplify(graph)),
      transposed_(has_narrow_image(graph_) ? std::optional(transposed(graph_)) : std::nullopt),
      groups_(find_groups()),
      scratch_(graph_, groups_) {}

std::vector<plan::Group> Plan::find_groups() const {
  const plan::CanFuse can_fuse = [&](const plan::Group& group) {
    const std::optional<Pass> pass = pass_for(group);
    return pass && pass->is_worth_fusing();
  };
  return plan::join_outputs(graph_, plan::partition(graph_, can_fuse), can_fuse);
}

std::optional<Pass> Plan::pass_for(const plan::Group& group) const {
  if (group.is_summary()) return std::nullopt;
  Pass upright(graph_, group);
  if (transposed_ && is_faster_sideways(upright))
    return Pass(*transposed_, group, Orientation::sideways);
  return upright;
}

}  // namespace pixfuse::cpu
