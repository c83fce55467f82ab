#pragma once

#include <concepts>

namespace pixfuse {

/// Joins lambdas into one visitor for `std::visit`.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

/// For a case of `Overloaded` that names its alternatives. Unlike a plain `auto`, it lets no new
/// one slip in unseen.
template <class T, class... Alternatives>
concept OneOf = (std::same_as<T, Alternatives> || ...);

}  // namespace pixfuse
