// Image files: JPEG, PNG, TIFF, WebP, BMP, PNM and NPY. docs/formats.md says what each one holds.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "pixfuse/device.hpp"
#include "pixfuse/error.hpp"
#include "pixfuse/format.hpp"
#include "pixfuse/image.hpp"
#include "pixfuse/options.hpp"
#include "pixfuse/view.hpp"

namespace pixfuse {

class Pipeline;

// What a file says besides its pixels.

/// In pixels per inch.
struct Resolution {
  double x = 0;
  double y = 0;

  bool operator==(const Resolution&) const = default;
};

/// A number with the name of its unit, as the file gives them.
struct Quantity {
  double value = 0;
  std::string unit = {};

  bool operator==(const Quantity&) const = default;
};

/// ImageJ's function from stored values to measured ones. It is never applied.
struct Calibration {
  int function = 0;  ///< ImageJ's number for it. 0 is the straight line `c0 + c1 * value`.
  std::vector<double> coefficients = {};
  std::string unit = {};

  bool operator==(const Calibration&) const = default;
};

/// What ImageJ and OME say about one page. Only TIFF holds it.
struct Microscopy {
  std::string label = {};               ///< The first line of ImageJ's label of the slice.
  std::optional<double> time = {};      ///< Since the series began, in seconds.
  std::optional<double> exposure = {};  ///< In seconds.
  std::array<std::optional<Quantity>, 3> stage = {};  ///< Its position along x, y and z.
  /// The steps along x, y and z, in a unit that is no length, such as `1/nm`. Lengths are in
  /// `Metadata::resolution` and `Stack::spacing`.
  std::array<std::optional<Quantity>, 3> scale = {};
  std::optional<Calibration> calibration = {};
  /// The values that are shown as the first and the last colour of the table.
  std::optional<std::array<double, 2>> display_range = {};
  /// ImageJ's lookup table for display: 256 levels each of red, green and blue, or empty.
  std::vector<std::uint8_t> display_table = {};
  /// Where ImageJ's x and y are 0, in pixels from the top left corner.
  std::optional<std::array<double, 2>> origin = {};

  bool operator==(const Microscopy&) const = default;
};

/// What a file says about one page.
struct Metadata {
  std::vector<std::byte> profile = {};  ///< ICC. If there is none, a writer takes the image's.
  std::optional<Resolution> resolution = {};
  std::vector<std::byte> exif = {};  ///< From its byte-order mark on. See `ReadOptions::keep_exif`.
  double duration = 0;               ///< Of an animation's frame, in seconds; else 0.

  // These are filled only with `ReadOptions::keep_all`.
  std::string xmp = {};
  std::vector<std::byte> iptc = {};  ///< The datasets of IPTC's IIM.
  std::vector<std::string> comments = {};
  /// What only the file's own format can hold, such as other markers, chunks and tags, and how the
  /// page was stored. Pass it on unchanged: its layout may differ between releases.
  std::vector<std::byte> native = {};

  Microscopy microscopy = {};  ///< Filled whatever the options are.

  bool operator==(const Metadata&) const = default;
};

/// What still holds once `pipeline` has run on an image of the format `input`: `gray` drops an RGB
/// profile, `resize` rescales the resolution, and a quarter turn swaps its axes.
Metadata metadata_after(const Pipeline& pipeline, const Format& input, Metadata metadata,
                        const Options& options = {});

/// What the pages of a file are to each other. Plain pages count as planes, and the frames of an
/// animation as time points.
struct Stack {
  enum class Kind { pages, animation, imagej, ome };

  struct Place {
    std::int64_t plane = 0;
    std::int64_t channel = 0;
    std::int64_t time = 0;

    bool operator==(const Place&) const = default;
  };

  struct Channel {
    std::string name = {};
    std::optional<std::array<std::uint8_t, 3>> colour = {};  ///< For display: red, green, blue.
    double excitation = 0;  ///< The wavelength in nanometres; 0 if unknown.
    double emission = 0;

    bool operator==(const Channel&) const = default;
  };

  /// An axis of the array that tifffile saved.
  struct Axis {
    /// tifffile's, in which `Q` has no name. `+` runs over pages that were each saved as an array.
    char letter = 'Q';
    std::int64_t length = 1;

    bool operator==(const Axis&) const = default;
  };

