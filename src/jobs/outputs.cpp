#include "pixfuse/internal/outputs.hpp"

#include "io/file_writer.hpp"
#include "io/replacement.hpp"
#include "jobs/clashes.hpp"
#include "jobs/output_file.hpp"
#include "pixfuse/internal/axes.hpp"

namespace pixfuse::jobs {

struct Outputs::State {
  [[nodiscard]] OutputFile file(const std::string& path) const {
    return OutputFile(outputs[by_path.at(path)]);
  }

  bool overwrite = false;
  Provenance provenance;
  std::vector<Output> outputs;
  std::map<std::string, std::size_t> by_path;
};

Outputs::Outputs(bool overwrite) : state_(std::make_unique<State>()) {
  state_->overwrite = overwrite;
}

Outputs::~Outputs() = default;

void Outputs::add(const std::string& path, std::span<const std::string> made_from,
                  bool is_derived) {
  Output output{.path = path, .makes_folders = true, .overwrites = state_->overwrite};
  for (const std::string& input : made_from) output.permissions &= permissions_of(input);
  if (is_derived) {
    output.kind = Output::Kind::derived;
    output.provenance = &state_->provenance;
    output.key = JournalKey::beside(path);
  }
  state_->by_path[path] = state_->outputs.size();
  state_->outputs.push_back(std::move(output));
}

void Outputs::check(const std::vector<Input>& inputs,
                    const std::map<std::string, std::filesystem::path>& operands) {
  const std::vector<Output>& outputs = state_->outputs;
  if (const auto clash = find_clash(outputs.size(), [&](auto i) { return outputs[i].path; })) {
    refuse(outputs[clash->second].path, " would be written twice; give each output its own name, ",
           "in which {name} stands for that of the sweep");
  }
  std::vector<std::string> read;
  for (const Input& input : inputs) read.push_back(input.path);
  for (const auto& [name, path] : operands) read.push_back(path);
  const FileIndex index(read.size(), [&](std::size_t i) { return read[i]; });
  std::vector<std::string> strangers;
  for (const Output& output : outputs) {
    if (index.find(output.path)) {
      refuse(output.path, " is an input, and would be overwritten; write it somewhere else");
    }
    if (output.kind == Output::Kind::derived && !may_replace(output, FileState(output.path)))
      strangers.push_back(output.path);
  }
  if (!strangers.empty()) refuse_strangers(strangers.front(), strangers.size());
}

void Outputs::write_bytes(const std::string& path, std::span<const std::byte> bytes) {
  OutputFile file = state_->file(path);
  file.writing([&] {
    io::Sink(file.open(OutputFile::Access::in_order)).write(io::as_text(bytes));
    file.commit();
  });
}

std::vector<std::string> Outputs::write_image(const std::string& path, const ConstView& image,
                                              const Metadata& metadata) {
  OutputFile file = state_->file(path);
  const std::string extension = extension_of(path);
  std::vector<std::string> notes;
  file.writing([&] {
    io::FileWriter writer(extension, {.lossless = extension == "webp"}, {},
                          io::FileWriter::Purpose::new_file,
                          [&] { return file.open(OutputFile::Access::seeking); });
    writer.add(image, metadata);
    writer.finish();
    file.commit();
    notes = writer.notes();
    if (writer.has_location()) notes.emplace_back(kLocationNote);
  });
  return notes;
}

std::vector<std::string> Outputs::write_frame(const std::string& path, const InputFile& file,
                                              std::int64_t frame, const SourceOptions& options) {
  const bool to_jpeg = extension_of(path) == "jpg" || extension_of(path) == "jpeg";
  if (to_jpeg && !file.is_clip()) {
    InputFile held = file;
    if (Reader reader = held.open(options.read);
        reader.format_name() == "JPEG" && reader.pages() == 1 && !has_picks(options.read)) {
      const std::vector<std::byte> copy = io::copy_jpeg(held.hold(), options.read);
      write_bytes(path, copy);
      ReadOptions stripping = options.read;
      stripping.strip_gps = true;
      if (copy == io::copy_jpeg(held.hold(), stripping)) return {};
      return {std::string(kLocationNote)};
    }
  }
  const Page page = read_frame(file, frame, options);
  std::vector<std::string> notes = write_image(path, page.image, page.metadata);
  if (to_jpeg) notes.insert(notes.begin(), "JPEG changes the pixels; .png and .tif keep them");
  return notes;
}

Page read_frame(const InputFile& file, std::int64_t frame, SourceOptions options) {
  options.range = {frame};
  const std::unique_ptr<Source> source = Source::open(file, options);
  if (Reader* pages = source->pages()) pages->seek(frame);
  if (const std::optional<PageInfo> info = source->peek()) {
    Page page{Image(info->format), info->metadata};
    if (source->read_into(page.image)) return page;
  }
  fail(Category::file, file.path(), " has become shorter");
}

}  // namespace pixfuse::jobs
