#include <nanobind/stl/variant.h>
#include <unistd.h>

#include "bindings.hpp"

namespace pixfuse::python {

namespace {

const char* category_name(Error::Category category) {
  switch (category) {
    case Error::Category::pipeline: return "pipeline";
    case Error::Category::argument: return "argument";
    case Error::Category::unsupported: return "unsupported";
    case Error::Category::limit: return "limit";
    case Error::Category::file: return "file";
    case Error::Category::device: return "device";
    case Error::Category::internal: break;
  }
  return "internal";
}

const char* code_name(Error::Code code) {
  switch (code) {
    case Error::Code::missing_file: return "missing_file";
    case Error::Code::not_permitted: return "not_permitted";
    case Error::Code::disk_full: return "disk_full";
    case Error::Code::out_of_memory: return "out_of_memory";
    case Error::Code::out_of_gpu_memory: return "out_of_gpu_memory";
    case Error::Code::channels_not_held: return "channels_not_held";
    case Error::Code::other: break;
  }
  return "other";
}

}  // namespace

nb::tuple error_arguments(const Error& error) {
  // The message is bytes, since a file's name in it may have any encoding.
  return nb::make_tuple(category_name(error.category()), code_name(error.code()),
                        nb::bytes(error.what()));
}

void check_signals() {
  if (gettid() != getpid()) return;  // only the main thread runs them, so others spare the GIL
  const nb::gil_scoped_acquire with_gil;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

namespace {

void translate(const std::exception_ptr& thrown, void* error_for) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object raised =
        nb::handle(static_cast<PyObject*>(error_for))(*error_arguments(error));
    PyErr_SetObject(raised.type().ptr(), raised.ptr());
  }
}

nb::list form_table(const StepInfo::Parameter& parameter) {
  nb::list table;
  for (const ValueForm& form : parameter.forms)
    table.append(nb::make_tuple(to_string(form.kind), form.least, form.greatest, form.choices));
  return table;
}

nb::list step_table() {
  nb::list table;
  for (const StepInfo& step : list_steps()) {
    nb::list parameters;
    for (const StepInfo::Parameter& each : step.parameters) {
      parameters.append(nb::make_tuple(each.name, each.accepts, each.summary, each.typed_default,
                                       each.required, each.positional, form_table(each)));
    }
    table.append(nb::make_tuple(step.name, step.summary, step.formula, step.example, parameters));
  }
  return table;
}

nb::list device_table() {
  nb::list table;
  for (const DeviceInfo& info : released(devices))
    table.append(nb::make_tuple(to_string(info.device), info.usable, info.description));
  return table;
}

}  // namespace
}  // namespace pixfuse::python

NB_MODULE(_core, module) {  // NOLINT(readability-identifier-naming)
  using namespace pixfuse::python;
  nb::set_leak_warnings(false);  // the package's caches live until the process ends
  nb::object error_for = nb::module_::import_("pixfuse._errors").attr("error_for");
  nb::register_exception_translator(translate, error_for.release().ptr());

  module.attr("version") = pixfuse::version();
  module.attr("default_max_pixels") = pixfuse::kDefaultMaxPixels;
  module.def("default_max_memory", pixfuse::default_max_memory);
  module.def("parse_bytes", pixfuse::parse_bytes);
  module.def("steps", step_table);
  module.def("devices", device_table);
  module.def("prefer_gpu", pixfuse::prefer_gpu);
  bind_images(module);
  bind_batches(module);
  bind_dlpack(module);
  bind_pipelines(module);
  bind_host_repeats(module);
  bind_files(module);
  bind_info(module);
  bind_jobs(module);
  bind_loader(module);
  bind_video(module);
  bind_focus(module);
}
