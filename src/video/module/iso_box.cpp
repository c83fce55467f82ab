#include "video/module/iso_box.hpp"

#include <algorithm>
#include <utility>

#include "video/bytes.hpp"

namespace pixfuse::video {

std::optional<BoxHeader> BoxHeader::parse(std::string_view bytes, std::int64_t room) {
  if (bytes.size() < 8) return std::nullopt;
  BoxHeader header{std::string(bytes.substr(4, 4)), 8,
                   static_cast<std::int64_t>(number_at(bytes, 0, 4))};
  if (header.size == 0) {
    header.size = room;
  } else if (header.size == 1) {
    header.header_size = 16;
    header.size = static_cast<std::int64_t>(number_at(bytes, 8, 8));
  }
  if (header.size < header.header_size || header.size > room) return std::nullopt;
  return header;
}

std::vector<Box>& Box::children(std::size_t field_bytes) {
  if (std::exchange(parsed, true) || data.size() < field_bytes) return inner;
  // QuickTime may end a list with zeros.
  for (auto rest = std::string_view(data).substr(field_bytes); !is_zeros(rest);) {
    const BoxHeader header =
        BoxHeader::parse(rest, std::ssize(rest)).value_or(BoxHeader{"", 0, std::ssize(rest)});
    inner.push_back({header.type, std::string(rest.substr(header.header_size,
                                                          header.size - header.header_size))});
    rest.remove_prefix(header.size);
  }
  data.resize(field_bytes);
  return inner;
}

Box* Box::find(std::string_view path) {
  const auto found = std::ranges::find(children(), path.substr(0, 4), &Box::type);
  if (found == inner.end()) return nullptr;
  return path.size() > 4 ? found->find(path.substr(5)) : &*found;
}

std::string Box::bytes() const {
  std::string content = data;
  for (const Box& child : inner) content += child.bytes();
  return type.empty() ? content : big_endian(content.size() + 8, 4) + type + content;
}

Box* sample_entry(Box& track) {
  constexpr std::size_t kVersionAndCount = 8;
  Box* list = track.find("mdia/minf/stbl/stsd");
  return list == nullptr || list->children(kVersionAndCount).empty() ? nullptr : &list->inner[0];
}

}  // namespace pixfuse::video
