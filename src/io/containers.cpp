#include "io/containers.hpp"

#include <strings.h>

#include <algorithm>
#include <array>

namespace pixfuse {
namespace io {
namespace {

using namespace trait;

constexpr unsigned kAllMetadata = kExif | kXmp | kIptc | kComments;
constexpr unsigned kNetpbm = kComments | kLossless;
constexpr unsigned kJpeg = kColour | kProfile | kAllMetadata | kQuality | kSubsampling;
constexpr unsigned kPicture = kColour | kAlpha | kProfile | kLossless;
constexpr unsigned kTiff = kPicture | kAnyChannels | kBilevel | kDeep | kFloat | kPages |
                           kMixedPages | kAllMetadata | kEffort;

constexpr auto kContainers = std::to_array<Container>({
    {"jpg", "JPEG", jpeg_encoder, kJpeg, 65'500},
    {"jpeg", "JPEG", jpeg_encoder, kJpeg, 65'500},
    {"png", "PNG", png_encoder, kPicture | kBilevel | kDeep | kAnimation | kAllMetadata | kEffort},
    {"tif", "TIFF", tiff_encoder, kTiff},
    {"tiff", "TIFF", tiff_encoder, kTiff},
    {"webp", "WebP", webp_encoder, kPicture | kAnimation | kExif | kXmp | kQuality | kEffort,
     16'383},
    {"bmp", "BMP", bmp_encoder, kPicture | kBilevel},
    {"pnm", "PNM", pnm_encoder, kColour | kBilevel | kDeep | kNetpbm},
    {"pbm", "PBM", pnm_encoder, kBilevel | kNetpbm},
    {"pgm", "PGM", pnm_encoder, kDeep | kNetpbm},
    {"ppm", "PPM", pnm_encoder, kColour | kDeep | kNetpbm},
    {"npy", "NPY", npy_encoder,
     kColour | kAlpha | kAnyChannels | kDeep | kFloat | kArray | kPages | kLossless},
});

void check_range(std::string_view name, std::optional<int> value, int most) {
  if (value && (*value < 1 || *value > most)) {
    fail(Category::argument, name, " runs from 1 to ", most, ", and cannot be ", *value);
  }
}

void settle_bits(const Container& container, WriteOptions& options) {
  const bool is_fax =
      options.compression == Compression::g3 || options.compression == Compression::g4;
  if (container.extension == "pbm" && options.bits.value_or(1) != 1) {
    fail(Category::argument, "PBM holds only bits=1; use .pgm");
  }
  if (is_fax && options.bits.value_or(1) != 1) {
    fail(Category::argument, "compression g3 and g4 need bits=1");
  }
  if (is_fax || container.extension == "pbm") options.bits = 1;
  const int bits = options.bits.value_or(8);
  if (bits != 1 && bits != 8 && bits != 16) {
    fail(Category::argument, "bits is 1, 8 or 16, not ", bits);
  }
  if ((bits == 1 && !container.has(kBilevel)) || (bits == 16 && !container.has(kDeep))) {
    fail(Category::argument, container.name, " cannot hold bits=", bits, "; use .png or .tif");
  }
}

bool takes(const Container& container, Compression compression) {
  const bool is_zlib = compression == Compression::none || compression == Compression::deflate;
  return compression == Compression::automatic || container.name == "TIFF" ||
         (container.name == "PNG" && is_zlib);
}

Type stored_type(const Container& container, const WriteOptions& options, Type type) {
  if (type == Type::i32) fail(Category::unsupported, "i32 is not written; convert it to f32 first");
  if (type == Type::u8 || type == Type::u16) {
    if (options.bits) return *options.bits == 16 ? Type::u16 : Type::u8;
    return container.has(kDeep) ? type : Type::u8;
  }
  if (options.bits) {
    fail(Category::unsupported, "bits=", *options.bits, " does not scale ", to_string(type),
         " samples; add the step ",
         *options.bits == 1 ? "'threshold'" : "'convert u8' or 'convert u16'");
  }
  if (type == Type::bf16 && container.has(kArray)) {
    fail(Category::unsupported, "NPY has no bf16; use 'convert f16' or 'convert f32'");
  }
  if (!container.has(type == Type::f32 ? kFloat : kArray)) {
    fail(Category::unsupported, container.name, " holds no ", to_string(type),
         " samples; add the step 'convert u8' (after 'levels LOW,HIGH', unless 0 is black and 1 is "
         "white), or use ",
         type == Type::f32 ? ".tif or .npy" : ".npy");
  }
  return type;
}

}  // namespace

const Container& container_for(std::string_view extension) {
  if (extension.starts_with('.')) extension.remove_prefix(1);
  std::string known;
  for (const Container& each : kContainers) {
    if (extension.size() == each.extension.size() &&
        strncasecmp(extension.data(), each.extension.data(), extension.size()) == 0) {
      return each;
    }
    known += concat(known.empty() ? "" : ", ", each.extension);
  }
  fail(Category::argument, "no format has the extension '", extension, "'; use one of ", known);
}

std::string_view format_named(std::string_view name) {
  const Container& container = container_for(name);  // each format's name is an extension too
  return container.open == pnm_encoder ? "PNM" : container.name;
}

std::vector<std::string_view> settle_options(const Container& container, WriteOptions& options) {
  check_range("quality", options.quality, 100);
  check_range("effort", options.effort, 9);
  if (options.lossless && !container.has(kLossless)) {
    fail(Category::argument, container.name, " cannot be lossless; use .png, .tif or .webp");
  }
  std::vector<std::string_view> unused;
  const auto drop = [&](std::string_view name, auto& option, bool applies) {
    const std::remove_reference_t<decltype(option)> unset{};
    if (applies || option == unset) return;
    unused.push_back(name);
    option = unset;
  };
  drop("quality", options.quality, container.has(kQuality));
  drop("subsampling", options.subsampling, container.has(kSubsampling));
  drop("effort", options.effort, container.has(kEffort));
  drop("compression", options.compression, takes(container, options.compression));
  if (options.lossless && options.quality) {
    fail(Category::argument, "a lossless file has no quality; leave one of the two out");
  }
  settle_bits(container, options);
  return unused;
}

void check_pages(const Container& container, Stack::Kind kind, std::int64_t pages) {
  if (pages == 1 || container.holds_pages(kind)) return;
  fail(Category::unsupported, container.name, " holds one page, not ", pages, "; use ",
       kind == Stack::Kind::animation ? ".webp, .png, " : "", ".tif or .npy");
}

Format stored_format(const Container& container, const WriteOptions& options,
                     const Format& format) {
  const auto refuse = [&](const auto&... why) {
    fail(Category::unsupported, container.name, why...);
  };
  if (std::max(format.width, format.height) > container.max_side) {
    refuse(" holds at most ", container.max_side, " pixels a side, not ", format.width, 'x',
           format.height, "; use .png or .tif, or add a 'resize'");
  }
  if (format.planar && !container.has(kArray)) {
    refuse(" holds no planar images; drop the step 'planar', or use .npy");
  }
  if (format.meaning.space != ColourSpace::rgb && !container.has(kArray))
    refuse(" holds RGB, but the image is in ", to_string(format.meaning.space), "; use .npy");
  const int colours = colours_of(format);
  if (colours != 1 && colours != 3 && !container.has(kAnyChannels)) {
    throw Error(Category::unsupported,
                concat(container.name, " holds gray or RGB, not ", colours,
                       " channels without alpha; use .tif or .npy"),
                Error::Code::channels_not_held);
  }
  if (colours != 1 && !container.has(kColour)) {
    refuse(" holds no colour; add the step 'gray', or use .ppm");
  }
  if (colours != 1 && options.bits == 1) {
    refuse(" with bits=1 holds no colour; add the steps 'gray | threshold otsu'");
  }
  Format stored = format;
  stored.order = ChannelOrder::rgb;
  stored.type = stored_type(container, options, format.type);
  if (stored.type != format.type || options.bits) stored.meaning = {};
  if (!container.has(kAlpha) || options.bits == 1) {
    stored.channels = colours;
    stored.alpha = false;
  }
  return stored;
}

}  // namespace io

std::vector<std::string> writable_extensions() {
  std::vector<std::string> extensions;
  for (const io::Container& each : io::kContainers) extensions.emplace_back(each.extension);
  return extensions;
}

bool holds_pages(std::string_view extension, Stack::Kind kind) {
  return io::container_for(extension).holds_pages(kind);
}

void check_writable(std::string_view extension, const WriteOptions& options) {
  const io::Container& container = io::container_for(extension);
  WriteOptions settled = options;
  for (const std::string_view name : io::settle_options(container, settled)) {
    fail(Category::argument, container.name, " has no use for ",
         name == "compression" ? "that " : "the option ", name, "; leave it out");
  }
}

void check_writable(std::string_view extension, const WriteOptions& options, const Format& format,
                    const Stack& stack) {
  const io::Container& container = io::container_for(extension);
  WriteOptions settled = options;
  io::settle_options(container, settled);
  io::check_pages(container, stack.kind, stack.pages());
  io::stored_format(container, settled, format);
}

}  // namespace pixfuse
