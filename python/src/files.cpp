// Image files.
#include "bindings.hpp"
#include "list_reader.hpp"

namespace pixfuse::python {
namespace {

std::span<const std::byte> span_of(const nb::bytes& bytes) {
  return {static_cast<const std::byte*>(bytes.data()), bytes.size()};
}

/// From a string or a vector of bytes.
template <class Bytes>
nb::bytes bytes_of(const Bytes& bytes) {
  return nb::bytes(bytes.data(), bytes.size());
}

template <class Bytes>
Bytes copy_of(nb::handle object) {
  const auto bytes = nb::cast<nb::bytes>(object);
  const auto* first = static_cast<const typename Bytes::value_type*>(bytes.data());
  return Bytes(first, first + bytes.size());
}

ArrayLayout layout_of(std::string_view name) {
  if (name == "nhw") return ArrayLayout::nhw;
  if (name == "chw") return ArrayLayout::chw;
  return name == "nchw" ? ArrayLayout::nchw : ArrayLayout::automatic;
}

/// Metadata crosses as a tuple of its fields, in their order.
nb::tuple fields_of(const Metadata& metadata) {
  const auto& dots = metadata.resolution;
  nb::list comments;
  for (const std::string& comment : metadata.comments) comments.append(bytes_of(comment));
  return nb::make_tuple(bytes_of(metadata.profile),
                        dots ? nb::object(nb::make_tuple(dots->x, dots->y)) : nb::none(),
                        bytes_of(metadata.exif), metadata.duration, bytes_of(metadata.xmp),
                        bytes_of(metadata.iptc), nb::tuple(comments), bytes_of(metadata.native));
}

Metadata metadata_of(const nb::tuple& fields) {
  using Bytes = std::vector<std::byte>;
  Metadata metadata{.profile = copy_of<Bytes>(fields[0]),
                    .exif = copy_of<Bytes>(fields[2]),
                    .duration = nb::cast<double>(fields[3]),
                    .xmp = copy_of<std::string>(fields[4]),
                    .iptc = copy_of<Bytes>(fields[5]),
                    .native = copy_of<Bytes>(fields[7])};
  for (const nb::handle comment : nb::cast<nb::tuple>(fields[6]))
    metadata.comments.push_back(copy_of<std::string>(comment));
  if (!fields[1].is_none()) {
    const auto [x, y] = nb::cast<std::pair<double, double>>(fields[1]);
    metadata.resolution = Resolution{x, y};
  }
  return metadata;
}

void make_read_options(ReadOptions* self, std::string_view device, std::string_view decoding,
                       std::pair<std::int64_t, std::int64_t> draft_size, bool orient,
                       bool keep_exif, bool keep_all, bool strip_gps, std::string_view layout,
                       std::int64_t max_pixels, std::int64_t max_memory,
                       std::vector<std::string> formats) {
  ReadOptions options;
  options.device = Device::parse(device);
  if (decoding == "draft") options.decoding = Decoding::draft;
  if (decoding == "gpu") options.decoding = Decoding::gpu;
  options.draft_size = {draft_size.first, draft_size.second};
  options.orient = orient;
  options.keep_exif = keep_exif;
  options.keep_all = keep_all;
  options.strip_gps = strip_gps;
  options.layout = layout_of(layout);
  options.max_pixels = max_pixels;
  options.max_memory = max_memory;
  options.formats = std::move(formats);
  new (self) ReadOptions(options);
}

nb::tuple fields_of(Page page) {
  return nb::make_tuple(std::move(page.image), fields_of(page.metadata));
}

/// `sources` are paths and bytes.
nb::list read_part(ListReader& reader, const nb::tuple& sources, std::int64_t copied_bytes) {
  std::vector<Origin> origins;
  for (const nb::handle source : sources) {
    origins.push_back(nb::isinstance<nb::bytes>(source)
                          ? Origin(span_of(nb::borrow<nb::bytes>(source)))
                          : Origin(nb::cast<Path>(source)));
  }
  nb::list pages;
  for (Page& page : interruptible([&] { return reader.read(origins, copied_bytes); }))
    pages.append(fields_of(std::move(page)));
  return pages;
}

WriteOptions write_options(std::string_view text, std::string_view layout) {
  WriteOptions options = WriteOptions::parse(text);
  options.layout = layout_of(layout);
  return options;
}

/// A writer, with the bytes that it fills if it has no path.
struct Output {
  std::vector<std::byte> bytes;
  std::optional<Writer> writer;
};

}  // namespace

void bind_files(nb::module_& module) {
  nb::class_<ReadOptions>(module, "ReadOptions").def("__init__", make_read_options);

  nb::class_<Reader>(module, "Reader")
      .def(
          "__init__",
          [](Reader* self, const nb::bytes& bytes, const ReadOptions& options) {
            new (self) Reader(span_of(bytes), options);
          },
          nb::keep_alive<1, 2>())
      .def(nb::init<const Path&, const ReadOptions&>(), WithoutGil())
      .def("pages", &Reader::pages)
      .def("read",
           [](Reader& self) { return fields_of(interruptible([&] { return self.read(); })); });
  module.def("read", [](const nb::bytes& bytes, const ReadOptions& options) {
    return interruptible([&, span = span_of(bytes)] { return decode(span, options); });
  });
  module.def("read", [](const Path& path, const ReadOptions& options) {
    return interruptible([&] { return read(path, options); });
  });
  nb::class_<ListReader>(module, "ListReader")
      .def(nb::init<const ReadOptions&, int, bool>())
      .def("room", &ListReader::room)
      .def("read", read_part);

  nb::class_<Output>(module, "Writer")
      .def(nb::init<>())
      .def("open_path",
           [](Output& self, const Path& path, std::string_view options, std::string_view layout) {
             self.writer.emplace(path, write_options(options, layout));
           })
      .def("open_bytes",
           [](Output& self, std::string_view extension, std::string_view options,
              std::string_view layout) {
             self.writer.emplace(self.bytes, extension, write_options(options, layout));
           })
      .def("add",
           [](Output& self, const View& image, const nb::tuple& fields) {
             interruptible(
                 [&, metadata = metadata_of(fields)] { self.writer->add(image, metadata); });
           })
      .def("finish",
           [](Output& self) {
             interruptible([&] { self.writer->finish(); });
             return nb::make_tuple(bytes_of(self.bytes), self.writer->notes());
           })
      .def("discard", [](Output& self) { self.writer.reset(); });

  module.def("metadata_after", [](const Pipeline& pipeline, const Format& input,
                                  const nb::tuple& fields, const Options& options) {
    return fields_of(metadata_after(pipeline, input, metadata_of(fields), options));
  });
}

}  // namespace pixfuse::python
