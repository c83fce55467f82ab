#include "steps/any_size.hpp"

#include <algorithm>
#include <cstring>

#include "steps/geometry/framing.hpp"

namespace pixfuse::steps {
namespace {

using PartKind = scalar::AxisRule::Kind;
using SizeKind = scalar::SizeRule::Kind;

bool may_add_margins(PartKind kind) {
  return kind != PartKind::keep && kind != PartKind::flip && kind != PartKind::trim &&
         kind != PartKind::place;
}

/// Whether a size that was open is now fixed, or one that was fixed still is.
bool fixes_size(const Framing& framing, bool was_fixed) {
  const PartKind part = framing.part.x.kind;
  if (framing.resizing && framing.resizing->scale.is_open()) return false;
  if (was_fixed || part == PartKind::centre || part == PartKind::centre_down ||
      part == PartKind::place || part == PartKind::extend) {
    return true;
  }
  if (!framing.resizing || !framing.resizing->rule.enlarges) return false;
  const SizeKind kind = framing.resizing->rule.kind;
  return kind == SizeKind::stretch || (kind == SizeKind::cover && part == PartKind::trim);
}

/// Gathers steps into a `Fit`.
class FitBuilder {
 public:
  /// False if the step is no part of one. This is then of no further use.
  bool add(const Step& step, const Graph& example) {
    const auto is_open_anywhere = [&](const ParameterSpec& spec) {
      return spec.open == Open::anywhere && step.is_open(spec.name);
    };
    if (std::ranges::any_of(step.descriptor().parameters, is_open_anywhere)) return false;
    if (step.descriptor().framing != nullptr)
      return add(step.descriptor().framing(step, example.output()));
    return step.descriptor().picks_channels && !has_framing_;
  }

  /// Nothing if a step such as `rgb` has had to do more than pick channels.
  [[nodiscard]] std::optional<Fit> finish(const Graph& example) const {
    Fit fit = fit_;
    fit.has_one_size = is_fixed_;
    for (NodeId id = example.result(); id > 0; id = example[id].inputs.front()) {
      const Node& node = example[id];
      if (!node.is_point()) continue;
      const auto* pick = node.as<Pick>();
      if (pick == nullptr || node.inputs.size() > 1) return std::nullopt;
      for (int& channel : fit.channels) channel = pick->from[channel];
    }
    return fit;
  }

  [[nodiscard]] bool resizes() const { return resizes_; }

 private:
  bool add(const Framing& framing) {
    has_framing_ = true;
    is_fixed_ = fixes_size(framing, is_fixed_);
    return (!framing.resizing || add(*framing.resizing)) && add(framing.part, framing.border);
  }

  bool add(const Framing::Resizing& resizing) {
    if (resizes_ || has_fill_) return false;  // no margin is resampled
    resizes_ = true;
    fit_.fitting.size_rule = resizing.rule;
    fit_.fitting.order = resizing.order;
    fit_.fitting.parts_before = fit_.fitting.part_count;
    fit_.scale = resizing.scale;
    fit_.shape = resizing.shape;
    fit_.antialias = resizing.antialias;
    fit_.weigh_alpha = resizing.weigh_alpha;
    return true;
  }

  bool add(const scalar::Fitting::Rules& part, const Border& border) {
    const PartKind kind = part.x.kind;
    if (kind == PartKind::keep && part.y.kind == PartKind::keep) return true;
    if (fit_.fitting.part_count == scalar::Fitting::kMostParts) return false;
    fit_.fitting.parts[fit_.fitting.part_count++] = part;
    fit_.may_refuse |= kind == PartKind::place || kind == PartKind::extend;
    if (!may_add_margins(kind)) return true;
    const bool is_other_fill =
        has_fill_ && std::memcmp(fit_.fill.data(), border.fill.data(), sizeof(Pixel)) != 0;
    has_fill_ = true;
    fit_.fill = border.fill;
    return border.rule == BorderRule::constant && !is_other_fill;
  }

  Fit fit_;
  bool has_framing_ = false;
  bool resizes_ = false;
  bool is_fixed_ = false;
  bool has_fill_ = false;
};

/// Whether all that follows the graph's `Fit` would be the same for a result of another size.
bool ignores_size(const Graph& graph) {
  const auto is_free = [](const Node& node) {
    const auto* program = node.as<PixelProgram>();
    return (node.is_point() || node.as<Replane>() != nullptr) &&
           (program == nullptr || !program->knows_size);
  };
  return graph.results().size() == 1 && !graph.relies_on_size() &&
         std::ranges::all_of(std::span(graph.nodes()).subspan(2), is_free);
}

}  // namespace

std::optional<Graph> lower_for_any_size(const Chain& chain, const Format& example,
                                        std::int64_t max_pixels, std::int64_t max_memory) {
  // What becomes of these depends on whether a frame already has the right size.
  if (example.meaning.no_data || example.meaning.integers != Integers::none) return std::nullopt;
  const auto& steps = chain.steps();
  Chain front;
  FitBuilder builder;
  std::optional<Graph> best;
  std::size_t taken = 0;
  Graph so_far = front.lower(example, max_pixels, max_memory);
  for (std::size_t i = 0; i < steps.size() && builder.add(*steps[i], so_far); ++i) {
    front.append(steps[i]);
    so_far = front.lower(example, max_pixels, max_memory);
    const std::optional<Fit> fit = builder.finish(so_far);
    if (!fit) continue;
    const bool had_one_size = best && best->fit()->has_one_size;
    if (!fit->has_one_size && (!builder.resizes() || had_one_size)) continue;
    best.emplace(with_size(example, 1, 1), max_memory).append(*fit, so_far.output());
    best->set_meaning(so_far.output().meaning);
    taken = i + 1;
  }
  if (!best) return std::nullopt;
  (void)chain.lower(example, max_pixels, max_memory);  // for its checks of the whole chain
  Chain rest;
  for (std::size_t i = taken; i < steps.size(); ++i) rest.append(steps[i]);
  rest.append_to(*best);
  if (!best->fit()->has_one_size && !ignores_size(*best)) return std::nullopt;
  return best;
}

}  // namespace pixfuse::steps
