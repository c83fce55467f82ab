// What writing has in common for all formats: making a page fit, and all or nothing.
#include <algorithm>
#include <utility>

#include "core/out_of_memory.hpp"
#include "io/containers.hpp"
#include "io/destination.hpp"
#include "io/exif.hpp"
#include "pixfuse/pipeline.hpp"

namespace pixfuse {
namespace {

using io::Container;

/// A copy in host memory, as RGB. No pipeline does this, since none takes `f16`.
Image host_rgb(const ConstView& page) {
  Format format = page.format();
  const bool is_bgr = format.order == ChannelOrder::bgr && io::colours_of(format) >= 3;
  format.order = ChannelOrder::rgb;
  Image image(format);
  const View view = image.view();
  copy(page, View(view.data(), page.format()));
  if (!is_bgr) return image;
  const std::int64_t run =
      format.planar ? format.height * format.row_bytes() : sample_bytes(format.type);
  for (std::int64_t at = 0; at < format.frame_bytes(); at += format.channels * run)
    std::swap_ranges(view.data() + at, view.data() + at + run, view.data() + at + 2 * run);
  return image;
}

void check_bilevel(const ConstView& page, const Container& container) {
  for (std::int64_t y = 0; y < page.format().height; ++y) {
    const auto is_gray = [](std::byte level) {
      return level != std::byte{0} && level != std::byte{255};
    };
    if (std::any_of(page.row(y), page.row(y) + page.format().width, is_gray)) {
      fail(Category::unsupported, container.name,
           " with bits=1 holds only 0 and 255; add a step such as 'threshold otsu'");
    }
  }
}

}  // namespace

struct Writer::State {
  template <class Target>
  State(Target& target, std::string_view extension, std::string prefix, const WriteOptions& options,
        Stack stack)
      : prefix(std::move(prefix)), options(options), stack(std::move(stack)) {
    guarded([&] {
      container = &io::container_for(extension);
      for (const std::string_view name : io::settle_options(*container, this->options))
        note("the option ", name, " was passed over: it does not apply to ", container->name);
      io::check_stack(this->stack);
      io::check_pages(*container, this->stack.kind, this->stack.pages());
      destination.emplace(target);
      sink.emplace(destination->file());
      encoder = container->open({*sink, this->options, this->stack, container->extension});
    });
  }

  /// Runs `work`. If that fails, the file is given up, and the error names it.
  template <class Work>
  void guarded(Work work) {
    try {
      prefixing_errors(prefix, work);
    } catch (...) {
      close();
      throw;
    }
  }

  void close() {
    encoder.reset();
    destination.reset();
  }

  void check_open() const {
    if (!encoder) fail(Category::argument, "the writer has finished or failed");
  }

  template <class... Parts>
  void note(const Parts&... parts) {
    std::string text = concat(parts...);
    if (std::ranges::find(notes, text) == notes.end()) notes.push_back(std::move(text));
  }

  /// The page in the format `stored`, unless it is in that already.
  std::optional<Image> fitted(const ConstView& page, const Format& stored) {
    std::optional<Image> image;
    if (page.device() != Device::cpu() || page.format().order != stored.order)
      image = host_rgb(page);
    Pipeline steps;
    if (page.format().alpha && !stored.alpha) {
      steps = steps.flatten();
      note("alpha was flattened onto white, since ", container->name, " holds none");
    }
    if (page.format().type != stored.type) {
      steps = steps.convert(stored.type);
      if (!options.bits) note("u16 was scaled to u8, since ", container->name, " holds 8 bits");
    }
    if (steps == Pipeline()) return image;
    return steps.run(image ? image->view() : page,
                     {.device = Device::cpu(), .max_pixels = stored.width * stored.height});
  }

  Metadata fitted(Metadata metadata, const Format& stored) {
    if (!io::profile_suits(metadata.profile, stored)) metadata.profile.clear();
    if (!metadata.profile.empty() && !container->has(io::trait::kProfile) &&
        !container->has(io::trait::kArray)) {
      note("the colour profile was left out, since ", container->name, " holds none");
    }
    if (!metadata.exif.empty() && !container->has(io::trait::kExif)) {
      note("EXIF was left out, since it is not written to ", container->name);
    }
    if (const auto given = metadata.resolution)
      metadata.resolution = io::resolution_of(given->x, given->y);
    metadata.duration = metadata.duration > 0 ? metadata.duration : 0;
    metadata.exif = io::bare_exif(metadata.exif);
    io::refresh_exif(metadata.exif, {stored.width, stored.height}, metadata.resolution);
    return metadata;
  }

