// Extended XMP, as part 3 of Adobe's XMP specification has it for JPEG.
#include <array>
#include <bit>
#include <cmath>
#include <vector>

#include "io/little_endian.hpp"
#include "io/metadata/xml.hpp"
#include "io/metadata/xmp.hpp"
#include "io/text.hpp"

namespace pixfuse::io {
namespace {

constexpr std::string_view kLinkName = "HasExtendedXMP";

/// As in RFC 1321. It only names an extension, and none of the libraries in use offers it.
std::string md5_digits(std::string message) {
  constexpr std::array kTurns{7, 12, 17, 22, 5, 9, 14, 20, 4, 11, 16, 23, 6, 10, 15, 21};
  std::array<std::uint32_t, 64> sines{};
  for (int i = 0; i < 64; ++i)
    sines[i] = static_cast<std::uint32_t>(std::abs(std::sin(i + 1)) * 0x1p32);
  const std::uint64_t bits = 8 * message.size();
  message += '\x80' + std::string((119 - message.size() % 64) % 64, '\0') + little_endian(bits, 8);
  std::array<std::uint32_t, 4> state{0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476};
  for (std::size_t block = 0; block < message.size(); block += 64) {
    auto [a, b, c, d] = state;
    for (int i = 0; i < 64; ++i) {
      const std::array mixes{(b & c) | (~b & d), (d & b) | (~d & c), b ^ c ^ d, c ^ (b | ~d)};
      const std::size_t word = std::array{i, 5 * i + 1, 3 * i + 5, 7 * i}[i / 16] % 16;
      const std::uint32_t sum =
          a + mixes[i / 16] + sines[i] + little_endian_at(message, block + 4 * word, 4);
      a = std::exchange(d, std::exchange(c, b));
      b += std::rotl(sum, kTurns[i / 16 * 4 + i % 4]);
    }
    state = {state[0] + a, state[1] + b, state[2] + c, state[3] + d};
  }
  std::string digits;
  for (const unsigned char byte : std::bit_cast<std::array<unsigned char, 16>>(state))
    digits += {"0123456789ABCDEF"[byte >> 4], "0123456789ABCDEF"[byte & 15]};
  return digits;
}

pugi::xml_node rdf_of(const pugi::xml_document& document) {
  return document.find_node([](pugi::xml_node node) { return local_name(node.name()) == "RDF"; });
}

/// A property of the picture itself, rather than a field of another property.
struct TopProperty {
  pugi::xml_node description;
  pugi::xml_attribute attribute;  ///< It is this, or else the element.
  pugi::xml_node element;

  [[nodiscard]] std::string_view name() const {
    return attribute ? attribute.name() : element.name();
  }
  [[nodiscard]] std::size_t bytes() const {
    return attribute ? name().size() + std::string_view(attribute.value()).size()
                     : xml_text(element).size();
  }
  void remove() {
    attribute ? description.remove_attribute(attribute) : description.remove_child(element);
  }
};

std::vector<TopProperty> top_properties(const pugi::xml_document& document) {
  std::vector<TopProperty> found;
  for (const pugi::xml_node description : rdf_of(document).children()) {
    for (const pugi::xml_attribute attribute : description.attributes()) {
      if (!starts_with_any(attribute.name(), {"xml", "rdf:"}))
        found.push_back({description, attribute, {}});
    }
    for (const pugi::xml_node element : description.children()) {
      if (element.type() == pugi::node_element) found.push_back({description, {}, element});
    }
  }
  return found;
}

void remove_link(const pugi::xml_document& document) {
  for (TopProperty& property : top_properties(document)) {
    if (local_name(property.name()) == kLinkName) property.remove();
  }
}

/// Takes out the white space between elements, which can be most of a packet.
void remove_indentation(pugi::xml_node parent) {
  if (parent.first_child() == parent.last_child() &&
      parent.first_child().type() != pugi::node_element)
    return;
  for (pugi::xml_node node = parent.first_child(), next; node; node = next) {
    next = node.next_sibling();
    const std::string_view text = node.value();
    if (node.type() == pugi::node_pcdata && text.find_first_not_of(" \t\r\n") == text.npos) {
      parent.remove_child(node);
    } else {
      remove_indentation(node);
    }
  }
}

}  // namespace

std::optional<PartedXmp> part_xmp(const std::string& xmp, std::size_t most) {
  constexpr std::size_t kLinkBytes = 256;
  if (xmp.size() <= most) return PartedXmp{xmp};
  pugi::xml_document standard;
  if (!parse_xml(xmp, standard)) return std::nullopt;
  remove_indentation(standard);
  remove_link(standard);
  PartedXmp parts{xml_text(standard)};
  if (parts.standard.size() <= most) return parts;

  pugi::xml_document extension;
  extension.append_copy(standard.document_element());
  std::vector<TopProperty> staying = top_properties(standard);
  std::vector<TopProperty> moving = top_properties(extension);
  if (staying.empty() || staying.size() != moving.size()) return std::nullopt;
  std::vector<std::pair<std::size_t, std::size_t>> by_size;
  for (std::size_t i = 0; i < staying.size(); ++i) by_size.emplace_back(staying[i].bytes(), i);
  std::ranges::sort(by_size, std::greater());
  std::size_t left = parts.standard.size() + kLinkBytes;
  for (const auto& [bytes, index] : by_size) {
    (left > most ? staying : moving)[index].remove();
    if (left > most) left -= bytes;
  }
  parts.extension = xml_text(extension);
  parts.digest = md5_digits(parts.extension);
  pugi::xml_node description = staying.front().description;
  description.remove_attribute("xmlns:xmpNote");
  description.append_attribute("xmlns:xmpNote") = "http://ns.adobe.com/xmp/note/";
  description.append_attribute("xmpNote:HasExtendedXMP") = parts.digest.c_str();
  parts.standard = xml_text(standard);
  return parts.standard.size() <= most ? std::optional(parts) : std::nullopt;
}

bool join_xmp(std::string& standard, std::string_view extension) {
  pugi::xml_document whole;
  pugi::xml_document more;
  if (!parse_xml(standard, whole) || !parse_xml(extension, more)) return false;
  pugi::xml_node rdf = rdf_of(whole);
  const pugi::xml_node more_rdf = rdf_of(more);
  if (!rdf || !more_rdf) return false;
  remove_link(whole);
  // The descriptions leave their parents, and so the namespaces that those declare.
  for (pugi::xml_node outer = more_rdf; outer; outer = outer.parent()) {
    for (const pugi::xml_attribute attribute : outer.attributes()) {
      if (std::string_view(attribute.name()).starts_with("xmlns:") &&
          !rdf.attribute(attribute.name()))
        rdf.append_copy(attribute);
    }
    if (outer != more_rdf) break;
  }
  for (const pugi::xml_node description : more_rdf.children()) rdf.append_copy(description);
  standard = xml_text(whole);
  return true;
}

}  // namespace pixfuse::io
