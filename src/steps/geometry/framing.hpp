// What `resize`, `crop`, `pad` and `flip` do, as rules that hold for a frame of any size.
#pragma once

#include <optional>

#include "steps/step.hpp"

namespace pixfuse::steps {

/// Perhaps a resampling, and then a part of the result.
struct Framing {
  struct Resizing {
    scalar::SizeRule rule;
    AxisFilter::Shape shape = AxisFilter::Shape::linear;
    bool antialias = true;
    bool weigh_alpha = false;
    scalar::PassOrder order = scalar::PassOrder::width_first;
    Number scale = {1};  ///< That of the rule, which may be open.
  };

  std::optional<Resizing> resizing = {};
  scalar::Fitting::Rules part = {};
  Border border = {BorderRule::constant};
};

/// The same rule for both axes, with these lengths.
scalar::Fitting::Rules part_of(scalar::AxisRule::Kind kind, scalar::Sides lengths);

/// For the size of the graph's image so far. The step has refused a part that is not allowed.
void append_framing(Graph& graph, const Framing& framing);

/// The `lower` of a step that has a `framing`, and refuses no size.
void lower_framing(const Step& step, Graph& graph);

}  // namespace pixfuse::steps
