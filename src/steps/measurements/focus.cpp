#include <algorithm>
#include <array>

#include "steps/meaning.hpp"
#include "steps/points/flatten.hpp"
#include "steps/points/gray.hpp"
#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"
#include "steps/windows/gaussian.hpp"

namespace pixfuse::steps {
namespace {

using Kind = Summary::Kind;
using Term = Reduce::Term;

constexpr int kMostCellsASide = 1024;

struct Measure {
  std::string_view name;
  Term term;
  Kind kind;
};

constexpr std::array<Measure, 9> kMeasures{{
    {"smoothed", Term::sobel_energy, Kind::energy_per_level},
    {"gradient", Term::neighbour_differences, Kind::totals},
    {"ratio", Term::sobel_energy, Kind::ratio},
    {"tenengrad", Term::sobel_energy, Kind::mean},
    {"laplacian", Term::laplacian, Kind::variance},
    {"modified-laplacian", Term::modified_laplacian, Kind::mean},
    {"brenner", Term::brenner, Kind::mean},
    {"vollath", Term::vollath, Kind::vollath},
    {"normalized-variance", Term::moments, Kind::normalized_variance},
}};

const Measure& measure_of(const Step& step) {
  return *std::ranges::find(kMeasures, step.get<std::string>("measure"), &Measure::name);
}

ValueShape score_shape(const Step& step) {
  if (!step.has("grid")) return {.fields = {"score"}};
  const auto& grid = step.get<Size>("grid");
  return {{{"row", grid.height}, {"column", grid.width}}, {"score"}};
}

void check_focus(const Step& step) {
  for (const char* name : {"sigma", "dark"}) {
    if (step.changes(name) && measure_of(step).kind != Kind::energy_per_level) {
      step.refuse_value(name, "only the measure smoothed has ", name, "=; leave it out");
    }
  }
}

void lower_focus(const Step& step, Graph& graph) {
  const NodeId measured = graph.result();
  need_rgb(step, graph.output());
  append_flattened_on_white(step, graph);
  append_gray(graph);
  const NodeId gray = graph.result();
  const Format format = graph.output();
  const Size grid = step.has("grid") ? step.get<Size>("grid") : Size{1, 1};
  if (grid.width > format.width || grid.height > format.height) {
    step.refuse_value("grid", "a grid of ", to_text(grid), " has empty cells in an image of ",
                      format.width, 'x', format.height, "; use fewer cells");
  }
  const auto totals = [&](Term term, NodeId image) {
    return graph.add(Reduce{term, static_cast<int>(grid.width), static_cast<int>(grid.height)},
                     {image});
  };
  const auto blurred = [&](double sigma) { return add_gaussian(step, {sigma}, graph, gray); };

  const Measure& measure = measure_of(step);
  std::vector<NodeId> inputs;
  if (measure.kind == Kind::energy_per_level) {
    inputs = {totals(measure.term, blurred(step.get<double>("sigma"))), totals(Term::level, gray)};
  } else if (measure.kind == Kind::ratio) {
    inputs = {totals(measure.term, blurred(1)), totals(measure.term, blurred(3))};
  } else {
    inputs = {totals(measure.term, gray)};
  }
  graph.measure(graph.add(Summary{measure.kind, step.get<double>("dark")}, inputs),
                score_shape(step));
  graph.set_result(measured);
}

}  // namespace

Descriptor focus_step() {
  std::vector<std::string> names;
  for (const Measure& measure : kMeasures) names.emplace_back(measure.name);
  return {
      .name = "focus",
      .summary = "Measures sharpness; higher is sharper",
      .formula =
          "I is the image's gray, over white if it has alpha, m its mean, G(s) the result of "
          "gaussian s, and T the mean of Sx² "
          "+ Sy² (3x3 Sobel). Borders mirror, and a score whose divisor is 0 is 0.\n"
          "smoothed: T(G(sigma)) / (m - dark)². For sweeps of one scene; it holds under noise and "
          "changing light.\n"
          "gradient: the sum of abs(I[x+1] - I[x]) + abs(I[y+1] - I[y]) over the pairs inside the "
          "image. The cheapest; it grows with size, light and noise.\n"
          "ratio: T(G(1)) / T(G(3)). For comparing different scenes.\n"
          "tenengrad: T(I).\n"
          "laplacian: the variance of the 4-neighbour Laplacian.\n"
          "modified-laplacian: the mean of abs(Ixx) + abs(Iyy).\n"
          "brenner: the mean of (I[x+2] - I[x])², plus the same in y.\n"
          "vollath: the mean of (I[x] - m) (I[x+1] - I[x+2]), plus the same in y.\n"
          "normalized-variance: the variance of I, over m.",
      .example = "focus smoothed sigma=2",
      .parameters =
          {
              {"measure", word(names), "the score to compute", Given::bare, "smoothed"},
              {"grid", sides(kMostCellsASide),
               "COLSxROWS: gives score[row][column]. Cell i of n starts at i * size / n, rounded "
               "down; it has its own m, and its windows read into its neighbours"},
              {"sigma", sigma_type(), "the blur of smoothed; 2 suits dim images", Given::by_name,
               "1"},
              {"dark", any_number(), "the sensor's black level, for smoothed", Given::by_name, "0"},
          },
      .role = Role::measurement,
      .check = check_focus,
      .lower = lower_focus,
  };
}

}  // namespace pixfuse::steps