  Kind kind = Kind::pages;
  std::int64_t planes = 1;
  std::int64_t channels = 1;  ///< Those that have pages of their own: an RGB page counts as one.
  std::int64_t times = 1;
  std::string order = "czt";  ///< Channel, plane and time, from the one that changes fastest.
  double spacing = 0;         ///< From plane to plane, in micrometres; 0 if unknown.
  double interval = 0;        ///< From time point to time point, in seconds; 0 if unknown.
  int loops = 0;              ///< How often an animation plays; 0 means for ever.
  std::string name = {};      ///< Of the series.
  /// One for each of `channels`, or empty. A writer passes over a list of another length.
  std::vector<Channel> channel_list = {};
  /// The axes before a page's own, from the one that changes slowest, if tifffile or OME has them.
  /// A writer passes over axes that do not agree with the planes, channels and time points.
  std::vector<Axis> axes = {};
  /// The units in which a TIFF states the size of a pixel, `spacing` and times, as it spells them:
  /// `nm`, `Å`, `ms`. Empty means micrometres or seconds. The numbers here never depend on them.
  std::string pixel_unit = {};
  std::string spacing_unit = {};
  std::string time_unit = {};
  std::string display_mode = {};  ///< ImageJ's `composite` or `color`; empty for `grayscale`.
  /// tifffile's letters for a page's own axes, unless they are `YX` or `YXS`. With `SYX`, a TIFF
  /// stores each channel of a page apart.
  std::string page_axes = {};

  [[nodiscard]] std::int64_t pages() const { return planes * channels * times; }
  [[nodiscard]] Place place_of(std::int64_t page) const;
  [[nodiscard]] std::int64_t page_at(const Place& place) const;

  bool operator==(const Stack&) const = default;
};

struct Size {
  std::int64_t width = 0;
  std::int64_t height = 0;

  bool operator==(const Size&) const = default;
};

/// One of the stacks in a file, such as a position of the stage or a well.
struct Series {
  Stack stack;
  std::int64_t first_page = 0;  ///< Among the pages of a reader that has not picked a series.
  std::vector<Size> smaller_levels = {};  ///< Of its pyramid, from level 1 on, as they are stored.

  bool operator==(const Series&) const = default;
};

// Telling files apart.

struct FileType {
  enum class Kind {
    image,    ///< `Reader` takes it.
    foreign,  ///< A picture or document in a format that is not read, such as HEIC or PDF.
    video,
    unknown,
  };

  Kind kind = Kind::unknown;
  std::string_view name = {};  ///< Such as `JPEG`, `HEIC` or `Matroska`. It is never freed.
};

/// How much of a file's start `probe` looks at.
inline constexpr std::size_t kProbeBytes = 1024;

/// Tells what a file is from its first bytes.
FileType probe(std::span<const std::byte> start) noexcept;
/// Throws if the file cannot be read. A pipe or device is left untouched, and is `unknown`.
FileType probe(const std::filesystem::path& path);

// Reading.

/// The axes of an array: frames (N), channels, height and width.
enum class ArrayLayout {
  automatic,  ///< (H, W), (H, W, C) or (N, H, W, C), by the number of axes.
  nhw,
  chw,
  nchw,
};

/// How a JPEG is decoded. All but `draft` give the pixels of libjpeg-turbo, and so of Pillow.
enum class Decoding {
  exact,  ///< On the GPU that the image is bound for, if any, and else on the CPU.
  draft,  ///< The same, shrunk by 2, 4 or 8 while it is decoded, as far as `draft_size` allows.
  gpu,    ///< On a GPU, wherever the image is bound. The CPU still takes all but baseline files.
  cpu,
};

/// How an image with a palette is read. Any other is read as it is.
enum class Palette {
  colours,
  indices,  ///< One channel of the numbers that the file stores, as labels are.
};

/// A channel's number, from 0, or its name.
using ChannelKey = std::variant<std::int64_t, std::string>;

/// The names of the samples of an RGB pixel, as a `ChannelKey`. There is also `alpha`.
inline constexpr std::array<std::string_view, 3> kColourNames{"red", "green", "blue"};

struct ReadOptions {
  std::int64_t max_pixels = kDefaultMaxPixels;  ///< In a frame; checked before allocating.
  ArrayLayout layout = ArrayLayout::automatic;  ///< Of an NPY file; other formats state their own.
  bool orient = true;      ///< Whether to turn an image upright, as its EXIF, XMP or TIFF tag says.
  bool keep_exif = false;  ///< Whether `Metadata::exif` is filled. EXIF can hold a location.
  /// The most bytes that one call may need; checked before allocating.
  std::int64_t max_memory = std::numeric_limits<std::int64_t>::max();
  Decoding decoding = Decoding::exact;
  /// For `draft`: the least that each side of the upright image keeps. With 0x0, nothing shrinks.
  Size draft_size = {};
  /// Where images are put. By default that is host memory, or `cuda(0)` for `Decoding::gpu`.
  Device device = {};
  /// Whether `Metadata` holds all that can be written again: EXIF, XMP, IPTC, comments and more.
  bool keep_all = false;
  bool strip_gps = false;  ///< Whether a location is left out of the metadata.
  /// The formats that are accepted, by name or extension in any letter case, such as `JPEG` or
  /// `png`. A file of another format is refused before its decoder sees it. Empty accepts all.
  std::vector<std::string> formats = {};
  /// The one series to read, from 0. By default the pages of all follow each other.
  std::optional<std::int64_t> series = {};
  std::int64_t level = 0;  ///< Of a pyramid, where 0 is the largest.
  /// Only the pages of this channel. Where channels have no pages, only this sample of each pixel.
  std::optional<ChannelKey> channel = {};
  std::optional<std::int64_t> plane = {};  ///< Only the pages of this plane, from 0.
  std::optional<std::int64_t> time = {};   ///< Only the pages of this time point, from 0.
  Palette palette = Palette::colours;
  /// `f32` lets 32-bit integers and 64-bit floats be rounded to that type. Without it, a file is
  /// refused if a whole number in it would change, or a sample would overflow.
  std::optional<Type> type = {};
  /// The value for the samples that a TIFF marks as missing. Without it they stay marked.
  std::optional<double> nodata = {};
};

/// Where a page lies in its file, whatever was picked.
struct PagePlace {
  std::int64_t series = 0;
  Stack::Place in_stack = {};

