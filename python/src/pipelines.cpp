// Pipelines, their options, and prepared runs.
#include "bindings.hpp"

namespace pixfuse::python {
namespace {

void warn(std::string_view note) {
  const nb::gil_scoped_acquire with_gil;
  if (PyErr_WarnEx(PyExc_UserWarning, std::string(note).c_str(), 1) != 0) throw nb::python_error();
}

/// Scratch memory from a Python function, which gives an array and its address, or None.
///
/// Releasing an array would need the GIL once more. So that is put off until the next request, or
/// until the options end, which Python owns.
class ArrayAllocator {
 public:
  explicit ArrayAllocator(nb::object allocate) : allocate_(std::move(allocate)) {}

  std::shared_ptr<void> allocate(std::int64_t bytes) {
    const nb::gil_scoped_acquire with_gil;
    std::erase_if(lent_, [](const auto& each) { return each.second.expired(); });
    const nb::object made = allocate_(bytes);
    if (made.is_none()) return nullptr;
    std::shared_ptr<void> block(pointer_at<void*>(nb::cast<std::uintptr_t>(made[1])), [](void*) {});
    lent_.emplace_back(made, block);
    return block;
  }

 private:
  nb::object allocate_;
  std::vector<std::pair<nb::object, std::weak_ptr<void>>> lent_;
};

RunOptions run_options(const Options& options) {
  // By reference, since copying a function allocates.
  return {options.stream, options.variables, warn,
          options.allocator ? std::cref(options.allocator) : GpuAllocator()};
}

/// From a `Numbers` of the Python package.
NumberArray number_array_of(nb::handle numbers) {
  NumberArray array{nb::cast<std::vector<double>>(numbers[0]), nb::cast<std::int64_t>(numbers[1]),
                    nb::cast<std::int64_t>(numbers[2]), nb::cast<bool>(numbers[3])};
  if (const nb::object place = numbers[4]; !place.is_none()) {
    array.on_gpu = {pointer_at<const void*>(nb::cast<std::uintptr_t>(place[0])),
                    nb::cast<std::int64_t>(place[1]),
                    static_cast<NumberType>(nb::cast<int>(place[2])),
                    Device::cuda(nb::cast<int>(place[3]))};
  }
  return array;
}

void make_options(Options* self, std::string_view device, int threads, std::int64_t max_pixels,
                  std::uintptr_t stream, nb::list variables, bool store_measured,
                  nb::object allocate) {
  Options options{Device::parse(device), threads, pointer_at<Stream>(stream), max_pixels, {},
                  store_measured};
  options.on_note = warn;
  if (!allocate.is_none()) {
    options.allocator = [arrays = std::make_shared<ArrayAllocator>(std::move(allocate))](
                            std::int64_t bytes) { return arrays->allocate(bytes); };
  }
  for (const nb::handle pair : variables) {
    auto name = nb::cast<std::string>(pair[0]);
    const nb::object value = pair[1];
    if (nb::isinstance<View>(value)) {
      options.variables.emplace_back(std::move(name), nb::cast<const View&>(value));
    } else if (nb::isinstance<Format>(value)) {
      options.variables.emplace_back(std::move(name), nb::cast<const Format&>(value));
    } else if (nb::isinstance<nb::tuple>(value)) {
      options.variables.emplace_back(std::move(name), number_array_of(value));
    } else {
      options.variables.emplace_back(std::move(name), nb::cast<double>(value));
    }
  }
  new (self) Options(std::move(options));
}

/// The names of the fields, and the length of each axis.
nb::tuple value_axes(const ValueShape& shape) {
  std::vector<std::int64_t> lengths;
  lengths.reserve(shape.axes.size());
  for (const ValueShape::Axis& axis : shape.axes) lengths.push_back(axis.length);
  return nb::make_tuple(shape.fields, lengths);
}

/// From pairs of a name and either a view, or the address and the number of some doubles.
Targets targets_of(nb::handle pairs) {
  Targets targets;
  for (const nb::handle pair : pairs) {
    auto name = nb::cast<std::string>(pair[0]);
    const nb::object memory = pair[1];
    if (nb::isinstance<View>(memory)) {
      targets.emplace_back(std::move(name), nb::cast<const View&>(memory));
    } else {
      const auto [address, count] = nb::cast<std::pair<std::uintptr_t, std::size_t>>(memory);
      targets.emplace_back(std::move(name), std::span(pointer_at<double*>(address), count));
    }
  }
  return targets;
}

std::vector<ConstView> for_reading(const std::vector<View>& views) {
  return {views.begin(), views.end()};
}

/// The result of `value_axes`, and the values of all frames as doubles.
nb::tuple measure_batch(const Pipeline& self, const std::vector<View>& inputs,
                        const Options& options) {
  const Measurements result =
      interruptible([&] { return self.measure_batch(for_reading(inputs), options); });
  return nb::make_tuple(value_axes(result.shape),
                        nb::bytearray(result.values.data(), result.values.size() * sizeof(double)));
}

void run_all_batch(const Pipeline& self, const std::vector<View>& inputs, const nb::list& given,
                   const Options& options) {
  std::vector<Targets> targets;
  for (const nb::handle each : given) targets.push_back(targets_of(each));
  interruptible([&] { self.run_all_batch(for_reading(inputs), targets, options); });
}

Pipeline then_step(const Pipeline& self, std::string_view step,
                   const std::vector<std::pair<std::string, std::string>>& values) {
  Parameters parameters;
  for (const auto& [name, text] : values) parameters.emplace_back(name, text);
  return self.then(step, parameters);
}

nb::tuple explain(const Pipeline& self, const Format& input, const Options& options) {
  const Explanation plan = self.explain(input, options);
  nb::list passes;
  for (const Explanation::Pass& pass : plan.passes)
    passes.append(nb::make_tuple(pass.method, pass.operations));
  return nb::make_tuple(to_string(plan.device), plan.kernels, passes);
}

}  // namespace

void measure_prepared(const Prepared& self, const View& input, const View* output,
                      std::uintptr_t address, const Options& options) {
  const std::span values(pointer_at<double*>(address), input.frames() * self.value_names().size());
  const RunOptions run = run_options(options);
  interruptible([&] {
    if (output == nullptr) return self.measure(input, values, run);
    self.measure(input, *output, values, run);
  });
}

nb::list listed(const std::vector<ResultFormat>& results) {
  nb::list list;
  for (const ResultFormat& result : results)
    list.append(nb::make_tuple(result.name, result.format, value_axes(result.values)));
  return list;
}

void bind_pipelines(nb::module_& module) {
  nb::class_<Options>(module, "Options")
      .def("__init__", make_options, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg(), nb::arg().none() = nb::none());

  nb::class_<Pipeline>(module, "Pipeline")
      .def("__init__", [](Pipeline* self,
                          std::string_view text) { new (self) Pipeline(Pipeline::parse(text)); })
      .def("text", &Pipeline::text)
      .def("measures", &Pipeline::measures)
      .def("output_names", &Pipeline::output_names)
      .def("only", &Pipeline::only)
      .def("in_planes", &Pipeline::in_planes)
      .def("variable_names", &Pipeline::variable_names)
      .def("operand_names", &Pipeline::operand_names)
      .def("open_names", &Pipeline::open_names)
      .def("then", [](const Pipeline& self, const Pipeline& next) { return self.then(next); })
      .def("then_step", then_step)
      .def("output_format",
           [](const Pipeline& self, const Format& input, const Options& options) {
             return interruptible([&] { return self.output_format(input, options); });
           })
      .def("result_formats",
           [](const Pipeline& self, const Format& input, const Options& options) {
             return listed(interruptible([&] { return self.result_formats(input, options); }));
           })
      .def("transform", &Pipeline::transform)
      .def("explain", explain)
      .def("halo",
           [](const Pipeline& self, const Format& whole, const Options& options) {
             const auto [left, top, right, bottom] = halo(self, whole, options);
             return nb::make_tuple(left, top, right, bottom);
           })
      .def("prepare",
           [](const Pipeline& self, const Format& input, const Options& options) {
             return interruptible([&] { return self.prepare(input, options); });
           })
      .def("run",
           [](const Pipeline& self, const View& input, const View& output, const Options& options) {
             interruptible([&] { self.run(input, output, options); });
           })
      .def("run_batch",
           [](const Pipeline& self, const std::vector<View>& inputs,
              const std::vector<View>& outputs, const Options& options) {
             interruptible([&] { self.run_batch(for_reading(inputs), outputs, options); });
           })
      .def("measure_batch", measure_batch)
      .def("run_all",
           [](const Pipeline& self, const View& input, const nb::list& given,
              const Options& options) {
             const Targets targets = targets_of(given);
             interruptible([&] { self.run_all(input, targets, options); });
           })
      .def("run_all_batch", run_all_batch)
      .def("stacked_formats",
           [](const Pipeline& self, const Batch& inputs, const Options& options) {
             return listed(interruptible([&] { return self.stacked_formats(inputs, options); }));
           })
      .def("run_stacked",
           [](const Pipeline& self, const Batch& inputs, const nb::list& given,
              const Options& options) {
             const Targets targets = targets_of(given);
             interruptible([&] { self.run_all_batch(inputs, targets, options); });
           })
      .def("prepare_batch", [](const Pipeline& self, const Batch& example, const Options& options) {
        return interruptible([&] { return self.prepare_batch(example, options); });
      });

  nb::class_<Prepared>(module, "Prepared")
      .def("device", [](const Prepared& self) { return to_string(self.device()); })
      .def("result_formats", [](const Prepared& self) { return listed(self.result_formats()); })
      .def("result_formats", [](const Prepared& self,
                                const Format& input) { return listed(self.result_formats(input)); })
      .def("run",
           [](const Prepared& self, const View& input, const View& output, const Options& options) {
             interruptible([&] { self.run(input, output, run_options(options)); });
           })
      .def("run_all",
           [](const Prepared& self, const View& input, const nb::list& given,
              const Options& options) {
             const Targets targets = targets_of(given);
             interruptible([&] { self.run_all(input, targets, run_options(options)); });
           })
      .def("run_stacked",
           [](const Prepared& self, const Batch& inputs, const nb::list& given,
              const Options& options) {
             const Targets targets = targets_of(given);
             interruptible([&] { self.run_all_batch(inputs, targets, run_options(options)); });
           })
      .def("measure", measure_prepared, nb::arg(), nb::arg().none(), nb::arg(), nb::arg());
}

}  // namespace pixfuse::python
