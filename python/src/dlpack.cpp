// DLPack capsules, in and out. Streams are the caller's business.
#include <nanobind/ndarray.h>

#include "bindings.hpp"

namespace pixfuse::python {
namespace {

/// Holds a consumed capsule's memory.
struct Borrowed {
  nb::ndarray<nb::ro> array;
  bool writable;
};

/// A producer may ignore `max_version`, and another major version has another layout.
void check_version(nb::handle capsule) {
  constexpr const char* kVersioned = "dltensor_versioned";
  if (PyCapsule_IsValid(capsule.ptr(), kVersioned) == 0) return;
  const auto major = *static_cast<std::uint32_t*>(PyCapsule_GetPointer(capsule.ptr(), kVersioned));
  if (major == 1) return;
  throw Error(Error::Category::unsupported,
              "the array is of DLPack " + std::to_string(major) + ", but only 0 and 1 are read");
}

void borrow(Borrowed* self, nb::handle capsule) {
  check_version(capsule);
  nb::ndarray<> writable;
  if (nb::try_cast(capsule, writable, false)) {
    new (self) Borrowed{nb::ndarray<nb::ro>(writable), true};
  } else {
    new (self) Borrowed{nb::cast<nb::ndarray<nb::ro>>(capsule, false), false};
  }
}

/// The address, shape, strides in bytes, type code, bits and device index.
nb::tuple description(const Borrowed& self) {
  const auto& array = self.array;
  if (array.dtype().lanes != 1) {
    throw Error(Error::Category::unsupported,
                "the array's elements are vectors; give its channels an axis of their own");
  }
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> strides;
  for (std::size_t axis = 0; axis < array.ndim(); ++axis) {
    shape.push_back(array.shape_ptr()[axis]);
    // Unsigned, which restores a negative stride that its producer divided as unsigned.
    strides.push_back(
        static_cast<std::int64_t>(static_cast<std::size_t>(array.stride(axis)) * array.itemsize()));
  }
  return nb::make_tuple(reinterpret_cast<std::uintptr_t>(array.data()), shape, strides,
                        array.dtype().code, array.dtype().bits, array.device_id());
}

/// An object with `__dlpack__`, which keeps `owner` alive. Strides count elements.
auto lend(nb::handle owner, std::uintptr_t address, const std::vector<std::size_t>& shape,
          const std::vector<std::int64_t>& strides, std::uint8_t code, std::uint8_t bits, int gpu) {
  return nb::ndarray<nb::array_api>(pointer_at<void*>(address), shape.size(), shape.data(), owner,
                                    strides.data(), {code, bits, 1},
                                    gpu < 0 ? nb::device::cpu::value : nb::device::cuda::value,
                                    std::max(gpu, 0));
}

}  // namespace

void bind_dlpack(nb::module_& module) {
  nb::class_<Borrowed>(module, "Borrowed")
      .def("__init__", borrow)
      .def_ro("writable", &Borrowed::writable)
      .def("description", description);
  module.def("lend", lend);
}

}  // namespace pixfuse::python
