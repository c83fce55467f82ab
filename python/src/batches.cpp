// Lists of images and tables of boxes, without a Python object for each.
#include "bindings.hpp"

namespace pixfuse::python {
namespace {

/// The view of an array that has the axes and samples of `first`, if its pixels lie as those do.
/// `unit` is the bytes that its strides count in.
std::optional<ConstView> view_like(const View& first, std::string_view axes, void* address,
                                   nb::handle shape, nb::handle strides, std::int64_t unit) {
  if (nb::len(shape) != axes.size() || address == nullptr) return std::nullopt;
  struct Axis {
    std::int64_t size = 1;
    std::int64_t stride = 0;

    /// The stride of an axis with one entry means nothing.
    [[nodiscard]] std::int64_t stride_or(std::int64_t usual) const {
      return size > 1 ? stride : usual;
    }
  };
  const auto axis = [&](char name) {
    const auto index = static_cast<Py_ssize_t>(axes.find(name));
    if (index < 0) return Axis();
    return Axis{nb::cast<std::int64_t>(nb::handle(PyTuple_GetItem(shape.ptr(), index))),
                nb::cast<std::int64_t>(nb::handle(PyTuple_GetItem(strides.ptr(), index))) * unit};
  };
  const Axis rows = axis('h');
  const Axis columns = axis('w');
  const Axis channels = axis('c');
  Format format = first.format();
  format.width = columns.size;
  format.height = rows.size;
  const std::int64_t sample = sample_bytes(format.type);
  const std::int64_t pixel = format.planar ? sample : format.pixel_bytes();
  const std::int64_t row = format.row_bytes();
  const std::int64_t pitch = rows.stride_or(format.planar ? channels.stride_or(row) : row);
  const std::int64_t channel = format.planar ? pitch * format.height : sample;
  if (channels.size != format.channels || columns.stride_or(pixel) != pixel ||
      channels.stride_or(channel) != channel || std::abs(pitch) < row) {
    return std::nullopt;
  }
  return ConstView(address, format, {.pitch = pitch, .device = first.device()});
}

/// None if any array needs a closer look. The lists have an entry for each, `first` too.
std::optional<Batch> batch_like(const View& first, std::string_view axes, const nb::list& addresses,
                                const nb::list& shapes, const nb::list& strides,
                                std::int64_t unit) try {
  std::vector<ConstView> views;
  views.reserve(addresses.size());
  for (std::size_t i = 0; i < addresses.size(); ++i) {
    auto* address = pointer_at<void*>(nb::cast<std::uintptr_t>(addresses[i]));
    std::optional<ConstView> view = view_like(first, axes, address, shapes[i], strides[i], unit);
    if (!view) return std::nullopt;
    views.push_back(std::move(*view));
  }
  return Batch(views);
} catch (const Error&) {
  return std::nullopt;
}

Batch regions_of(const Batch& frames, std::uintptr_t address, std::int64_t count, int type,
                 bool has_corners, bool has_index, int gpu, std::int64_t pitch, std::int64_t step) {
  return {
      frames,
      {pointer_at<const void*>(address), count, static_cast<NumberType>(type),
       has_corners ? BoxFormat::xyxy : BoxFormat::xywh, has_index, memory_at(gpu), pitch, step}};
}

std::vector<View> views_of(const Batch& batch) {
  std::vector<View> views;
  for (const ConstView& view : batch.views()) views.push_back(as_view(view));
  return views;
}

}  // namespace

void bind_batches(nb::module_& module) {
  nb::class_<Batch>(module, "Batch")
      .def("__init__",
           [](Batch* self, const std::vector<View>& views) {
             new (self) Batch(std::vector<ConstView>(views.begin(), views.end()));
           })
      .def_static("like", batch_like)
      .def("regions", regions_of)
      .def("views", views_of);
}

}  // namespace pixfuse::python
