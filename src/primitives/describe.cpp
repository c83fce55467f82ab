#include <array>

#include "core/fail.hpp"
#include "core/overloaded.hpp"
#include "primitives/graph.hpp"

namespace pixfuse {
namespace {

template <class Enum, class... Names>
const char* name_of(Enum value, Names... names) {
  return std::array<const char*, sizeof...(names)>{names...}.at(static_cast<std::size_t>(value));
}

std::string window(const Reach& reach, const Border& border) {
  return concat(reach.width(), 'x', reach.height(), ", border ", to_string(border.rule));
}

const char* by_alpha(bool weigh_alpha) { return weigh_alpha ? ", weighted by alpha" : ""; }

std::string linear_window(const auto& linear, bool dense) {
  return concat("linear window: ", dense ? "dense " : "separable ",
                window(linear.reach, linear.border), by_alpha(linear.weigh_alpha));
}

const char* formula_name(const Formula& formula) {
  return std::visit(Overloaded{
                        [](const scalar::Scale&) { return "scale and offset"; },
                        [](const scalar::Curve&) { return "tone curve"; },
                        [](const scalar::Flatten&) { return "lay over a colour"; },
                        [](const scalar::Combine& combine) {
                          return name_of(combine.operation, "add", "subtract",
                                         "absolute difference", "multiply", "divide", "mask",
                                         "magnitude", "extrapolate", "mask of the greater",
                                         "divide, and scale by a mean");
                        },
                    },
                    formula.rule);
}

}  // namespace

std::string describe(const Primitive& primitive) {
  return std::visit(
      Overloaded{
          [](const Input&) { return concat("input"); },
          [](const Mix&) { return concat("point: mix the channels into one"); },
          [](const Compare& compare) {
            return concat("point: mask of samples ", compare.invert ? "< " : ">= ",
                          compare.level_is_given ? "the frame's level" : concat(compare.level));
          },
          [](const Pick&) { return concat("point: pick channels"); },
          [](const Formula& formula) { return concat("point: ", formula_name(formula)); },
          [](const Linear& linear) {
            return linear_window(linear, std::holds_alternative<Dense>(linear.weights));
          },
          [](const RealLinear& linear) { return linear_window(linear, linear.column.empty()); },
          [](const Rank& rank) {
            return concat("rank window: ", name_of(rank.keep, "least", "greatest", "median"),
                          rank.disk ? " of a disk in " : " of ", window(rank.reach, rank.border));
          },
          [](const LocalThreshold& threshold) {
            return concat("linear window: mask by the mean and deviation of ",
                          window(threshold.reach, threshold.border));
          },
          [](const Remap& remap) {
            return concat("remap: whole pixels to ", remap.x.size, 'x', remap.y.size);
          },
          [](const Replane&) { return concat("remap: between planes and interleaved channels"); },
          [](const Resample& resample) {
            return concat(
                "resample: ", name_of(resample.x.shape, "linear", "cubic", "lanczos", "area"),
                " to ", resample.x.size, 'x', resample.y.size, by_alpha(resample.weigh_alpha));
          },
          [](const Warp& warp) {
            return concat("remap: ", warp.projection.perspective ? "perspective" : "affine",
                          " warp to ", warp.width, 'x', warp.height, by_alpha(warp.weigh_alpha));
          },
          [](const Reduce& reduce) {
            return concat("reduce: ",
                          name_of(reduce.term, "sums and extremes", "histogram", "exact sums",
                                  "count of pixels that are not 0", "sum",
                                  "sum of differences between neighbours", "sum of squared slopes",
                                  "sums of the Laplacian", "sum of absolute second differences",
                                  "sum of squared differences two apart", "sums of correlations"));
          },
          [](const Summary& summary) {
            return concat("summary: ", summary.value_count,
                          summary.value_count == 1 ? " value" : " values", " from the totals");
          },
      },
      primitive);
}

}  // namespace pixfuse
