// Formats, views, and memory that the library owns.
#include <nanobind/stl/tuple.h>

#include <algorithm>

#include "bindings.hpp"

namespace pixfuse::python {
namespace {

/// The names that the array libraries share, in the order of `Type`.
constexpr std::array<std::string_view, 6> kDtypes{"uint8",   "uint16",   "float32",
                                                  "float16", "bfloat16", "int32"};

Type type_named(std::string_view dtype) {
  const auto* found = std::ranges::find(kDtypes, dtype);
  if (found == kDtypes.end()) throw nb::value_error("not a type of sample");
  return static_cast<Type>(found - kDtypes.begin());
}

/// A `Meaning` crosses as a tuple, which Python can hash and pickle, and the usual one as None.
using MeaningFields =
    std::optional<std::tuple<std::optional<float>, std::optional<float>, int, int>>;

Meaning meaning_of(const MeaningFields& fields) {
  if (!fields) return {};
  const auto& [white, no_data, space, integers] = *fields;
  return {white, no_data, static_cast<ColourSpace>(space), static_cast<Integers>(integers)};
}

MeaningFields fields_of_meaning(const Format& format) {
  const Meaning& meaning = format.meaning;
  if (meaning == Meaning()) return std::nullopt;
  return std::tuple(meaning.white, meaning.no_data, static_cast<int>(meaning.space),
                    static_cast<int>(meaning.integers));
}

/// Python has a profile as bytes or None, and those of frames that differ as a tuple of such.
Profile profile_of(nb::handle given) {
  if (given.is_none()) return {};
  if (nb::bytes bytes; nb::try_cast(given, bytes))
    return Profile({static_cast<const std::byte*>(bytes.data()), bytes.size()});
  std::vector<Profile> frames;
  for (const nb::handle each : nb::cast<nb::tuple>(given)) frames.push_back(profile_of(each));
  return Profile::for_frames(std::move(frames));
}

nb::object profile_for_python(const Profile& profile) {
  if (!profile.frames().empty()) {
    nb::list frames;
    for (const Profile& each : profile.frames()) frames.append(profile_for_python(each));
    return nb::tuple(frames);
  }
  if (profile.empty()) return nb::none();
  return nb::bytes(profile.bytes().data(), profile.bytes().size());
}

void make_format(Format* self, std::int64_t width, std::int64_t height, int channels,
                 std::string_view dtype, bool bgr, bool alpha, bool planar,
                 const MeaningFields& meaning) {
  const auto order = bgr ? ChannelOrder::bgr : ChannelOrder::rgb;
  new (self)
      Format{width, height, channels, type_named(dtype), order, alpha, planar, meaning_of(meaning)};
}

void make_view(View* self, std::uintptr_t address, const Format& format, std::int64_t pitch,
               std::int64_t frames, std::int64_t frame_pitch, int gpu) {
  new (self) View(pointer_at<void*>(address), format, {pitch, frames, frame_pitch, memory_at(gpu)});
}

/// Between the host and a GPU, after the work on `stream`. It is complete on return.
void copy_bytes(std::uintptr_t from, int from_gpu, std::uintptr_t to, int to_gpu,
                std::int64_t bytes, std::uintptr_t stream) {
  constexpr std::int64_t kPiece = std::int64_t{1} << 26;  // within the limit on a side
  for (std::int64_t done = 0; done < bytes; done += kPiece) {
    const Format row{std::min(kPiece, bytes - done), 1};
    copy(View(pointer_at<std::byte*>(from) + done, row, {.device = memory_at(from_gpu)}),
         View(pointer_at<std::byte*>(to) + done, row, {.device = memory_at(to_gpu)}),
         pointer_at<Stream>(stream));
  }
}

}  // namespace

std::uintptr_t address_of(nb::handle array) {
  Py_buffer buffer;
  if (PyObject_GetBuffer(array.ptr(), &buffer, PyBUF_STRIDES) != 0) throw nb::python_error();
  const auto address = reinterpret_cast<std::uintptr_t>(buffer.buf);
  PyBuffer_Release(&buffer);
  return address;
}

View as_view(const ConstView& view) {
  return {const_cast<std::byte*>(view.data()),
          view.format(),
          {view.pitch(), view.frames(), view.frame_pitch(), view.device()}};
}

void bind_images(nb::module_& module) {
  nb::class_<Format>(module, "Format")
      .def("__init__", make_format, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg(), nb::arg(), nb::arg().none() = nb::none())
      .def_prop_ro("meaning", fields_of_meaning)
      .def_prop_ro("profile", [](const Format& self) { return profile_for_python(self.profile); })
      .def("suiting",
           [](const Format& self, const nb::bytes& bytes) -> nb::object {
             const Profile given = profile_of(bytes);
             const Profile suited = given.suited_to(self);
             return suited == given ? nb::object(bytes) : profile_for_python(suited);
           })
      .def("shared_with",
           [](const Format& self, const Format& other) {
             return self == other ? std::optional(common_format(self, other)) : std::nullopt;
           })
      .def_prop_ro("kind",
                   [](Format format) {
                     format.width = format.height = 1;
                     return format;
                   })
      .def_ro("width", &Format::width)
      .def_ro("height", &Format::height)
      .def_ro("channels", &Format::channels)
      .def_ro("alpha", &Format::alpha)
      .def_ro("planar", &Format::planar)
      .def_prop_ro("dtype", [](const Format& self) { return kDtypes[static_cast<int>(self.type)]; })
      .def_prop_ro("bgr", [](const Format& self) { return self.order == ChannelOrder::bgr; })
      .def("__str__", [](const Format& self) { return to_string(self); })
      .def("__hash__", [](const Format& self) { return self.frame_bytes() ^ self.width; })
      .def("__eq__", identical, nb::is_operator());

  nb::class_<View>(module, "View")
      .def("__init__", make_view)
      .def("at",
           [](const View& self, std::uintptr_t address) {
             return View(pointer_at<void*>(address), self.format(),
                         {self.pitch(), self.frames(), self.frame_pitch(), self.device()});
           })
      .def("frame", [](const View& self, std::int64_t index) { return self.frame(index); })
      .def("set_profile",
           [](View& self, nb::handle profiles) { self.set_profile(profile_of(profiles)); })
      .def_prop_ro("address",
                   [](const View& self) { return reinterpret_cast<std::uintptr_t>(self.data()); })
      .def_prop_ro("format", [](const View& self) { return self.format(); })
      .def_prop_ro("frames", [](const View& self) { return self.frames(); })
      .def_prop_ro("gpu", [](const View& self) { return gpu_of(self.device()); });

  nb::class_<Image>(module, "Image")
      .def(
          "__init__",
          [](Image* self, const Format& format, std::int64_t frames, int gpu) {
            new (self) Image(format, frames, memory_at(gpu));
          },
          WithoutGil())
      .def_prop_ro("view", [](Image& self) { return self.view(); });

  nb::class_<Pin>(module, "Pin")
      .def(
          "__init__",
          [](Pin* self, const View& host, std::string_view gpu) {
            new (self) Pin(host, Device::parse(gpu));
          },
          WithoutGil());

  module.def(
      "white_of",
      [](std::string_view dtype, const MeaningFields& meaning) {
        const bool is_known = std::ranges::count(kDtypes, dtype) > 0;
        return is_known ? Format{.type = type_named(dtype), .meaning = meaning_of(meaning)}.white()
                        : std::nullopt;
      },
      nb::arg(), nb::arg().none());
  module.def("address_of", address_of);
  module.def("gpu_holding", [](std::uintptr_t address) {
    return gpu_holding(pointer_at<const void*>(address)).index();
  });
  module.def(
      "copy",
      [](const View& from, const View& to, std::uintptr_t stream) {
        copy(from, to, pointer_at<Stream>(stream));
      },
      WithoutGil());
  module.def("copy_bytes", copy_bytes, WithoutGil());
}

}  // namespace pixfuse::python
