// Calls on plain NumPy arrays that are like an earlier one, but for their addresses.
//
// Python takes longer to look at the arrays than a CPU needs for a small image. So what the first
// such call found out is kept here. The GIL guards it.
#include <algorithm>
#include <memory>

#include "bindings.hpp"

namespace pixfuse::python {
namespace {

/// An array, as far as a plan depends on it.
struct ArrayForm {
  static constexpr int kMostAxes = 4;

  bool operator==(const ArrayForm& other) const {
    return shape == other.shape && strides == other.strides &&
           (dtype.is(other.dtype) || dtype.equal(other.dtype));
  }

  std::array<Py_ssize_t, kMostAxes> shape{-1, -1, -1, -1};
  std::array<Py_ssize_t, kMostAxes> strides{};
  nb::object dtype;
};

struct HostArray {
  ArrayForm form;
  void* data;
};

/// Only these cannot change, and run no code of the caller's when they are compared.
bool is_plain_setting(nb::handle value) {
  PyObject* object = value.ptr();
  return value.is_none() || PyBool_Check(object) || PyLong_CheckExact(object) ||
         PyUnicode_CheckExact(object);
}

/// The first must be plain.
bool is_same_setting(nb::handle kept, nb::handle given) {
  return kept.is(given) || (kept.type().is(given.type()) && kept.equal(given));
}

View moved_to(void* data, const ConstView& view) {
  return {data, view.format(), {view.pitch(), view.frames(), view.frame_pitch()}};
}

/// What the first call found out.
struct KeptCall {
  struct Operand {
    nb::object name;
    ArrayForm form;
  };

  nb::tuple settings;
  ArrayForm form;
  View source;
  std::vector<Operand> operands;  ///< In the order of the options' variables.
  Options options;
  nb::object shape;  ///< Of the result.
  nb::object dtype;
  std::optional<Format> image = {};
  // For a measurement instead:
  std::optional<Prepared> measuring = {};
  nb::object name_values = {};
};

class HostRepeats {
 public:
  explicit HostRepeats(const Pipeline& pipeline) : pipeline_(pipeline) {}

  /// None if there has been no such call.
  nb::object run(nb::handle image, nb::handle variables, const nb::tuple& settings) {
    const std::optional<HostArray> input = plain(image);
    std::vector<HostArray> operands;
    if (!input || !take_operands(variables, operands)) return nb::none();
    const auto found = std::ranges::find_if(kept_, [&](const auto& each) {
      return each->form == input->form && has_settings(*each, settings) &&
             has_operands(*each, variables, operands);
    });
    if (found == kept_.end()) return nb::none();
    std::rotate(kept_.begin(), found, found + 1);
    const std::shared_ptr<const KeptCall> call = kept_.front();  // another thread may drop it
    if (operands.empty()) return repeat(*call, input->data, call->options);

    Options options = call->options;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      auto& view = std::get<ConstView>(options.variables[i].value);
      view = moved_to(operands[i].data, view);
    }
    return repeat(*call, input->data, options);
  }

  /// `made` is the result's format, or else the prepared measurement and what names its values.
  /// Does nothing if the call had to copy an array, or has a variable that is not an image.
  void keep(nb::handle image, nb::handle variables, const nb::tuple& settings, const View& source,
            const Options& options, nb::handle made, nb::handle shape, nb::handle dtype) {
    const std::optional<HostArray> input = plain(image);
    std::vector<HostArray> operands;
    if (!input || input->data != source.data() || !take_operands(variables, operands) ||
        operands.size() != options.variables.size()) {
      return;
    }
    for (const nb::handle setting : settings) {
      if (!is_plain_setting(setting)) return;
    }
    KeptCall call{settings, input->form, source, {}, options, nb::borrow(shape), nb::borrow(dtype)};
    for (const auto [name, value] :
         variables.is_none() ? nb::dict() : nb::borrow<nb::dict>(variables)) {
      const std::size_t i = call.operands.size();
      const auto* view = std::get_if<ConstView>(&options.variables[i].value);
      if (!is_plain_setting(name) || view == nullptr || view->data() != operands[i].data) return;
      call.operands.push_back({nb::borrow(name), operands[i].form});
    }
    if (nb::isinstance<Format>(made)) {
      call.image = nb::cast<const Format&>(made);
    } else {
      call.measuring = nb::cast<const Prepared&>(made[0]);
      call.name_values = made[1];
    }
    kept_.insert(kept_.begin(), std::make_shared<const KeptCall>(std::move(call)));
    if (kept_.size() > kMostKept) kept_.pop_back();
  }