  bool operator==(const PagePlace&) const = default;
};

/// A page as it will be read: upright, and shrunk if it is a draft.
struct PageInfo {
  Format format;
  Size full_size;           ///< Without a draft's shrinking.
  std::int64_t memory = 0;  ///< About the most bytes that reading takes, the image included.
  Metadata metadata;
};

struct Page {
  Image image;
  Metadata metadata;
};

/// Reads a file, known by its content, one page at a time. Opening it decodes no pixels. Errors
/// name the file, if it has a name. One thread may use a reader at a time.
class Reader {
 public:
  explicit Reader(const std::filesystem::path& path, const ReadOptions& options = {});
  /// The bytes must outlive the reader.
  explicit Reader(std::span<const std::byte> bytes, const ReadOptions& options = {});

  Reader(Reader&& other) noexcept;
  Reader& operator=(Reader&& other) noexcept;
  ~Reader();

  /// As `FileType::name`.
  [[nodiscard]] std::string_view format_name() const;
  /// Of the pages that are read. Those of several series are plain pages here: see `series`.
  [[nodiscard]] const Stack& stack() const;
  /// All that the file has, whichever is read. There is at least one.
  [[nodiscard]] const std::vector<Series>& series() const;
  /// Those that are read, with the axes that the picks leave. `first_page` counts this reader's.
  [[nodiscard]] const std::vector<Series>& picked_series() const;
  /// Of one of this reader's pages.
  [[nodiscard]] PagePlace place_of(std::int64_t page) const;
  /// What a user should know about how the file was taken, such as a description that was untrue.
  [[nodiscard]] std::vector<std::string> notes() const;
  [[nodiscard]] std::int64_t pages() const { return stack().pages(); }

  /// The page that is read next, from 0. It is `pages()` at the end.
  [[nodiscard]] std::int64_t position() const;
  [[nodiscard]] bool at_end() const { return position() == pages(); }
  void seek(std::int64_t page);

  /// Describes the next page without decoding it. Throws if it is over a limit.
  [[nodiscard]] PageInfo peek();
  /// Changes `ReadOptions::draft_size`, for a caller who must see the page's size first.
  void set_draft_size(Size least);

  /// Decodes the next page, and moves on.
  Page read();
  /// The same into the caller's memory, which has the format that `peek` gives. Using one buffer
  /// for many pages spares the system from clearing new memory for each.
  Metadata read(const View& into);
  /// The same, and the image gets the page's meaning and profile.
  Metadata read(Image& into);
  /// Of the page that was read last. It can say more than `peek` did, since only the samples tell
  /// whether any is missing, and whether floats have a white level.
  [[nodiscard]] const Meaning& last_meaning() const;
  /// Every page, as the frames of one image. They must be of one format, and of one series.
  Image read_all();

  /// For the library's own use.
  struct State;
  explicit Reader(std::unique_ptr<State> state);
  [[nodiscard]] State& state() const;

