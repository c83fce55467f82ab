// The file formats, and the parts of them, that no library reads for us.
#include <tiff.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "fuzz/targets.hpp"
#include "io/bmp/headers.hpp"
#include "io/codec.hpp"
#include "io/tiff/description_update.hpp"
#include "io/tiff/directory.hpp"
#include "video/y4m.hpp"

namespace pixfuse::fuzz {
namespace {

using namespace std::string_literals;

/// Small, so that time goes into parsing.
constexpr std::int64_t kMostPixels = 1 << 14;
constexpr std::int64_t kMostPages = 8;

std::string written(std::string_view extension, const Format& format,
                    const WriteOptions& options = {}, std::int64_t frames = 1,
                    const Metadata& metadata = {}) {
  std::vector<std::uint8_t> samples(frames * format.frame_bytes());
  for (std::size_t i = 0; i < samples.size(); i += 3) samples[i] = 255;
  const ConstView image(samples.data(), format, {.frames = frames});
  return std::string(io::as_text(encode(image, extension, options, metadata)));
}

std::string with(std::string bytes, std::size_t at, std::string_view changed) {
  return bytes.replace(at, changed.size(), changed);
}

void read_pages(std::string_view format_name, std::string_view input, ArrayLayout layout = {}) {
  if (probe(bytes_of(input)).name != format_name) fail(Category::file, "it is of another format");
  Reader reader(bytes_of(input), {.max_pixels = kMostPixels, .layout = layout});
  // The last pages, since they lie nearest to the end of the bytes.
  for (reader.seek(std::max<std::int64_t>(reader.pages() - kMostPages, 0)); !reader.at_end();) {
    const Format promised = reader.peek().format;
    require(reader.read().image.format() == promised, "a page is as it was described");
  }
}

std::vector<std::string> npy_seeds() {
  const std::string plain = written("npy", {3, 2, 3, Type::u16}, {}, 2);
  return {written("npy", {3, 2}),
          written("npy", {2, 3, 3, Type::f32}, {.layout = ArrayLayout::chw}),
          written("npy", {2, 2, 2, Type::f16}, {.layout = ArrayLayout::nchw}, 2),
          plain,
          with(plain, plain.find("False"), "True "),
          with(plain, plain.find("<u2"), ">i2")};
}

void parse_npy(std::string_view input) {
  for (const ArrayLayout layout : {ArrayLayout::nhw, ArrayLayout::chw, ArrayLayout::nchw}) {
    try {
      read_pages("NPY", input, layout);
    } catch (const Error& error) {
      if (error.category() != Category::unsupported) throw;
    }
  }
  read_pages("NPY", input);
}

std::vector<std::string> pnm_seeds() {
  return {written("pbm", {11, 3}, {.bits = 1}),
          written("pgm", {3, 2}) + written("ppm", {2, 2, 3, Type::u16}), "P1 3 1 101",
          "P2\n# a comment\n2 1\n1000\n0 999\n", "P3 1 1 15 1 2 3"};
}

std::vector<std::string> bmp_seeds() {
  std::vector<std::byte> profile(128);
  std::memcpy(&profile[16], "RGB ", 4);
  const std::string gray = written("bmp", {5, 3});
  const std::string masked = written("bmp", {2, 2, 4, Type::u8, ChannelOrder::rgb, true});
  const std::string runs = gray.substr(0, gray.size() - 24) + "\2\7\0\3\1\2\3\0\0\0\0\2\1\1\0\1"s;
  return {written("bmp", {11, 3}, {.bits = 1}),
          written("bmp", {3, 2, 3}, {}, 1, {profile, Resolution{300, 300}}),
          gray,
          masked,
          with(masked, io::bmp::kDepth, "\20"),
          with(runs, io::bmp::kMethod, "\1")};
}

/// Bytes that pass for a file or for a pipe.
class InputInMemory final : public video::Input {
 public:
  InputInMemory(std::string_view bytes, bool is_pipe) : bytes_(bytes), is_pipe_(is_pipe) {}

