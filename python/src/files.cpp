// Image files.
#include <nanobind/stl/variant.h>

#include "bindings.hpp"
#include "list_reader.hpp"
#include "stacks.hpp"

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
  return nb::make_tuple(
      bytes_of(metadata.profile), dots ? nb::object(nb::make_tuple(dots->x, dots->y)) : nb::none(),
      bytes_of(metadata.exif), metadata.duration, bytes_of(metadata.xmp), bytes_of(metadata.iptc),
      nb::tuple(comments), bytes_of(metadata.native), to_python(metadata.microscopy));
}

Metadata metadata_of(const nb::tuple& fields) {
  using Bytes = std::vector<std::byte>;
  Metadata metadata{.profile = copy_of<Bytes>(fields[0]),
                    .exif = copy_of<Bytes>(fields[2]),
                    .duration = nb::cast<double>(fields[3]),
                    .xmp = copy_of<std::string>(fields[4]),
                    .iptc = copy_of<Bytes>(fields[5]),
                    .native = copy_of<Bytes>(fields[7]),
                    .microscopy = microscopy_of(fields[8])};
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
  options.decoding = decoding_named(decoding);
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

void set_picks(ReadOptions& self, std::optional<std::int64_t> series, std::int64_t level,
               std::optional<ChannelKey> channel, std::optional<std::int64_t> plane,
               std::optional<std::int64_t> time, bool reads_indices, bool rounds_to_f32,
               std::optional<double> nodata) {
  self.series = series;
  self.level = level;
  self.channel = std::move(channel);
  self.plane = plane;
  self.time = time;
  self.palette = reads_indices ? Palette::indices : Palette::colours;
  if (rounds_to_f32) self.type = Type::f32;
  self.nodata = nodata;
}

nb::list notes_of(const std::vector<std::string>& notes) {
  nb::list list;
  for (const std::string& note : notes) list.append(bytes_of(note));
  return list;
}

/// The image, its metadata, its stack, the details of its pages, and the notes.
nb::tuple fields_of(WholeFile file) {
  nb::list pages;
  for (const PageDetails& page : file.details.pages)
    pages.append(nb::make_tuple(page.duration, to_python(page.microscopy)));
  return nb::make_tuple(std::move(file.page.image), fields_of(file.page.metadata),
                        to_python(file.details.stack), nb::tuple(pages),
                        notes_of(file.details.notes));
}

/// With the stack of its series.
nb::tuple read_page(Reader& reader) {
  const bool is_first = reader.position() == 0;
  Page page = interruptible([&] { return reader.read(); });
  const std::vector<Series>& picked = reader.picked_series();
  const std::int64_t series = picked.size() > 1 ? reader.place_of(reader.position() - 1).series : 0;
  FileDetails details{
      picked[series].stack, {}, is_first ? reader.notes() : std::vector<std::string>()};
  if (page.metadata.microscopy != Microscopy())
    details.pages.push_back({page.metadata.duration, page.metadata.microscopy});
  return fields_of(WholeFile{std::move(page), std::move(details)});
}

/// The image and the notes.
template <class From>
nb::tuple read_image(const From& from, const ReadOptions& options) {
  std::vector<std::string> notes;
  Image image = interruptible([&] {
    Reader reader(from, options);
    notes = reader.notes();
    return reader.read_all();
  });
  return nb::make_tuple(std::move(image), notes_of(notes));
}

/// `sources` are paths and bytes.
nb::list read_part(ListReader& reader, const nb::tuple& sources, std::int64_t copied_bytes) {
  std::vector<Origin> origins;
  for (const nb::handle source : sources) origins.push_back(origin_of(source));
  nb::list pages;
  for (WholeFile& file : interruptible([&] { return reader.read(origins, copied_bytes); }))
    pages.append(fields_of(std::move(file)));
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

/// A format that cannot hold the stack may still hold one page of it.
Stack stack_for(std::string_view extension, nb::handle fields) {
  Stack stack = stack_of(fields);
  return stack.pages() == 1 || holds_pages(extension, stack.kind) ? std::move(stack) : Stack();
}

/// `pages` has a duration and a `Microscopy` for each frame, or is empty if those are not known.
void add_frames(Output& self, const View& image, const nb::tuple& fields, const nb::tuple& pages) {
  Metadata metadata = metadata_of(fields);
  if (std::cmp_not_equal(pages.size(), image.frames())) {
    // Only these hold for any page of a file.
    metadata.microscopy = {.scale = metadata.microscopy.scale,
                           .calibration = metadata.microscopy.calibration,
                           .origin = metadata.microscopy.origin};
    return interruptible([&] { self.writer->add(image, metadata); });
  }
  for (std::int64_t frame = 0; frame < image.frames(); ++frame) {
    metadata.duration = nb::cast<double>(pages[frame][0]);
    metadata.microscopy = microscopy_of(nb::object(pages[frame][1]));
    interruptible([&] { self.writer->add(image.frame(frame), metadata); });
  }
}

}  // namespace

Origin origin_of(nb::handle source) {
  if (nb::isinstance<nb::bytes>(source)) return span_of(nb::borrow<nb::bytes>(source));
  return nb::cast<Path>(source);
}

void bind_files(nb::module_& module) {
  nb::class_<ReadOptions>(module, "ReadOptions")
      .def("__init__", make_read_options)
      .def("set_picks", set_picks, nb::arg().none(), nb::arg(), nb::arg().none(), nb::arg().none(),
           nb::arg().none(), nb::arg(), nb::arg(), nb::arg().none());

  nb::class_<Reader>(module, "Reader")
      .def(
          "__init__",
          [](Reader* self, const nb::bytes& bytes, const ReadOptions& options) {
            new (self) Reader(span_of(bytes), options);
          },
          nb::keep_alive<1, 2>())
      .def(nb::init<const Path&, const ReadOptions&>(), WithoutGil())
      .def("pages", &Reader::pages)
      .def("read", read_page);
  module.def("read", [](const nb::bytes& bytes, const ReadOptions& options) {
    return read_image(span_of(bytes), options);
  });
  module.def("read", read_image<Path>);
  nb::class_<ListReader>(module, "ListReader")
      .def(nb::init<const ReadOptions&, int, bool>())
      .def("room", &ListReader::room)
      .def("read", read_part);

  nb::class_<Output>(module, "Writer")
      .def(nb::init<>())
      .def("open_path",
           [](Output& self, const Path& path, std::string_view extension, std::string_view options,
              std::string_view layout, const nb::tuple& stack) {
             self.writer.emplace(path, write_options(options, layout), stack_for(extension, stack));
           })
      .def("open_bytes",
           [](Output& self, std::string_view extension, std::string_view options,
              std::string_view layout, const nb::tuple& stack) {
             self.writer.emplace(self.bytes, extension, write_options(options, layout),
                                 stack_for(extension, stack));
           })
      .def("add", add_frames)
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
