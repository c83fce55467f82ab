// Tells formats apart by their first bytes.
#include "io/probe.hpp"

#include <algorithm>
#include <array>
#include <system_error>

#include "core/out_of_memory.hpp"
#include "core/path.hpp"

namespace pixfuse {
namespace io {
namespace {

using namespace std::string_view_literals;
using Kind = FileType::Kind;

constexpr std::string_view kReadable = "JPEG, PNG, TIFF, WebP, BMP, PNM or NPY";

bool has_at(std::string_view start, std::size_t offset, std::string_view bytes) {
  return offset < start.size() && start.substr(offset).starts_with(bytes);
}

// Text can start with a signature of two letters, so these look further.

bool is_bmp(std::string_view start) {
  constexpr std::string_view kHeaderSizes = "\x0C\x10\x28\x34\x38\x40\x6C\x7C";
  return has_at(start, 15, "\0\0\0"sv) && kHeaderSizes.find(start[14]) != kHeaderSizes.npos;
}

bool is_pnm(std::string_view start) {
  if (start.size() < 3 || start[1] < '1' || start[1] > '6') return false;
  const std::size_t next = start.find_first_not_of(" \t\r\n\v\f", 2);
  if (next == start.npos || start[next] == '#') return true;
  return next > 2 && ((start[next] >= '0' && start[next] <= '9') || start[next] == '-');
}

bool is_transport_stream(std::string_view start, std::size_t first, std::size_t packet) {
  for (std::size_t i = 0; i < 5; ++i) {
    if (!has_at(start, first + i * packet, "G")) return false;
  }
  return true;
}

struct Signature {
  Kind kind;
  std::string_view name;
  std::string_view bytes;
  std::size_t offset = 0;
  OpenDecoder* open = nullptr;
  bool (*confirm)(std::string_view start) = nullptr;
};

/// The first that matches counts.
constexpr auto kSignatures = std::to_array<Signature>({
    {Kind::image, "JPEG", "\xFF\xD8\xFF", 0, jpeg_decoder},
    // The signature goes on with line ends that a transfer as text would change, which is named.
    {Kind::image, "PNG", "\x89PNG", 0, png_decoder},
    {Kind::foreign, "camera raw", "II*\0\x10\0\0\0CR"sv},
    {Kind::image, "TIFF", "II*\0"sv, 0, tiff_decoder},
    {Kind::image, "TIFF", "MM\0*"sv, 0, tiff_decoder},
    {Kind::image, "TIFF", "II+\0"sv, 0, tiff_decoder},
    {Kind::image, "TIFF", "MM\0+"sv, 0, tiff_decoder},
    {Kind::image, "WebP", "WEBP", 8, webp_decoder},
    {Kind::image, "BMP", "BM", 0, bmp_decoder, is_bmp},
    {Kind::image, "PNM", "P", 0, pnm_decoder, is_pnm},
    {Kind::image, "NPY", "\x93NUMPY", 0, npy_decoder},

    {Kind::foreign, "HEIC", "ftyphei", 4},
    {Kind::foreign, "HEIC", "ftyphev", 4},
    {Kind::foreign, "AVIF", "ftypavi", 4},
    {Kind::foreign, "HEIC", "ftypmif1", 4},
    {Kind::foreign, "HEIC", "ftypmsf1", 4},
    {Kind::foreign, "camera raw", "ftypcrx ", 4},
    {Kind::foreign, "camera raw", "FUJIFILMCCD-RAW"},
    {Kind::foreign, "camera raw", "IIRO"},
    {Kind::foreign, "camera raw", "IIRS"},
    {Kind::foreign, "camera raw", "MMOR"},
    {Kind::foreign, "camera raw", "IIU\0"sv},
    {Kind::foreign, "camera raw", "HEAPCCDR", 6},
    {Kind::foreign, "camera raw", "\0MRM"sv},
    {Kind::foreign, "camera raw", "FOVb"},
    {Kind::foreign, "GIF", "GIF8"},
    {Kind::foreign, "PDF", "%PDF-"},
    {Kind::foreign, "JPEG XL", "\xFF\x0A"},
    {Kind::foreign, "JPEG XL", "\0\0\0\x0CJXL "sv},
    {Kind::foreign, "JPEG 2000", "\0\0\0\x0CjP  "sv},
    {Kind::foreign, "JPEG 2000", "\xFF\x4F\xFF\x51"},
    {Kind::foreign, "OpenEXR", "v/1\1"},
    {Kind::foreign, "Radiance HDR", "#?RADIANCE"},
    {Kind::foreign, "Photoshop", "8BPS"},
    {Kind::foreign, "PAM", "P7\n"},
    {Kind::foreign, "PFM", "PF\n"},
    {Kind::foreign, "PFM", "Pf\n"},
    {Kind::foreign, "QOI", "qoif"},
    {Kind::foreign, "SVG", "<svg"},
    {Kind::foreign, "DICOM", "DICM", 128},
    {Kind::foreign, "FITS", "SIMPLE  ="},
    {Kind::foreign, "Zeiss CZI", "ZISRAWFILE"},
    {Kind::foreign, "Nikon ND2", "\xDA\xCE\xBE\x0A"},

    {Kind::unknown, "M4A sound", "ftypM4A ", 4},
    {Kind::unknown, "ZIP (or .npz)", "PK\3\4"},

    {Kind::video, "MOV", "ftypqt  ", 4},
    {Kind::video, "MP4", "ftyp", 4},
    {Kind::video, "MOV", "moov", 4},
    {Kind::video, "MOV", "mdat", 4},
    {Kind::video, "MOV", "\0\0\0\x08wide"sv},
    {Kind::video, "AVI", "AVI LIST", 8},
    {Kind::video, "Matroska", "\x1A\x45\xDF\xA3"},
    {Kind::video, "Y4M", "YUV4MPEG2"},
    {Kind::video, "FLV", "FLV\1"},
    {Kind::video, "ASF", "\x30\x26\xB2\x75\x8E\x66\xCF\x11"},
    {Kind::video, "MXF", "\x06\x0E\x2B\x34\x02\x05\x01\x01"},
    {Kind::video, "NUT", "nut/multimedia"},
    {Kind::video, "IVF", "DKIF"},
    {Kind::video, "Ogg", "\x80theora", 28},
    {Kind::video, "MPEG-PS", "\0\0\1\xBA"sv},
    {Kind::video, "MPEG-TS", "G", 0, nullptr,
     [](std::string_view start) { return is_transport_stream(start, 0, 188); }},
    {Kind::video, "MPEG-TS", "G", 4, nullptr,
     [](std::string_view start) { return is_transport_stream(start, 4, 192); }},
});

Signature signature_of(std::string_view start) {
  const auto* found = std::ranges::find_if(kSignatures, [&](const Signature& each) {
    return has_at(start, each.offset, each.bytes) &&
           (each.confirm == nullptr || each.confirm(start));
  });
  return found != kSignatures.end() ? *found : Signature{Kind::unknown, {}, {}};
}

}  // namespace

void fail_foreign(std::string_view name) {
  fail(Category::unsupported, name, " files are not supported; convert it to ", kReadable);
}

Readable readable_format(std::string_view start) {
  if (start.empty()) fail(Category::file, "the file is empty");
  const Signature found = signature_of(start);
  if (found.kind == Kind::image) return {found.name, found.open};
  if (found.kind == Kind::video) {
    fail(Category::unsupported, "this is a video (", found.name, "), not an image");
  }
  if (!found.name.empty()) fail_foreign(found.name);
  if (has_at(start, 8, "\0\0\0\rIHDR"sv)) {
    fail(Category::file, "cannot decode the PNG: its signature is damaged");
  }
  fail(Category::file, "this is not a ", kReadable, " file");
}

}  // namespace io

FileType probe(std::span<const std::byte> start) noexcept {
  const io::Signature found = io::signature_of(io::as_text(start));
  if (found.kind == FileType::Kind::unknown) return {};
  return {found.kind, found.name};
}

FileType probe(const std::filesystem::path& path) {
  checked_path(path.native());
  std::error_code error;
  if (std::filesystem::is_other(path, error)) return {};
  return prefixing_errors(within_memory([&] { return path.native() + ": "; }), [&] {
    const std::string start = io::Source(path).peek(kProbeBytes);
    return probe(std::as_bytes(std::span(start)));
  });
}

}  // namespace pixfuse