  std::int64_t read(std::span<std::byte> into) override {
    const std::size_t count = bytes_.copy(reinterpret_cast<char*>(into.data()), into.size(), at_);
    at_ += count;
    return static_cast<std::int64_t>(count);
  }
  [[nodiscard]] std::optional<std::int64_t> size() const override {
    return is_pipe_ ? std::nullopt : std::optional(std::ssize(bytes_));
  }
  void seek(std::int64_t position) override { at_ = position; }
  void cancel() override {}

 private:
  std::string_view bytes_;
  bool is_pipe_;
  std::size_t at_ = 0;
};

std::vector<std::string> y4m_seeds() {
  std::vector<std::string> seeds;
  for (const char* sampling : {"yuv420p", "yuv422p10", "yuv411p", "gray16"}) {
    std::vector<std::byte> bytes;
    const io::File file = io::open_in_memory(bytes);
    video::EncodeRequest request{};
    request.file = file.get();
    request.image = {3, 3, 3};
    request.settings = {{"pix_fmt", sampling}};
    const auto encoder = video::y4m_encoder(request);
    const video::Picture picture = video::PicturePool().take(encoder->format());
    for (int plane = 0; plane < picture.format.planes(); ++plane)
      std::memset(picture.planes[plane], 1, picture.format.rows(plane) * picture.pitches[plane]);
    encoder->write(picture);
    encoder->write(picture);
    seeds.emplace_back(io::as_text(bytes));
  }
  return seeds;
}

void parse_y4m(std::string_view input) {
  const bool is_pipe = input.size() % 2 == 0;
  const auto decoder = video::y4m_decoder(std::make_shared<InputInMemory>(input, is_pipe),
                                          {.max_pixels = kMostPixels});
  std::int64_t frames = 0;
  while (const std::optional<video::Picture> picture = decoder->next()) {
    require(std::isfinite(picture->time) && picture->duration > 0, "a frame has a time");
    ++frames;
  }
  require(is_pipe || frames <= decoder->traits().frames, "no more frames come than were announced");
  if (is_pipe) return;
  const auto open = [input] { return std::make_shared<InputInMemory>(input, false); };
  const auto again = video::y4m_decoder(open(), {.max_pixels = kMostPixels}, open);
  video::FrameList& list = *again->list();
  while (list.extend()) continue;
  require(list.is_complete() && list.size() == frames, "a whole file lists the frames that it has");
}

/// The first byte of an input is the file's number of directories, less one.
std::vector<std::string> description_seeds() {
  const std::string imagej =
      "ImageJ=1.54f\nimages=12\nchannels=2\nslices=3\nframes=2\nunit=\\u00B5m\nspacing=0.5\n"
      "finterval=2\ncf=0\nc0=-8\nc1=1\nvunit=HU\nmin=1\nmax=9\nxorigin=2\n";
  const auto ome = [](std::string_view inside, std::string_view after = "") {
    return concat(R"(<OME UUID="a"><Image Name="n"><Pixels DimensionOrder="XYZCT" SizeZ="3" )",
                  R"(SizeC="2" SizeT="2" PhysicalSizeX="1" PhysicalSizeY="2" PhysicalSizeZ="3" )",
                  R"(TimeIncrement="4" TimeIncrementUnit="ms"><Channel Name="a" Color="-1"/>)",
                  "<Channel/>", inside, R"(</Pixels><AnnotationRef ID="m"/></Image>)", after,
                  "</OME>");
  };
  return {
      '\13' + imagej,
      '\0' + imagej + "zunit=nm\ntunit=min\n",
      '\27' + ome(R"(<TiffData/><Plane TheZ="1" DeltaT="2" PositionX="3"/>)"),
      '\1' + ome(R"(<TiffData IFD="1" FirstZ="1" FirstC='1' FirstT="0"/>)"),
      '\5' +
          ome(R"(<TiffData PlaneCount="6"><UUID FileName="x">a</UUID></TiffData>)",
              R"(<Image><Pixels><TiffData><UUID FileName="y">b</UUID></TiffData></Pixels></Image>)"),
      '\13' + ome("", R"(<StructuredAnnotations><XMLAnnotation ID="m"><Value><Modulo>)"
                      R"(<ModuloAlongT Type="phase" Start="0" End="1"/>)"
                      "</Modulo></Value></XMLAnnotation></StructuredAnnotations>"),
      concat('\5', R"({"shape": [2, 3, 4, 4], "axes": "ZCYX", "name": "n"})"),
      concat('\0', R"({"shape": [9, 4, 4], "truncated": true})")};
}

/// A TIFF whose directories share one run of pixels, and of which the first has the description.
std::string tiff_described_as(std::string_view text, int directories) {
  constexpr std::int64_t kFirstDirectory = 256;
  std::string file = io::TiffDirectory::file_header({}, kFirstDirectory);
  file.resize(kFirstDirectory);
  for (int i = 0; i < directories; ++i) {
    io::TiffDirectory tags;
    if (i == 0) tags.set_text(TIFFTAG_IMAGEDESCRIPTION, text);
    for (const int tag : {TIFFTAG_IMAGEWIDTH, TIFFTAG_IMAGELENGTH}) tags.set_long(tag, 4);
    for (const int tag : {TIFFTAG_STRIPOFFSETS, TIFFTAG_STRIPBYTECOUNTS}) tags.set_long(tag, 16);
    for (const int tag : {TIFFTAG_XRESOLUTION, TIFFTAG_YRESOLUTION}) tags.set_fraction(tag, 2.5);
    tags.set_shorts(TIFFTAG_BITSPERSAMPLE, {8});
    tags.set_shorts(TIFFTAG_PHOTOMETRIC, {PHOTOMETRIC_MINISBLACK});
    file += tags.bytes({}, std::ssize(file), i + 1 == directories);
  }
  return file;
}

void parse_description(std::string_view input) {
  if (input.empty()) return;
  const io::PageChange change{{{4, 4}, 1, {}}, {{3, 2}, 3, {.bits = 16}}, 2, 2};
  io::updated_description(input.substr(1), {&change, 1}, {});

  const int directories = 1 + static_cast<unsigned char>(input[0]) % 32;
  const std::string file = tiff_described_as(input.substr(1), directories);
  Reader reader(std::as_bytes(std::span(file)));
  require(reader.pages() >= directories, "no page of the file is left out");
  std::vector<std::byte> copy;
  Writer writer(copy, "tif", {.compression = Compression::none});
  for (const Series& series : reader.series()) {
    for (const double measure : {series.stack.spacing, series.stack.interval})
      require(std::isfinite(measure) && measure >= 0, "a spacing or interval is a length");
    writer.start_series(series.stack);
    for (std::int64_t page = 0; page < series.stack.pages(); ++page) {
      const Page read = reader.read();
      writer.add(read.image, read.metadata);
    }
  }
  writer.finish();
  const auto lengths = [](const Series& series) {
    return std::array{series.stack.planes, series.stack.channels, series.stack.times};
  };
  require(std::ranges::equal(Reader(copy).series(), reader.series(), {}, lengths, lengths),
          "a copy has the same series");
}

}  // namespace

Target npy() { return {"npy", npy_seeds, parse_npy}; }
Target pnm() {
  return {"pnm", pnm_seeds, [](std::string_view input) { read_pages("PNM", input); }};
}
Target bmp() {
  return {"bmp", bmp_seeds, [](std::string_view input) { read_pages("BMP", input); }};
}
Target y4m() { return {"y4m", y4m_seeds, parse_y4m}; }
Target stack_description() { return {"stack", description_seeds, parse_description}; }

}  // namespace pixfuse::fuzz
