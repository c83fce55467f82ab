// What a file holds, as tuples of the fields of `_info.py`.
#include "bindings.hpp"
#include "stacks.hpp"

namespace pixfuse::python {
namespace {

nb::tuple series_fields(const SeriesInfo& series) {
  const Format& format = series.format;
  nb::list levels;
  levels.append(nb::make_tuple(format.width, format.height));
  for (const auto [width, height] : series.smaller_levels)
    levels.append(nb::make_tuple(width, height));
  const auto& dots = series.resolution;
  const auto& profile = series.profile_name;
  const std::string integers(name_of(format.meaning.integers));
  return nb::make_tuple(to_python(series.stack), series.stack.pages(), nb::tuple(levels),
                        to_string(format.type), format.channels, format.alpha, series.white,
                        dots ? nb::object(nb::make_tuple(dots->x, dots->y)) : nb::none(),
                        profile ? text_to_python(*profile) : nb::none(),
                        nb::tuple(nb::cast(series.metadata)),
                        integers.empty() ? nb::none() : nb::cast(integers), format.meaning.no_data);
}

template <class From>
nb::tuple file_fields(const From& from, const ReadOptions& options) {
  const FileInfo file = interruptible([&] { return info(from, options); });
  nb::list series;
  for (const SeriesInfo& each : file.series) series.append(series_fields(each));
  nb::list notes;
  for (const std::string& note : file.notes) notes.append(text_to_python(note));
  return nb::make_tuple(file.format_name, file.pages, file.fps, series, nb::tuple(notes));
}

}  // namespace

void bind_info(nb::module_& module) {
  module.def("info", [](const nb::bytes& bytes, const ReadOptions& options) {
    return file_fields(std::span(static_cast<const std::byte*>(bytes.data()), bytes.size()),
                       options);
  });
  module.def("info", file_fields<Path>);
}

}  // namespace pixfuse::python