  void add(const ConstView& image, const Metadata& metadata) {
    io::check_pages(*container, stack.kind, pages + image.frames());
    const Format stored = io::stored_format(*container, options, image.format());
    if (pages == 0) first = stored;
    if (stored != first && !container->has(io::trait::kMixedPages)) {
      fail(Category::unsupported, container->name, " holds pages of one format, but page ", pages,
           " is ", to_string(stored), " and page 0 is ", to_string(first), "; use .tif");
    }
    const Metadata kept = fitted(metadata, stored);
    for (std::int64_t frame = 0; frame < image.frames(); ++frame, ++pages) {
      const std::optional<Image> changed = fitted(image.frame(frame), stored);
      const ConstView page = changed ? changed->view() : image.frame(frame);
      if (options.bits == 1) check_bilevel(page, *container);
      encoder->add(page, kept);
    }
  }

  void finish() {
    if (pages == 0) fail(Category::argument, "no page was added");
    Stack written = stack;
    if (pages != stack.pages()) {
      written = stack.kind == Stack::Kind::animation
                    ? Stack{.kind = stack.kind, .times = pages, .loops = stack.loops}
                    : Stack{.planes = pages};
    }
    encoder->finish(written);
    encoder.reset();
    destination->commit(options.sync);
    close();
  }

  std::string prefix;
  WriteOptions options;
  Stack stack;
  const Container* container = nullptr;
  std::optional<io::Destination> destination;
  std::optional<io::Sink> sink;
  std::unique_ptr<io::Encoder> encoder;
  std::vector<std::string> notes;
  std::int64_t pages = 0;
  Format first;
};

Writer::Writer(const std::filesystem::path& path, const WriteOptions& options, const Stack& stack)
    : state_(within_memory([&] {
        return std::make_unique<State>(path, path.extension().native(),
                                       concat("cannot write ", path.native(), ": "), options,
                                       stack);
      })) {}

Writer::Writer(std::vector<std::byte>& bytes, std::string_view extension,
               const WriteOptions& options, const Stack& stack)
    : state_(within_memory(
          [&] { return std::make_unique<State>(bytes, extension, "", options, stack); })) {}

Writer::Writer(std::ostream& stream, std::string_view extension, const WriteOptions& options,
               const Stack& stack)
    : state_(within_memory(
          [&] { return std::make_unique<State>(stream, extension, "", options, stack); })) {}

Writer::Writer(Writer&& other) noexcept = default;
Writer& Writer::operator=(Writer&& other) noexcept = default;
Writer::~Writer() = default;

Writer::State& Writer::state() const {
  if (!state_) fail(Category::argument, "this writer has been moved from");
  return *state_;
}

void Writer::add(const ConstView& image, const Metadata& metadata) {
  state().check_open();
  state().guarded([&] { state().add(image, metadata); });
}

void Writer::finish() {
  state().check_open();
  state().guarded([&] { state().finish(); });
}

const std::vector<std::string>& Writer::notes() const { return state().notes; }

std::vector<std::string> write(const std::filesystem::path& path, const ConstView& image,
                               const WriteOptions& options, const Metadata& metadata) {
  Writer writer(path, options, {.planes = image.frames()});
  writer.add(image, metadata);
  // Before the file appears, so that nothing can fail afterwards.
  std::vector<std::string> notes = within_memory([&] { return writer.notes(); });
  writer.finish();
  return notes;
}

std::vector<std::byte> encode(const ConstView& image, std::string_view extension,
                              const WriteOptions& options, const Metadata& metadata) {
  std::vector<std::byte> bytes;
  Writer writer(bytes, extension, options, {.planes = image.frames()});
  writer.add(image, metadata);
  writer.finish();
  return bytes;
}

}  // namespace pixfuse
