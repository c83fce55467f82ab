#include "pixfuse/info.hpp"

#include <algorithm>
#include <functional>
#include <ranges>

#include "core/path.hpp"
#include "io/codec.hpp"
#include "io/colour/profiles.hpp"
#include "io/metadata/edits.hpp"
#include "io/tiff/meaning_tags.hpp"
#include "io/tiff/tag_reader.hpp"
#include "jobs/errors.hpp"
#include "pixfuse/internal/source.hpp"

namespace pixfuse {
namespace {

using OpenReader = std::function<Reader(const ReadOptions&)>;

SeriesInfo info_of_page(Series series, PageInfo page) {
  SeriesInfo found{std::move(series.stack), page.format, page.format.white(),
                   std::move(series.smaller_levels), page.metadata.resolution};
  if (page.format.type == Type::f32 && page.format.meaning.white == kFullRange) found.white.reset();
  if (!page.metadata.profile.empty())
    found.profile_name = io::name_of_profile(page.metadata.profile);
  found.microscopy = std::move(page.metadata.microscopy);
  return found;
}

/// A reader gives a TIFF's own tags, such as its software, as EXIF too.
bool is_only_tiff_tags(std::span<const std::byte> exif) {
  io::Window bytes(io::as_text(exif));
  const io::TagReader tags(bytes);
  return std::ranges::none_of(tags.fields(tags.first_directory()), &io::TagField::is_directory);
}

std::vector<std::string> kinds_of_metadata(const Metadata& metadata, const io::Native& native) {
  std::vector<std::string> kinds;
  if (!metadata.exif.empty())
    kinds.emplace_back(native.format == "TIFF" && is_only_tiff_tags(metadata.exif) ? "tags"
                                                                                   : "EXIF");
  if (!metadata.xmp.empty()) kinds.emplace_back("XMP");
  if (!metadata.iptc.empty()) kinds.emplace_back("IPTC");
  if (!metadata.comments.empty()) kinds.emplace_back("comments");
  if (io::states_location(metadata, native)) kinds.emplace_back("location");
  return kinds;
}

/// A file is still worth describing if its metadata is damaged, or too large.
void list_metadata(Reader reader, FileInfo& file) try {
  for (std::size_t i = 0; i < file.series.size(); ++i) {
    reader.seek(reader.series().at(i).first_page);
    const Metadata metadata = reader.peek().metadata;
    const io::Native native = io::Native::unpack(metadata.native);
    file.series[i].metadata = kinds_of_metadata(metadata, native);
    if (const std::optional<double> mark = io::no_data_in(native))
      file.series[i].format.meaning.no_data = static_cast<float>(*mark);
  }
} catch (const Error& error) {
  file.notes.push_back(concat("its metadata could not be listed: ", error.what()));
}

/// A file of an OME set is refused until a series is picked, but its own planes can be described.
Reader open_to_describe(const OpenReader& open, ReadOptions& options) try {
  return open(options);
} catch (const Error& error) {
  if (error.category() != Category::unsupported) throw;
  options.series = 0;
  return open(options);
}

FileInfo info_of_image(const OpenReader& open, const ReadOptions& given) {
  ReadOptions options{.max_pixels = std::numeric_limits<std::int64_t>::max(),
                      .layout = given.layout,
                      .orient = given.orient,
                      .formats = given.formats,
                      .palette = given.palette};
  Reader reader = open_to_describe(open, options);
  FileInfo file{
      .format_name = reader.format_name(), .pages = reader.pages(), .notes = reader.notes()};
  std::int64_t page_bytes = 0;
  for (const Series& series : reader.series() | std::views::take(reader.picked_series().size())) {
    reader.seek(series.first_page);
    PageInfo page = reader.peek();
    page_bytes = std::max(page_bytes, page.memory);
    file.series.push_back(info_of_page(series, std::move(page)));
  }
  // A reader's limit counts the pixels too, which are not decoded here.
  options.max_memory = page_bytes + std::min(given.max_memory, kUnlimitedMemory - page_bytes);
  options.keep_all = true;
  // That spares a look at the indices which the pixels use. Animations never get one.
  if (reader.stack().kind != Stack::Kind::animation) options.palette = Palette::indices;
  list_metadata(open(options), file);
  return file;
}

FileInfo info_of_clip(const jobs::InputFile& input, const ReadOptions& given) {
  if (!given.formats.empty())
    fail(Category::unsupported, input.path(),
         ": this is a clip, which is not among the accepted formats");
  const auto source = jobs::Source::open(
      input, {.read = {.orient = given.orient, .max_memory = given.max_memory}, .threads = 1});
  const VideoReader& clip = *source->clip();
  const Stack stack{.kind = Stack::Kind::animation,
                    .times = std::max<std::int64_t>(clip.frames().value_or(1), 1),
                    .interval = clip.fps() > 0 ? 1 / clip.fps() : 0};
  const FileType type = jobs::type_of(input.path());
  SeriesInfo series = info_of_page({stack}, source->peek().value());
  series.resolution.reset();  // that only stands for the shape of its pixels
  return {type.kind == FileType::Kind::video ? type.name : "video",
          {std::move(series)},
          clip.frames(),
          clip.fps()};
}

}  // namespace

FileInfo info(const std::filesystem::path& path, const ReadOptions& options) {
  return within_memory([&] {
    jobs::Input input = jobs::Input::named(checked_path(path.native()));
    input.is_clip = jobs::seems_a_clip(input.path);
    jobs::InputFile file(input, options.max_memory);
    if (file.is_clip()) return info_of_clip(file, options);
    if (file.is_held())
      return jobs::about(jobs::label_of(input.path), [&] { return info(file.hold(), options); });
    return info_of_image(std::bind_front(&jobs::InputFile::open, &file), options);
  });
}

FileInfo info(std::span<const std::byte> bytes, const ReadOptions& options) {
  return within_memory([&] {
    return info_of_image([&](const ReadOptions& each) { return Reader(bytes, each); }, options);
  });
}

}  // namespace pixfuse
