// XML through pugixml, for XMP and OME.
#pragma once

#include <pugixml.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pixfuse::io {

/// Returns false if the text is not XML, or is nested so deeply or has so many attributes in an
/// element that working on it would take long.
bool parse_xml(std::string_view text, pugi::xml_document& document);

std::string xml_text(pugi::xml_node node);

/// Without the prefix of its namespace.
inline std::string_view local_name(std::string_view name) {
  return name.substr(name.find(':') + 1);
}

/// The elements with that local name, in any namespace.
std::vector<pugi::xml_node> children_named(pugi::xml_node parent, std::string_view name);
/// The first of them, or a null node.
pugi::xml_node child_named(pugi::xml_node parent, std::string_view name);

}  // namespace pixfuse::io
