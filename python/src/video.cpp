// Clips, cameras and streams. The package keeps two threads from using one object at once.
#include "bindings.hpp"

namespace pixfuse::python {
namespace {

void make_video_options(VideoReadOptions* self, std::int64_t first, std::optional<std::int64_t> end,
                        bool orient, std::int64_t max_pixels, int threads,
                        std::pair<std::int64_t, std::int64_t> size, double fps, double timeout,
                        std::int64_t max_memory) {
  VideoReadOptions options;
  options.first = first;
  options.end = end;
  options.orient = orient;
  options.max_pixels = max_pixels;
  options.threads = threads;
  std::tie(options.width, options.height) = size;
  options.fps = fps;
  options.timeout = timeout;
  options.max_memory = max_memory;
  new (self) VideoReadOptions(options);
}

std::span<const std::byte> clip_bytes(const nb::bytes& bytes) {
  return {static_cast<const std::byte*>(bytes.data()), bytes.size()};
}

VideoReader reader_of_bytes(const nb::bytes& bytes, const VideoReadOptions& options) {
  const std::span<const std::byte> content = clip_bytes(bytes);
  return released([&] { return VideoReader(content, options); });
}

/// Binds a method that gives frames, so that they go to that GPU, or with -1 to the host.
template <class Place>
auto fetching(Image (VideoReader::*fetch)(const std::vector<Place>&)) {
  return [fetch](VideoReader& self, const std::vector<Place>& places, int gpu) {
    return interruptible([&] {
      Image frames = (self.*fetch)(places);
      return gpu < 0 ? std::move(frames) : frames.to(memory_at(gpu));
    });
  };
}

std::vector<Image> read_some_clips(const nb::tuple& origins, std::int64_t count, double fps,
                                   const Pipeline& pipeline, bool orient, int threads,
                                   std::int64_t max_pixels, std::int64_t max_memory) {
  std::vector<ClipFile> files;
  for (const nb::handle origin : origins) {
    if (nb::isinstance<nb::bytes>(origin)) {
      files.emplace_back(clip_bytes(nb::borrow<nb::bytes>(origin)));
    } else {
      files.emplace_back(nb::cast<Path>(origin));
    }
  }
  return interruptible([&] {
    return read_clips(files, {count, fps, pipeline, orient, threads, max_pixels, max_memory});
  });
}

/// The frame's index, time and duration; None at the end.
nb::object read_into(VideoReader& self, const View& into) {
  const auto frame = released([&] { return self.read(into); });
  if (!frame) return nb::none();
  return nb::make_tuple(frame->index, frame->time, frame->duration);
}

void make_writer(VideoWriter* self, const Path& path, const Format& format,
                 const VideoReader* source, bool sound, bool keep_all, bool strip_gps, double fps,
                 int threads, const std::vector<std::pair<std::string, std::string>>& settings) {
  VideoWriteOptions options;
  options.source = source;
  options.sound = sound;
  options.keep_all = keep_all;
  options.strip_gps = strip_gps;
  options.fps = fps;
  options.settings = settings;
  options.threads = threads;
  new (self) VideoWriter(path, format, options);
}

void write_frames(VideoWriter& self, const View& image, std::optional<double> time,
                  double duration) {
  if (time) return self.write(image, *time, duration);
  self.write(image);
}

nb::list camera_table() {
  nb::list table;
  for (const CameraInfo& camera : released(cameras)) {
    nb::list modes;
    for (const CameraInfo::Mode& mode : camera.modes)
      modes.append(
          nb::make_tuple(nb::make_tuple(mode.width, mode.height), mode.fps, mode.encoding));
    // A driver cuts a name to 31 bytes, even within a character.
    const nb::object name =
        nb::bytes(camera.description.c_str()).attr("decode")("utf-8", "replace");
    table.append(nb::make_tuple(camera.path, camera.usable, name, modes));
  }
  return table;
}

}  // namespace

void bind_video(nb::module_& module) {
  module.def("cameras", camera_table);
  module.def("read_clips", read_some_clips);
  const nb::arg given;
  const auto or_none = nb::arg().none();
  nb::class_<VideoReadOptions>(module, "VideoReadOptions")
      .def("__init__", make_video_options, given, or_none, given, given, given, given, given, given,
           given);

  nb::class_<VideoReader>(module, "VideoReader")
      .def(nb::init<const Path&, const VideoReadOptions&>(), WithoutGil())
      .def_static(
          "live",
          [](const Path& source, const VideoReadOptions& options) {
            return VideoReader::live(source, options);
          },
          WithoutGil())
      .def_static("of_bytes", reader_of_bytes)
      .def("is_seekable", &VideoReader::is_seekable)
      .def("get", fetching(&VideoReader::get))
      .def("at", fetching(&VideoReader::at))
      .def("count", [](VideoReader& self) { return interruptible([&] { return self.count(); }); })
      .def("duration",
           [](VideoReader& self) { return interruptible([&] { return self.duration(); }); })
      .def("format", &VideoReader::format)
      .def("fps", &VideoReader::fps)
      .def("frames", &VideoReader::frames)
      .def("dropped", &VideoReader::dropped)
      .def("wait", &VideoReader::wait, WithoutGil())
      .def("pause", &VideoReader::pause, WithoutGil())
      .def("read_into", read_into);

  nb::class_<VideoWriter>(module, "VideoWriter")
      .def("__init__", make_writer, given, given, or_none, given, given, given, given, given, given,
           WithoutGil())
      .def("write", write_frames, given, or_none, given, WithoutGil())
      .def("finish", &VideoWriter::finish, WithoutGil())
      .def("notes", &VideoWriter::notes);
}

}  // namespace pixfuse::python
