// The extension is a thin layer over the public API. It deals in addresses and formats; the package
// around it knows the array libraries, and keeps their memory alive during a call.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <type_traits>

#include "gil.hpp"
#include "path_caster.hpp"
#include "pixfuse/internal/loader.hpp"
#include "pixfuse/pixfuse.hpp"

namespace pixfuse::python {

namespace nb = nanobind;

/// Lets other Python threads run during the call.
using WithoutGil = nb::call_guard<GilRelease>;

/// The same for a part of a call, which touches no Python object.
template <class Work>
auto released(Work work) {
  const GilRelease without_gil;
  return work();
}

/// Runs Python's signal handlers, and throws what they raise. It needs no GIL.
void check_signals();

/// As `released`, for work that may be long: Ctrl-C abandons it.
template <class Work>
auto interruptible(Work work) {
  if constexpr (std::is_void_v<decltype(work())>) {
    released([&] { run_interruptibly(std::ref(work), check_signals); });
  } else {
    std::optional<decltype(work())> result;
    interruptible([&]() -> void { result.emplace(work()); });
    return std::move(result).value();
  }
}

/// Memory is named by the index of its GPU, or -1 for the host.
inline Device memory_at(int gpu) { return gpu < 0 ? Device::cpu() : Device::cuda(gpu); }
inline int gpu_of(Device device) {
  return device.kind() == Device::Kind::cuda ? device.index() : -1;
}

/// Addresses and streams cross as integers.
template <class Pointer>
Pointer pointer_at(std::uintptr_t address) {
  return reinterpret_cast<Pointer>(address);
}

/// The package has checked the name.
inline Decoding decoding_named(std::string_view name) {
  if (name == "draft") return Decoding::draft;
  if (name == "gpu") return Decoding::gpu;
  return name == "cpu" ? Decoding::cpu : Decoding::exact;
}

using Path = std::filesystem::path;

/// x, y, width and height.
using Box = std::array<std::int64_t, 4>;
inline Region region_of(const Box& box) { return {box[0], box[1], box[2], box[3]}; }

/// Python has one class of view. The package writes only through those of writable arrays.
View as_view(const ConstView& view);

/// Of the first element of a NumPy array. Its own `ctypes.data` takes over a microsecond.
std::uintptr_t address_of(nb::handle array);

/// The values go to `address`. `output` may be null.
void measure_prepared(const Prepared& self, const View& input, const View* output,
                      std::uintptr_t address, const Options& options);

/// The arguments of `error_for`, which makes the Python exception.
nb::tuple error_arguments(const Error& error);

/// From bytes, which must outlive it, or else a path.
jobs::Origin origin_of(nb::handle source);

/// The name, the format, and the fields and axes of the values, of each.
nb::list listed(const std::vector<ResultFormat>& results);

void bind_images(nb::module_& module);
void bind_batches(nb::module_& module);
void bind_dlpack(nb::module_& module);
void bind_pipelines(nb::module_& module);
void bind_host_repeats(nb::module_& module);
void bind_files(nb::module_& module);
void bind_info(nb::module_& module);
void bind_jobs(nb::module_& module);
void bind_loader(nb::module_& module);
void bind_video(nb::module_& module);
void bind_focus(nb::module_& module);

}  // namespace pixfuse::python
