// The public writer: a file that appears whole or not at all, and errors that name it.
#include <utility>

#include "core/out_of_memory.hpp"
#include "core/path.hpp"
#include "io/destination.hpp"
#include "io/file_writer.hpp"

namespace pixfuse {

struct Writer::State {
  template <class Target>
  State(Target& target, std::string_view extension, std::string prefix, const WriteOptions& options,
        const Stack& stack)
      : prefix(std::move(prefix)), sync(options.sync) {
    guarded([&] {
      writer.emplace(extension, options, stack, io::FileWriter::Purpose::new_file,
                     [&] { return destination.emplace(target).file(); });
      notes = writer->notes();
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
    writer.reset();
    destination.reset();
  }

  void check_open() const {
    if (!writer) fail(Category::argument, "the writer has finished or failed");
  }

  void add(const ConstView& image, const Metadata& metadata) {
    writer->add(image, metadata);
    notes = writer->notes();
  }

  void finish() {
    writer->finish();
    notes = writer->notes();
    destination->commit(sync);
    close();
  }

  std::string prefix;
  bool sync;
  std::optional<io::Destination> destination;
  std::optional<io::FileWriter> writer;
  std::vector<std::string> notes;
};

Writer::Writer(const std::filesystem::path& path, const WriteOptions& options, const Stack& stack)
    : state_(within_memory([&] {
        WriteOptions named = options;
        named.ome = options.ome || io::names_ome(path.native());
        return std::make_unique<State>(path, path.extension().native(),
                                       concat("cannot write ", checked_path(path.native()), ": "),
                                       named, stack);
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

void Writer::start_series(const Stack& stack) {
  state().check_open();
  state().guarded([&] { state().writer->start_series(stack); });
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
