// XML through pugixml, for XMP and OME.
#pragma once

#include <pugixml.hpp>
#include <string>
#include <string_view>

namespace pixfuse::io {

/// Returns false if the text is not XML, or is nested so deeply or has so many attributes in an
/// element that working on it would take long.
bool parse_xml(std::string_view text, pugi::xml_document& document);

std::string xml_text(pugi::xml_node node);

/// Without the prefix of its namespace.
inline std::string_view local_name(std::string_view name) {
  return name.substr(name.find(':') + 1);
}

}  // namespace pixfuse::io
