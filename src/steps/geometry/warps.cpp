#include <algorithm>
#include <cmath>

#include "steps/geometry/placing.hpp"
#include "steps/open_numbers.hpp"
#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

using WarpKind = scalar::Warping::Kind;

void append_filtered(const Step& step, Graph& graph, WarpKind kind,
                     const std::vector<Number>& numbers, scalar::Sides size) {
  const bool nearest = step.get<std::string>("filter") == "nearest";
  append_warp(graph, {kind, nearest, size_of(graph.output()), size}, numbers,
              border_of(step, graph.output()));
}

/// The least canvas that holds the turned image.
scalar::Sides turned_size(scalar::Sides size, double degrees) {
  const scalar::Direction by = scalar::direction_in_degrees(degrees);
  const auto side = [&](std::int64_t along, std::int64_t across) {
    return std::llround(std::ceil(static_cast<double>(along) * std::abs(by.cosine) +
                                  static_cast<double>(across) * std::abs(by.sine) - 1e-6));
  };
  return {side(size.width, size.height), side(size.height, size.width)};
}

void lower_rotate(const Step& step, Graph& graph) {
  const std::vector<Number> degrees = numbers_of(step, "degrees", graph);
  const bool may_turn_canvas = !step.changes("canvas") && !step.varies("degrees");
  scalar::Sides size = size_of(graph.output());
  if (!step.is_open("degrees")) {
    const double angle = degrees.front().constant;
    if (step.get<bool>("expand") || (may_turn_canvas && scalar::is_quarter_turn(angle)))
      size = turned_size(size, angle);
  } else if (may_turn_canvas) {
    if (step.is_unchecked("degrees")) refuse_open(step);
    graph.require({degrees, [](const double* angle) { return !scalar::is_quarter_turn(*angle); }});
  }
  append_filtered(step, graph, WarpKind::turn, degrees, size);
}

void check_rotate(const Step& step) {
  check_border(step);
  if (step.changes("canvas") && step.get<bool>("expand"))
    step.refuse_value("canvas", "expand=true grows the canvas; leave out one of the two");
}

WarpKind kind_of_matrix(const Step& step) {
  return step.get<Numbers>("matrix").size() == 6 ? WarpKind::affine : WarpKind::perspective;
}

void check_matrix(const Step& step) {
  check_border(step);
  const scalar::Warping warping{kind_of_matrix(step), false, {}, {}};
  scalar::Projection unused{};
  if (step.is_open("matrix") || warping.project(step.get<Numbers>("matrix").data(), unused)) return;
  step.refuse_value("matrix",
                    "this matrix has no inverse: it takes the image to a line or a point; check "
                    "that it is given row by row, as the identity is in ",
                    warping.kind == WarpKind::affine ? "1,0,0,0,1,0" : "1,0,0,0,1,0,0,0,1");
}

void lower_matrix(const Step& step, Graph& graph) {
  const auto* size = step.get_if<Size>("size");
  append_filtered(
      step, graph, kind_of_matrix(step), numbers_of(step, "matrix", graph),
      size != nullptr ? scalar::Sides{size->width, size->height} : size_of(graph.output()));
}

std::vector<ParameterSpec> warp_parameters(ParameterSpec first, ParameterSpec second) {
  return with_border({opened(std::move(first)),
                      std::move(second),
                      {"filter", word({"linear", "nearest"}), "nearest rounds the place half up",
                       Given::by_name, "linear"}},
                     BorderRule::constant);
}

std::vector<ParameterSpec> matrix_parameters(int count) {
  return warp_parameters({"matrix", list(concat(count, " numbers"), {count}, any_number()),
                          "row by row; from source to result, with pixel centres on whole numbers",
                          Given::bare_always},
                         {"size", sides(kMaxSide), "the result's size; by default the source's"});
}

}  // namespace

Descriptor rotate_step() {
  std::vector<ParameterSpec> parameters = warp_parameters(
      {"degrees", any_number(), "clockwise", Given::bare_always},
      {"expand", flag(), "grows the canvas to hold the whole image", Given::by_name, "false"});
  parameters.front().closed_by = "expand";
  parameters.push_back({"canvas", word({"turn", "keep"}),
                        "whether multiples of 90 turn it; an angle for each frame never does",
                        Given::by_name, "turn"});
  return {
      .name = "rotate",
      .summary = "Turns the image clockwise about its centre",
      .formula =
          "Clockwise: Pillow and OpenCV turn the other way. Multiples of 90 are exact, and turn "
          "the canvas too. Other angles are bilinear, as in affine.",
      .example = "rotate 30 expand=true",
      .parameters = parameters,
      .check = check_rotate,
      .lower = lower_rotate,
  };
}

Descriptor affine_step() {
  return {
      .name = "affine",
      .summary = "Warps the image by a 2x3 matrix",
      .formula =
          "With a,b,c,d,e,f, the source at (x, y) goes to (a x + b y + c, d x + e y + f). Each "
          "pixel of the result is taken back by the inverse, in doubles. Its four neighbours there "
          "are blended as p + t (q - p) in single precision, along the rows first; each that is "
          "outside takes the border's value. Alpha weighs the colours. Nothing is antialiased, so "
          "resize before shrinking much.",
      .example = "affine 1,0.2,-5,0,1,0",
      .parameters = matrix_parameters(6),
      .check = check_matrix,
      .lower = lower_matrix,
  };
}

Descriptor perspective_step() {
  return {
      .name = "perspective",
      .summary = "Warps the image by a 3x3 matrix",
      .formula = "As affine, with both coordinates divided by g x + h y + i, from the third row.",
      .example = "perspective 1,0.1,0,0,1.2,0,0,0.002,1",
      .parameters = matrix_parameters(9),
      .check = check_matrix,
      .lower = lower_matrix,
  };
}

}  // namespace pixfuse::steps
