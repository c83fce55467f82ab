#include "io/tiff/axes.hpp"

#include <algorithm>
#include <ranges>

namespace pixfuse::io {
namespace {

constexpr char kNoRole = ' ';

bool has_role(std::string_view roles, char role) { return roles.find(role) != roles.npos; }

/// For the axis at `index`, once all to its right have had their turn.
char free_role(std::span<const Stack::Axis> axes, std::string_view roles, std::size_t index) {
  bool planes_are_slower = false;
  for (std::size_t i = 0; i < index; ++i) {
    planes_are_slower |=
        roles[i] == 'z' || (roles[i] == kNoRole && axes[i].length > 1 && !has_role(roles, 'z'));
  }
  for (const char role : std::string_view(planes_are_slower ? "czt" : "ztc")) {
    if (!has_role(roles, role)) return role;
  }
  return kNoRole;
}

}  // namespace

std::string roles_of(std::span<const Stack::Axis> axes) {
  std::string roles(axes.size(), kNoRole);
  for (const char role : {'z', 'c', 't'}) {
    const auto named = std::ranges::find(axes, letter_of_role(role), &Stack::Axis::letter);
    if (named != axes.end()) roles[named - axes.begin()] = role;
  }
  for (std::size_t i = axes.size(); i-- > 0;) {
    if (roles[i] == kNoRole && axes[i].length > 1) roles[i] = free_role(axes, roles, i);
  }
  const std::size_t first = roles.find_first_not_of(kNoRole);
  char slower = first == roles.npos ? 'z' : roles[first];
  for (char& role : roles) slower = role = role == kNoRole ? slower : role;
  return roles;
}

Stack stack_of_axes(std::vector<Stack::Axis> axes) {
  Stack stack{.order = ""};
  const std::string roles = roles_of(axes);
  for (std::size_t i = axes.size(); i-- > 0;) {
    length_along(stack, roles[i]) *= axes[i].length;
    if (!has_role(stack.order, roles[i])) stack.order += roles[i];
  }
  // The axes that the array lacks take their usual places.
  std::string order = "czt";
  auto next = stack.order.begin();
  for (char& role : order) role = has_role(stack.order, role) ? *next++ : role;
  stack.order = order;
  stack.axes = std::move(axes);
  return stack;
}

std::string effective_order(const Stack& stack) {
  std::string order = stack.order;
  std::erase_if(order, [&](char role) { return length_along(stack, role) == 1; });
  return order;
}

std::vector<Stack::Axis> axes_of(const Stack& stack) {
  const std::string roles = roles_of(stack.axes);
  std::vector<Stack::Axis> kept;
  Stack made{.order = ""};
  bool agrees = true;
  for (std::size_t i = 0; i < roles.size() && agrees; ++i) {
    const Stack::Axis axis = stack.axes[i];
    const std::int64_t whole = length_along(stack, roles[i]);
    if (whole == 1 && axis.length > 1) continue;
    std::int64_t& length = length_along(made, roles[i]);
    agrees = axis.length >= 1 && axis.length <= whole / length;
    if (agrees) length *= axis.length;
    if (!has_role(made.order, roles[i])) made.order.insert(0, 1, roles[i]);
    kept.push_back(axis);
  }
  if (agrees && made.pages() == stack.pages() && effective_order(made) == effective_order(stack))
    return kept;
  kept.clear();
  const std::string order = effective_order(stack);
  for (const char role : std::views::reverse(order))
    kept.push_back({letter_of_role(role), length_along(stack, role)});
  return kept;
}

}  // namespace pixfuse::io