 private:
  static constexpr std::size_t kMostKept = 16;

  /// Nothing for a subclass, which may say more of its samples.
  [[nodiscard]] std::optional<HostArray> plain(nb::handle given) const {
    if (!given.type().is(array_type_)) return std::nullopt;
    Py_buffer buffer;
    if (PyObject_GetBuffer(given.ptr(), &buffer, PyBUF_STRIDES) != 0) {
      PyErr_Clear();
      return std::nullopt;
    }
    std::optional<HostArray> array;
    if (buffer.ndim <= ArrayForm::kMostAxes) {
      array = {{}, buffer.buf};
      std::copy_n(buffer.shape, buffer.ndim, array->form.shape.begin());
      std::copy_n(buffer.strides, buffer.ndim, array->form.strides.begin());
    }
    PyBuffer_Release(&buffer);
    if (array) array->form.dtype = nb::getattr(given, dtype_name_);
    return array;
  }

  /// Whether all the variables are plain arrays.
  bool take_operands(nb::handle variables, std::vector<HostArray>& operands) const {
    if (variables.is_none()) return true;
    if (!PyDict_CheckExact(variables.ptr())) return false;
    for (const auto [name, value] : nb::borrow<nb::dict>(variables)) {
      std::optional<HostArray> array = plain(value);
      if (!array) return false;
      operands.push_back(*std::move(array));
    }
    return true;
  }

  static bool has_settings(const KeptCall& call, const nb::tuple& settings) {
    return std::equal(call.settings.begin(), call.settings.end(), settings.begin(), settings.end(),
                      is_same_setting);
  }

  static bool has_operands(const KeptCall& call, nb::handle variables,
                           std::span<const HostArray> operands) {
    if (operands.size() != call.operands.size()) return false;
    if (operands.empty()) return true;
    std::size_t i = 0;
    for (const auto [name, value] : nb::borrow<nb::dict>(variables)) {
      const KeptCall::Operand& kept = call.operands[i];
      if (!is_same_setting(kept.name, name) || kept.form != operands[i++].form) return false;
    }
    return true;
  }

  [[nodiscard]] nb::object repeat(const KeptCall& call, void* data, const Options& options) const {
    const View source = moved_to(data, call.source);
    nb::object result = empty_(call.shape, call.dtype);
    void* address = pointer_at<void*>(address_of(result));
    if (call.image) {
      const View target(address, *call.image, {.frames = source.frames()});
      interruptible([&] { pipeline_.run(source, target, options); });
      return result;
    }
    measure_prepared(call.measuring.value(), source, nullptr,
                     reinterpret_cast<std::uintptr_t>(address), options);
    return call.name_values(result);
  }

  Pipeline pipeline_;
  nb::object array_type_ = nb::module_::import_("numpy").attr("ndarray");
  nb::object empty_ = nb::module_::import_("numpy").attr("empty");
  nb::object dtype_name_ = nb::steal(PyUnicode_InternFromString("dtype"));
  std::vector<std::shared_ptr<const KeptCall>> kept_;  ///< The latest first.
};

}  // namespace

void bind_host_repeats(nb::module_& module) {
  nb::class_<HostRepeats>(module, "HostRepeats")
      .def(nb::init<const Pipeline&>())
      .def("run", &HostRepeats::run, nb::arg(), nb::arg().none(), nb::arg())
      .def("keep", &HostRepeats::keep, nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg(), nb::arg(), nb::arg());
}

}  // namespace pixfuse::python
