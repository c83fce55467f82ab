// Sweeps, the sharpness of photos, and the search for focus.
#include "bindings.hpp"

namespace pixfuse::python {
namespace {

nb::tuple fields_of(const FocusResult& result) {
  return nb::make_tuple(result.best, result.peak, to_string(result.status), result.scores,
                        result.strength, result.rivals, result.stray_light, result.clipped,
                        result.unlit);
}

void make_sweep(FocusSweep* self, const std::string& measure, const Pipeline& pre,
                const std::vector<Box>& region, std::pair<int, int> grid, const Options& run) {
  FocusOptions options;
  options.measure = measure;
  options.pre = pre;
  if (!region.empty()) options.region = region_of(region.front());
  std::tie(options.columns, options.rows) = grid;
  options.run = run;
  new (self) FocusSweep(options);
}

nb::list cells_of(const FocusSweep& self) {
  nb::list cells;
  for (const FocusResult& cell : self.cells()) cells.append(fields_of(cell));
  return cells;
}

nb::tuple sharpness_of(const View& photo, const Options& options) {
  const Sharpness found = interruptible([&] { return sharpness(photo, options); });
  const auto [x, y, width, height] = found.sharpest;
  return nb::make_tuple(found.score, nb::make_tuple(x, y, width, height));
}

void make_search(Autofocus* self, double low, double high, double tolerance, double backlash,
                 double resolution, int max_frames, std::optional<double> start) {
  new (self) Autofocus({.low = low,
                        .high = high,
                        .tolerance = tolerance,
                        .backlash = backlash,
                        .resolution = resolution,
                        .max_frames = max_frames,
                        .start = start});
}

nb::object ask(Autofocus& self) {
  const auto move = self.ask();
  return move ? nb::object(nb::make_tuple(move->position, move->grab)) : nb::none();
}

nb::tuple search_result(const Autofocus& self) {
  const AutofocusResult result = self.result();
  nb::list samples;
  for (const auto& sample : result.samples)
    samples.append(nb::make_tuple(sample.position, sample.score));
  return nb::make_tuple(result.position, to_string(result.status), result.rivals, samples);
}

}  // namespace

void bind_focus(nb::module_& module) {
  nb::class_<FocusSweep>(module, "FocusSweep")
      .def("__init__", make_sweep)
      .def("add",
           [](FocusSweep& self, const View& frames) { interruptible([&] { self.add(frames); }); })
      .def("result", [](const FocusSweep& self) { return fields_of(self.result()); })
      .def("cells", cells_of);
  module.def("judge_focus",
             [](const std::vector<double>& scores) { return fields_of(judge_focus(scores)); });
  module.def("sharpness", sharpness_of);

  nb::class_<Autofocus>(module, "Autofocus")
      .def("__init__", make_search, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg(), nb::arg().none())
      .def("ask", ask)
      .def("tell", [](Autofocus& self, double score) { self.tell(score); })
      .def(
          "tell_frame",
          [](Autofocus& self, FocusSweep& sweep, const View& frame) { self.tell(sweep, frame); },
          WithoutGil())
      .def("result", search_result);
}

}  // namespace pixfuse::python
