// What reading has in common for all formats: limits, orientation, and where the pixels go.
#include <algorithm>
#include <utility>

#include "core/interrupt.hpp"
#include "core/limits.hpp"
#include "core/path.hpp"
#include "cuda/driver/driver_gpu.hpp"
#include "cuda/jit/nvrtc.hpp"
#include "io/colour/profiles.hpp"
#include "io/containers.hpp"
#include "io/metadata/edits.hpp"
#include "io/metadata/exif.hpp"
#include "io/metadata/xmp.hpp"
#include "io/orientation.hpp"
#include "io/palette.hpp"
#include "io/probe.hpp"
#include "io/read_batch.hpp"
#include "io/reader_state.hpp"
#include "io/sample_survey.hpp"
#include "io/sequence.hpp"
#include "pixfuse/pipeline.hpp"

namespace pixfuse {
namespace {

void check_memory(std::int64_t bytes, const Format& format, const ReadOptions& options) {
  if (bytes <= options.max_memory) return;
  fail(Category::limit, "reading an image of ", to_string(format), " takes ", bytes,
       " bytes, over the limit of ", options.max_memory, "; --max-memory (max_memory) raises it");
}

/// Whether a decoder can fill it as it is.
bool is_plain(const View& view) {
  const auto address = reinterpret_cast<std::uintptr_t>(view.data());
  return view.device() == Device::cpu() && view.pitch() == view.format().row_bytes() &&
         address % sample_bytes(view.format().type) == 0;
}

/// Leaves in `metadata` what the options ask for, as it holds once the page has been read.
void settle_metadata(Metadata& metadata, io::Native& native, const ReadOptions& options,
                     int orientation) {
  if (metadata.resolution && io::swaps_axes(orientation))
    std::swap(metadata.resolution->x, metadata.resolution->y);
  if (!options.keep_exif && !options.keep_all) {
    metadata.exif = {};
    return;
  }
  io::drop_pictures(metadata, native);
  if (options.strip_gps) io::drop_location(metadata, native);
  if (orientation != io::kUpright) io::mark_upright(metadata, native, orientation);
  metadata.native = native.pack();
}

/// A page that was not turned must still say how it is to be shown.
void keep_orientation(Metadata& metadata, int orientation) {
  const std::optional<int> stated = io::exif_orientation(io::as_text(metadata.exif));
  if (stated || io::xmp_orientation(metadata.xmp) == orientation) return;
  if (metadata.exif.empty()) {
    metadata.exif = io::copy_bytes(io::exif_for_viewing(orientation));
  } else if (metadata.xmp.empty()) {  // a new tag in EXIF would move the maker's note
    metadata.xmp = io::xmp_for_viewing(orientation);
  }
}

/// Lets the decoder shrink the page, if it can.
void apply_draft(io::Decoder& decoder, Size least, int orientation, io::Header& header) {
  if (least.width < 1 && least.height < 1) return;
  if (io::swaps_axes(orientation)) std::swap(least.width, least.height);
  const std::optional<Size> size = decoder.shrink(least);
  if (!size) return;
  if (auto& resolution = header.metadata.resolution) {
    resolution->x *= static_cast<double>(size->width) / static_cast<double>(header.format.width);
    resolution->y *= static_cast<double>(size->height) / static_cast<double>(header.format.height);
  }
  header.format.width = size->width;
  header.format.height = size->height;
}

/// For steps that are part of decoding, which its callers spread over the cores.
Options on_one_core(const ReadOptions& options) {
  return {.device = Device::cpu(), .threads = 1, .max_pixels = options.max_pixels};
}

Image read_pages(Reader& reader, const ReadOptions& options, const std::string& prefix) {
  if (reader.picked_series().size() > 1) {
    fail(Category::argument, prefix, "one image holds one series, and it has ",
         io::offer_series(reader.series()), " (series=)");
  }
  reader.seek(0);
  if (reader.pages() == 1) return reader.read().image;
  const PageInfo first = reader.peek();
  const Format& format = first.format;
  std::int64_t most_for_a_page = first.memory;
  for (std::int64_t page = 1; page < reader.pages(); ++page) {
    reader.seek(page);
    const PageInfo other = reader.peek();
    if (other.format != format) {
      fail(Category::unsupported, prefix, "page ", page, " is ", to_string(other.format),
           ", but page 0 is ", to_string(format), "; read the pages one at a time");
    }
    most_for_a_page = std::max(most_for_a_page, other.memory);
  }
  Image image = prefixing_errors(prefix, [&] {
    check_memory(batch_bytes(format, reader.pages() - 1) + most_for_a_page, format, options);
    return Image(format, reader.pages(), io::device_for(options));
  });
  std::optional<Format> common;
  std::vector<Profile> profiles;
  for (reader.seek(0); !reader.at_end();) {
    Format own = reader.peek().format;
    reader.read(image.view().frame(reader.position()));
    own.meaning = reader.last_meaning();
    common = common_format(common.value_or(own), own);
    profiles.push_back(own.profile);
  }
  image.set_meaning(common.value().meaning);
  image.set_profile(Profile::for_frames(std::move(profiles)));
  return image;
}

}  // namespace

Device io::device_for(const ReadOptions& options) {
  if (options.device.kind() == Device::Kind::cuda) return options.device;
  const bool on_gpu = options.decoding == Decoding::gpu && options.device == Device();
  return on_gpu ? Device::cuda(0) : Device::cpu();
}

template <class Origin>
Reader::State::State(const Origin& origin, std::string prefix, const ReadOptions& options,
                     bool hold)
    : prefix(std::move(prefix)), options(options) {
  if (options.type.value_or(Type::f32) != Type::f32)
    fail(Category::argument, "--type (type) can only be f32, not ", to_string(*options.type));
  std::vector<std::string_view> accepted;
  for (const std::string& name : options.formats) accepted.push_back(io::format_named(name));
  naming_the_file([&] {
    if constexpr (std::is_same_v<Origin, std::filesystem::path>) {
      source.emplace(origin, options.max_memory);
      if (hold) source->hold();
    } else {
      source.emplace(origin);
    }
    const io::Readable format = io::readable_format(source->peek(kProbeBytes));
    if (!accepted.empty() && std::ranges::find(accepted, format.name) == accepted.end()) {
      fail(Category::unsupported, "this is a ", format.name,
           " file, which is not among the accepted formats");
    }
    format_name = format.name;
    decoder = io::open_decoder(*source, format, this->options);
    series = decoder->series();
    picks = io::Picks(series, options);
    stack = picks.stack();
  });
}

const Reader::State::Selected& Reader::State::select() {
  if (selected) return *selected;
  if (position == stack.pages()) fail(Category::argument, "there is no page after the last");
  stop_if_interrupted();
  io::Header header = decoder->select(picks.decoder_page(position));
  io::check_header(header.format, options);
  decoder->check_length();

  io::Native native;
  if (options.keep_all) {
    native.format = format_name;
    native.max_memory = options.max_memory;
    native.resolution = header.metadata.resolution;
    decoder->read_extras(header.metadata, native);
    if (header.has_indices) native.storage.emplace(io::kReadAsIndices, "1");
    if (header.may_hide_indices) survey_palette(header, native);
  }

  const int orientation = options.orient ? header.orientation : io::kUpright;
  const Format full = io::turned(header.format, orientation);
  if (options.decoding == Decoding::draft)
    apply_draft(*decoder, options.draft_size, orientation, header);
  Format format = io::turned(header.format, orientation);
  const int copies =
      (orientation == io::kUpright || decoder->turns() ? 1 : 2) + decoder->scratch_images();
  const std::optional<int> sample = picks.sample_of(position, format);
  const std::int64_t memory = copies * format.frame_bytes() + header.scratch_bytes + native.memory +
                              (sample ? format.frame_bytes() / format.channels : 0);
  check_memory(memory, format, options);

  Metadata& metadata = header.metadata;
  if (metadata.profile.empty() && io::colours_of(format) == 3 &&
      io::names_adobe_rgb(io::as_text(metadata.exif))) {
    metadata.profile = io::adobe_rgb_profile();
    if (options.keep_all) native.storage.emplace(io::kProfileByName, "1");
  }
  if (!io::profile_suits(metadata.profile, format)) {
    // That of inks or Lab goes with those samples, which are a loss already.
    if (options.keep_all && !metadata.profile.empty() && native.losses.empty())
      native.add({std::string(io::kUnsuitedProfile), std::string(io::as_text(metadata.profile)),
                  io::about::kStorage | io::about::kColours});
    metadata.profile.clear();
  }
  if (options.keep_all && format != full)
    io::drop_outdated(metadata, native, io::about::kPositions | io::about::kPixelSize);
  settle_metadata(metadata, native, options, orientation);
  if (orientation != header.orientation) keep_orientation(metadata, header.orientation);
  if (!std::ranges::equal(last_profile.bytes(), metadata.profile))
    last_profile = Profile(metadata.profile);
  format.profile = last_profile;
  format.meaning.no_data.reset();
  PageInfo info{format, {full.width, full.height}, memory, std::move(metadata)};
  if (sample) {
    const Pipeline picking = Pipeline().channels({*sample});
    info.format = picking.output_format(format, on_one_core(options));
    info.metadata = metadata_after(picking, format, std::move(info.metadata), on_one_core(options));
  }
  Meaning stated = info.format.meaning;
  stated.no_data = header.format.meaning.no_data;
  selected = {std::move(info), orientation, format, sample, stated};
  return *selected;
}

void Reader::State::survey_palette(const io::Header& header, io::Native& native) {
  const Format& format = header.format;
  check_memory((1 + decoder->scratch_images()) * format.frame_bytes() + header.scratch_bytes +
                   format.width * format.height,
               format, options);
  const std::int64_t page = picks.decoder_page(position);
  Image colours(format);
  decoder->decode(colours);
  if (!index_decoder) {
    index_options = options;
    index_options.palette = Palette::indices;
    source->seek(0);
    index_decoder =
        io::open_decoder(*source, io::readable_format(source->peek(kProbeBytes)), index_options);
  }
  Image indices(index_decoder->select(page).format);
  index_decoder->decode(indices);
  io::record_used_indices(indices, colours, native);
  decoder->select(page);
}

bool Reader::State::suits_gpu() const {
  return options.decoding != Decoding::cpu && format_name == "JPEG" &&
         series.front().stack.pages() == 1 && !options.channel;
}

std::optional<Device> Reader::State::gpu_for(Device destination) const {
  if (!suits_gpu()) return std::nullopt;
  const bool is_bound_for_gpu = destination.kind() == Device::Kind::cuda;
  if (options.decoding == Decoding::gpu) return is_bound_for_gpu ? destination : Device::cuda(0);
  // A copy to a GPU needs no compiler.
  return is_bound_for_gpu && cuda::has_nvrtc() ? std::optional(destination) : std::nullopt;
}

std::optional<io::BaselineJpeg> Reader::State::baseline() {
  select();
  try {
    return suits_gpu() ? decoder->baseline() : std::nullopt;
  } catch (...) {
    selected.reset();  // so that another try starts afresh
    throw;
  }
}

void Reader::State::decode_upright(const View& into) {
  const int orientation = select().orientation;
  if (orientation == io::kUpright) {
    decoder->decode(into);
  } else if (decoder->turns()) {
    decoder->decode_turned(into, orientation);
  } else {
    Image stored(io::turned(into.format(), orientation));
    decoder->decode(stored);
    io::place_upright(stored, 0, orientation, into);
  }
}

Metadata Reader::State::decode(const View& into) {
  const Selected& page = select();
  if (!is_plain(into)) {
    Page plain{Image(into.format()), {}};
    plain.metadata = decode(plain.image);
    copy(plain.image, into);
    return std::move(plain.metadata);
  }
  try {
    if (page.sample) {
      Image pixels(page.decoded);
      decode_upright(pixels);
      Pipeline().channels({*page.sample}).run(pixels, into, on_one_core(options));
    } else {
      decode_upright(into);
    }
    last_meaning = io::survey_samples(into, selected->stated, options.nodata);
  } catch (...) {
    selected.reset();  // so that another try starts afresh
    throw;
  }
  return advance();
}

Page Reader::State::decode() {
  Page page{Image(select().info.format, 1, io::device_for(options)), {}};
  page.metadata = decode(page.image);
  page.image.set_meaning(last_meaning);
  return page;
}

Metadata Reader::State::advance() {
  select();
  Metadata metadata = std::move(selected->info.metadata);
  selected.reset();
  ++position;
  return metadata;
}

Reader::Reader(const std::filesystem::path& path, const ReadOptions& options)
    : state_(within_memory([&] {
        return std::make_unique<State>(path, checked_path(path.native()) + ": ", options);
      })) {}

Reader::Reader(std::span<const std::byte> bytes, const ReadOptions& options)
    : state_(within_memory([&] { return std::make_unique<State>(bytes, "", options); })) {}

Reader::Reader(std::unique_ptr<State> state) : state_(std::move(state)) {}

Reader io::read_into_memory(const std::filesystem::path& path, const ReadOptions& options) {
  return within_memory([&] {
    return Reader(std::make_unique<Reader::State>(path, checked_path(path.native()) + ": ", options,
                                                  /*hold=*/true));
  });
}

Reader::Reader(Reader&& other) noexcept = default;
Reader& Reader::operator=(Reader&& other) noexcept = default;
Reader::~Reader() = default;

Reader::State& Reader::state() const {
  if (!state_) fail(Category::argument, "this reader has been moved from");
  return *state_;
}

std::string_view Reader::format_name() const { return state().format_name; }
const Stack& Reader::stack() const { return state().stack; }
const std::vector<Series>& Reader::series() const { return state().series; }
const std::vector<Series>& Reader::picked_series() const { return state().picks.series(); }
PagePlace Reader::place_of(std::int64_t page) const { return state().picks.place_of(page); }
std::vector<std::string> Reader::notes() const { return state().decoder->notes(); }
std::int64_t Reader::position() const { return state().position; }

void Reader::seek(std::int64_t page) {
  if (page < 0 || page > pages()) {
    fail(Category::argument, state().prefix, "there is no page ", page, " among ", pages());
  }
  if (page != position()) state().selected.reset();
  state().position = page;
}

PageInfo Reader::peek() {
  return state().naming_the_file([&] { return state().select().info; });
}

void Reader::set_draft_size(Size least) {
  state().options.draft_size = least;
  state().selected.reset();
}

Page Reader::read() {
  if (!state().gpu_for(io::device_for(state().options)))
    return state().naming_the_file([&] { return state().decode(); });
  auto outcome = std::move(read_batch({this, 1}).front());
  if (const Error* error = std::get_if<Error>(&outcome)) throw *error;
  return std::get<Page>(std::move(outcome));
}

Metadata Reader::read(const View& into) {
  if (const Format format = peek().format; into.format() != format || into.frames() != 1) {
    fail(Category::argument, state().prefix, "the page needs one frame of ", to_string(format),
         ", not ", into.frames(), " of ", to_string(into.format()));
  }
  const std::optional<Device> gpu = state().gpu_for(into.device());
  if (!gpu) return state().naming_the_file([&] { return state().decode(into); });
  if (*gpu != into.device()) {
    Page page = read();
    copy(page.image, into);
    return std::move(page.metadata);
  }
  return within_memory([&] {
    cuda::DriverGpu& device = cuda::DriverGpu::get(gpu->index());
    device.check_reachable(into.data(), "the destination", nullptr);
    io::PageRead read{this, into};
    io::read_onto_gpu({&read, 1}, {device, nullptr, on_threads(1), state().options.max_memory});
    if (read.error) throw *read.error;
    return std::move(read.metadata);
  });
}

Metadata Reader::read(Image& into) {
  Profile profile = peek().format.profile;
  Metadata metadata = read(into.view());
  into.set_meaning(last_meaning());
  into.set_profile(std::move(profile));
  return metadata;
}

const Meaning& Reader::last_meaning() const { return state().last_meaning; }

Image Reader::read_all() {
  return within_memory([&] { return read_pages(*this, state().options, state().prefix); });
}

Image read(const std::filesystem::path& path, const ReadOptions& options) {
  return Reader(path, options).read_all();
}

Image decode(std::span<const std::byte> bytes, const ReadOptions& options) {
  return Reader(bytes, options).read_all();
}

}  // namespace pixfuse
