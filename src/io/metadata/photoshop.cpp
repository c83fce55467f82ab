// Sizes in bytes. Numbers are big-endian.
//   resource  signature (4), number (2), name (its length first, padded to even), size (4), data
//             (padded to even)
//   dataset   1C, record (1), number (1), size (2), data. A size from 8000 on counts the bytes of
//             the real size, which follows.
#include "io/metadata/photoshop.hpp"

#include <cmath>

#include "core/fail.hpp"
#include "io/big_endian.hpp"
#include "io/metadata/sniff.hpp"
#include "io/text.hpp"

namespace pixfuse::io {
namespace {

namespace resource {

constexpr int kResolution = 0x03ED;
constexpr int kIptc = 0x0404;
constexpr int kOldThumbnail = 0x0409;
constexpr int kThumbnail = 0x040C;
constexpr int kExif = 0x0422;
constexpr int kMoreExif = 0x0423;
constexpr int kXmp = 0x0424;
constexpr int kIptcDigest = 0x0425;
constexpr int kFirstPath = 0x07D0;
constexpr int kClippingPathName = 0x0BB7;

}  // namespace resource

Block::Kind kind_of_resource(int number) {
  if (number == resource::kIptc) return Block::Kind::iptc;
  if (number == resource::kXmp) return Block::Kind::xmp;
  return is_among(number, {resource::kExif, resource::kMoreExif}) ? Block::Kind::exif
                                                                  : Block::Kind::opaque;
}

std::string sized_and_padded(std::string_view data) {
  return concat(big_endian(data.size()), data, std::string(data.size() % 2, '\0'));
}

/// Keeps the resources for which `keeps(number, data)` is true; it may change the data. Returns how
/// many bytes at the end are no resource. Those stay.
template <class Keeps>
std::size_t filter_resources(std::string& resources, Keeps keeps) {
  std::string kept;
  std::string_view rest = resources;
  while (rest.size() >= 12 && starts_with_any(rest, {"8BIM", "PHUT", "AgHg", "DCSR", "MeSa"})) {
    const std::size_t head = 6 + (big_endian_at(rest, 6, 1) + 2) / 2 * 2;
    if (head + 4 > rest.size() || big_endian_at(rest, head) > rest.size() - head - 4) break;
    const std::size_t size = big_endian_at(rest, head);
    std::string data(rest.substr(head + 4, size));
    if (keeps(static_cast<int>(big_endian_at(rest, 4, 2)), data))
      kept += concat(rest.substr(0, head), sized_and_padded(data));
    rest = skip(rest, head + 4 + size + size % 2);
  }
  const std::size_t left = rest.size();
  resources = kept.append(rest);
  return left;
}

/// As `filter_resources`, with the record and the number of a dataset as in 2:90 = 2090.
template <class Keeps>
std::size_t filter_datasets(std::string& iptc, Keeps keeps) {
  std::string kept;
  std::string_view rest = iptc;
  while (rest.size() >= 5 && rest.front() == '\x1C') {
    const std::size_t stated = big_endian_at(rest, 3, 2);
    const std::size_t head = 5 + (stated < 0x8000 ? 0 : stated - 0x8000);
    if (head > std::min<std::size_t>(rest.size(), 13)) break;
    const std::size_t size = stated < 0x8000 ? stated : big_endian_at(rest, 5, head - 5);
    if (size > rest.size() - head) break;
    const auto number =
        static_cast<int>(1000 * big_endian_at(rest, 1, 1) + big_endian_at(rest, 2, 1));
    if (keeps(number, rest.substr(head, size))) kept += rest.substr(0, head + size);
    rest.remove_prefix(head + size);
  }
  const std::size_t left = rest.size();
  iptc = kept.append(rest);
  return left;
}

}  // namespace

std::string take_iptc(std::string& resources) {
  std::string iptc;
  filter_resources(resources, [&](int number, std::string& data) {
    if (number != resource::kIptc || !iptc.empty()) return true;
    iptc = std::move(data);
    return false;
  });
  return iptc;
}

std::string iptc_resource(std::string_view iptc) {
  if (iptc.empty()) return {};
  return concat("8BIM", big_endian(resource::kIptc, 2), big_endian(0, 2), sized_and_padded(iptc));
}

void edit_blocks_in_resources(std::string& resources,
                              const std::function<void(Block::Kind, std::string&)>& edit) {
  filter_resources(resources, [&](int number, std::string& data) {
    if (kind_of_resource(number) == Block::Kind::opaque) return true;
    edit(kind_of_resource(number), data);
    return !data.empty();
  });
}

void drop_resource_pictures(std::string& resources, Native& native) {
  const std::size_t left = filter_resources(resources, [&](int number, std::string_view data) {
    if (is_among(number, {resource::kOldThumbnail, resource::kThumbnail})) return false;
    if (kind_of_resource(number) != Block::Kind::opaque || !find_picture(data)) return true;
    native.lose("a picture among Photoshop's resources");
    return false;
  });
  if (Window(resources).skip_padding(resources.size() - left) < std::ssize(resources))
    native.lose("damaged Photoshop resources");
  resources.resize(resources.size() - left);
}

void drop_resource_paths(std::string& resources, Native& native) {
  filter_resources(resources, [&](int number, std::string_view) {
    const bool is_path = number >= resource::kFirstPath && number <= resource::kClippingPathName;
    if (is_path) native.lose("Photoshop's paths");
    return !is_path;
  });
}

void drop_iptc_digest(std::string& resources) {
  filter_resources(resources,
                   [](int number, std::string_view) { return number != resource::kIptcDigest; });
}

void refresh_resources(std::string& resources, Resolution resolution) {
  const auto fixed_point = [](double per_inch) {
    return big_endian(
        static_cast<std::uint32_t>(std::round(std::min(per_inch, 32'767.0) * 65'536)));
  };
  filter_resources(resources, [&](int number, std::string& data) {
    if (number == resource::kResolution && data.size() >= 16)
      data.replace(0, 4, fixed_point(resolution.x)).replace(8, 4, fixed_point(resolution.y));
    return true;
  });
}

void drop_iptc_pictures(std::string& iptc) {
  const std::size_t left = filter_datasets(iptc, [](int number, std::string_view data) {
    // A rasterised caption, the preview's format, version and data, and the object itself.
    return !is_among(number, {2125, 2200, 2201, 2202, 8010}) && !find_picture(data);
  });
  blank_pictures(std::span(iptc).last(left));
}

bool drop_iptc_location(std::string& iptc) {
  bool found = false;
  filter_datasets(iptc, [&](int number, std::string_view data) {
    // The code and name of what is shown; the city, sublocation and state; the country's code and
    // name.
    const bool is_place =
        is_among(number, {2026, 2027, 2090, 2092, 2095, 2100, 2101}) || mentions_coordinates(data);
    found |= is_place && !data.empty();
    return !is_place;
  });
  return found;
}

}  // namespace pixfuse::io
