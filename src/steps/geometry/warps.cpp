#include <algorithm>
#include <cmath>
#include <numbers>

#include "steps/geometry/placing.hpp"
#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

void append_filtered(const Step& step, Graph& graph, const Matrix& to_source, const Size& size) {
  append_warp(graph, to_source, size, border_of(step, graph.output()),
              step.get<std::string>("filter") == "nearest");
}

void lower_rotate(const Step& step, Graph& graph) {
  const double degrees = std::fmod(step.get<double>("degrees"), 360);
  const bool by_quarters = std::fmod(degrees, 90) == 0;
  const auto snapped = [&](double value) { return by_quarters ? std::round(value) : value; };
  const double cos = snapped(std::cos(degrees * std::numbers::pi / 180));
  const double sin = snapped(std::sin(degrees * std::numbers::pi / 180));

  const auto width = static_cast<double>(graph.output().width);
  const auto height = static_cast<double>(graph.output().height);
  const bool turns_canvas = by_quarters && !step.changes("canvas") && !step.varies("degrees");
  const auto side = [&](double along, double across) {
    if (!turns_canvas && !step.get<bool>("expand")) return along;
    return std::ceil(along * std::abs(cos) + across * std::abs(sin) - 1e-6);
  };
  const double new_width = side(width, height);
  const double new_height = side(height, width);
  const Matrix from_centre{1, 0, (1 - new_width) / 2, 0, 1, (1 - new_height) / 2, 0, 0, 1};
  const Matrix turn_back{cos, sin, (width - 1) / 2, -sin, cos, (height - 1) / 2, 0, 0, 1};
  append_filtered(step, graph, product(turn_back, from_centre),
                  {std::llround(new_width), std::llround(new_height)});
}

void check_rotate(const Step& step) {
  check_border(step);
  if (step.changes("canvas") && step.get<bool>("expand"))
    step.refuse_value("canvas", "expand=true grows the canvas; leave out one of the two");
}

Matrix to_source(const Step& step) {
  Matrix matrix = kIdentity;
  std::ranges::copy(step.get<Numbers>("matrix"), matrix.begin());
  if (const double last = matrix[8]; matrix[6] == 0 && matrix[7] == 0 && last != 0) {
    for (double& entry : matrix) entry /= last;  // it is affine after all
  }
  const auto undone = inverse(matrix);
  if (!undone) {
    step.refuse_value(
        "matrix",
        "this matrix has no inverse: it takes the image to a line or a point; check that it is "
        "given "
        "row by row, as the identity is in ",
        step.get<Numbers>("matrix").size() == 6 ? "1,0,0,0,1,0" : "1,0,0,0,1,0,0,0,1");
  }
  return *undone;
}

void check_matrix(const Step& step) {
  check_border(step);
  to_source(step);
}

void lower_matrix(const Step& step, Graph& graph) {
  const Size same{graph.output().width, graph.output().height};
  append_filtered(step, graph, to_source(step), step.has("size") ? step.get<Size>("size") : same);
}

std::vector<ParameterSpec> warp_parameters(ParameterSpec first, ParameterSpec second) {
  return with_border({std::move(first),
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