 private:
  std::unique_ptr<State> state_;
};

/// The next page of each reader, or what kept it from being read. JPEGs that are bound for a GPU
/// are decoded there together. The rest are decoded on up to `threads` threads, where 0 means all.
/// The images are complete on return. Several threads may call this at once. Throws only if a GPU
/// is missing or has failed.
std::vector<std::variant<Page, Error>> read_batch(std::span<Reader> readers, int threads = 0);

/// As `Reader::read_all`.
Image read(const std::filesystem::path& path, const ReadOptions& options = {});

/// As `read`, from the bytes of a file.
Image decode(std::span<const std::byte> bytes, const ReadOptions& options = {});

// Writing.

/// How much colour a JPEG keeps. By default that is `yuv420`.
enum class Subsampling { automatic, yuv444, yuv422, yuv420 };

/// Of a TIFF. By default that is `g4` with `bits=1`, and else `deflate`. PNG has `none` too.
enum class Compression { automatic, none, deflate, lzw, packbits, zstd, g3, g4 };

struct WriteOptions {
  /// Of an NPY file. By default it has the fewest axes that hold the image, which for a planar one
  /// are (C, H, W) or (N, C, H, W).
  ArrayLayout layout = ArrayLayout::automatic;
  std::optional<int> quality = {};  ///< 1 to 100. By default 95 for JPEG, and 90 for WebP.
  Subsampling subsampling = Subsampling::automatic;
  bool lossless = false;  ///< Makes WebP lossless. JPEG refuses it, and the others always are.
  Compression compression = Compression::automatic;
  std::optional<int> effort = {};  ///< 1 (fastest) to 9 (smallest), for PNG, TIFF and WebP.
  /// 1 for a mask of 0 and 255, or 8 or 16 to scale to that depth. By default the image's own.
  std::optional<int> bits = {};
  /// Whether the data reaches the disk before a new file takes its name. A file that replaces
  /// another is always synced.
  bool sync = false;
  /// Whether a TIFF gets OME-XML, whatever its pages are. A name such as `x.ome.tif` sets this.
  bool ome = false;

  /// From text such as `quality=85,subsampling=444` or `bits=1,compression=g4`. A bare `lossless`
  /// means `lossless=true`.
  static WriteOptions parse(std::string_view text);

  bool operator==(const WriteOptions&) const = default;
};

/// The extensions that can be written, in lower case and with no dot.
std::vector<std::string> writable_extensions();

/// Whether a file with this extension can hold several pages of this kind. TIFF and NPY hold any;
/// WebP and PNG hold only an animation.
bool holds_pages(std::string_view extension, Stack::Kind kind = Stack::Kind::pages);

/// Throws an `argument` error unless the extension names a format that has a use for each of these
/// options. A `Writer` is more lenient, so that one set can serve a folder of mixed formats: it
/// passes over a quality, subsampling, compression or effort that does not apply, with a note.
void check_writable(std::string_view extension, const WriteOptions& options);

/// Throws what a `Writer` would for such pages, with the remedy.
void check_writable(std::string_view extension, const WriteOptions& options, const Format& format,
                    const Stack& stack = {});

/// Writes a file one page at a time. Nothing appears until `finish`, so a writer that fails or is
/// dropped leaves nothing behind. A full disk is an error of category `limit`.
///
/// `stack` says what the pages are, and is usually a reader's. It may be left out, even for many
/// pages. If another number of pages is added than it states, they are written as plain pages.
class Writer {
 public:
  /// The extension names the format.
  explicit Writer(const std::filesystem::path& path, const WriteOptions& options = {},
                  const Stack& stack = {});
  /// `finish` puts the file in `bytes`, which must outlive the writer.
  Writer(std::vector<std::byte>& bytes, std::string_view extension,
         const WriteOptions& options = {}, const Stack& stack = {});
  /// `finish` sends the file to `stream`, which must outlive the writer, and need not seek.
  Writer(std::ostream& stream, std::string_view extension, const WriteOptions& options = {},
         const Stack& stack = {});

  Writer(Writer&& other) noexcept;
  Writer& operator=(Writer&& other) noexcept;
  ~Writer();

  /// Adds each frame of `image` as a page. It may be BGR, and lie on any device.
  void add(const ConstView& image, const Metadata& metadata = {});
  /// The pages that follow are a further series, which only TIFF holds. Before the first page of a
  /// series, it replaces what was said of that one.
  void start_series(const Stack& stack);
  void finish();

  /// What was changed or left out to suit the format, such as alpha. Each note comes once.
  [[nodiscard]] const std::vector<std::string>& notes() const;

 private:
  struct State;

  [[nodiscard]] State& state() const;

  std::unique_ptr<State> state_;
};

/// Writes the frames of `image` as a `Writer` does, and returns its notes.
std::vector<std::string> write(const std::filesystem::path& path, const ConstView& image,
                               const WriteOptions& options = {}, const Metadata& metadata = {});

/// The bytes that `write` would put in a file with this extension, such as `png`.
std::vector<std::byte> encode(const ConstView& image, std::string_view extension,
                              const WriteOptions& options = {}, const Metadata& metadata = {});

/// Puts any bytes, such as those of `encode`, in a file that appears whole or not at all.
void write_bytes(const std::filesystem::path& path, std::span<const std::byte> bytes);

}  // namespace pixfuse
