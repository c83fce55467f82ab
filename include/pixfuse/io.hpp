// Image files: JPEG, PNG, TIFF, WebP, BMP, PNM and NPY. docs/formats.md says what each one holds.
#pragma once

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

/// What a file says about one page.
struct Metadata {
  std::vector<std::byte> profile = {};  ///< ICC. It is applied only to write a PPM.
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

  Kind kind = Kind::pages;
  std::int64_t planes = 1;
  std::int64_t channels = 1;  ///< Those that have pages of their own: an RGB page counts as one.
  std::int64_t times = 1;
  std::string order = "czt";  ///< Channel, plane and time, from the one that changes fastest.
  double spacing = 0;         ///< From plane to plane, in micrometres; 0 if unknown.
  double interval = 0;        ///< From time point to time point, in seconds; 0 if unknown.
  int loops = 0;              ///< How often an animation plays; 0 means for ever.

  [[nodiscard]] std::int64_t pages() const { return planes * channels * times; }
  [[nodiscard]] Place place_of(std::int64_t page) const;
  [[nodiscard]] std::int64_t page_at(const Place& place) const;

  bool operator==(const Stack&) const = default;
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

/// How a JPEG is decoded. Other formats are always exact.
enum class Decoding {
  exact,  ///< By libjpeg-turbo, with the pixels that Pillow and OpenCV give.
  draft,  ///< The same, shrunk by 2, 4 or 8 while it is decoded, as far as `draft_size` allows.
  gpu,    ///< By nvJPEG, whose pixels differ slightly. What it cannot take is decoded as `exact`.
};

struct Size {
  std::int64_t width = 0;
  std::int64_t height = 0;

  bool operator==(const Size&) const = default;
};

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
  [[nodiscard]] const Stack& stack() const;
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

 private:
  struct State;
  friend std::vector<std::variant<Page, Error>> read_batch(std::span<Reader> readers, int threads);

  [[nodiscard]] State& state() const;

  std::unique_ptr<State> state_;
};

/// The next page of each reader, or what kept it from being read. JPEGs opened with `Decoding::gpu`
/// are decoded together, straight into device memory: 32 or more keep the GPU's decoders busy. The
/// rest are decoded on up to `threads` threads, where 0 means all. The images are complete on
/// return. Several threads may call this at once. Throws only if a GPU is missing or has failed.
std::vector<std::variant<Page, Error>> read_batch(std::span<Reader> readers, int threads = 0);

/// Reads every page of a file, as the frames of one image. They must be of one format.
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
