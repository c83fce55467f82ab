#include "io/metadata/xml.hpp"

#include "core/out_of_memory.hpp"

namespace pixfuse::io {
namespace {

struct ShapeCheck final : pugi::xml_tree_walker {
  bool for_each(pugi::xml_node& node) override {
    constexpr int kMostDepth = 64;
    constexpr int kMostAttributes = 1024;
    return depth() < kMostDepth &&
           std::distance(node.attributes_begin(), node.attributes_end()) <= kMostAttributes;
  }
};

struct TextWriter final : pugi::xml_writer {
  void write(const void* data, std::size_t size) override {
    text.append(static_cast<const char*>(data), size);
  }

  std::string text;
};

}  // namespace

bool parse_xml(std::string_view text, pugi::xml_document& document) {
  constexpr unsigned kAsItIs =
      pugi::parse_default | pugi::parse_pi | pugi::parse_declaration | pugi::parse_ws_pcdata;
  const pugi::xml_parse_result result =
      document.load_buffer(text.data(), text.size(), kAsItIs, pugi::encoding_utf8);
  if (result.status == pugi::status_out_of_memory) fail_out_of_memory();
  ShapeCheck check;
  return result && document.traverse(check);
}

std::vector<pugi::xml_node> children_named(pugi::xml_node parent, std::string_view name) {
  std::vector<pugi::xml_node> found;
  for (const pugi::xml_node child : parent.children()) {
    if (local_name(child.name()) == name) found.push_back(child);
  }
  return found;
}

pugi::xml_node child_named(pugi::xml_node parent, std::string_view name) {
  return parent.find_child([&](pugi::xml_node child) { return local_name(child.name()) == name; });
}

std::string xml_text(pugi::xml_node node) {
  TextWriter writer;
  node.print(writer, "", pugi::format_raw);
  return std::move(writer.text);
}

}  // namespace pixfuse::io
