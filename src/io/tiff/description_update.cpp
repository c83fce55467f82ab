#include "io/tiff/description_update.hpp"

#include <map>

#include "core/fail.hpp"
#include "io/metadata/xml.hpp"
#include "io/tiff/imagej.hpp"
#include "io/tiff/ome.hpp"
#include "io/tiff/wording.hpp"

namespace pixfuse::io {
namespace {

/// tifffile's `{"shape": [9, 48, 64], "axes": "ZYX"}`.
std::string updated_shape(std::string text, const PageChange& change) {
  constexpr std::string_view kTruncated = "\"truncated\": true";
  if (const std::size_t at = text.find(kTruncated); at != text.npos)
    text.replace(at, kTruncated.size(), "\"truncated\": false");
  const auto sides = [](const PageChange::State& state, bool has_channels) {
    return concat(state.size.height, ", ", state.size.width,
                  has_channels && state.channels > 1 ? concat(", ", state.channels) : "");
  };
  const bool has_other_channels = change.before.channels != change.after.channels;
  const std::string before = sides(change.before, has_other_channels);
  const std::string after = sides(change.after, has_other_channels);
  if (before == after) return text;
  const std::size_t end = text.find(']');
  const std::size_t at = std::string_view(text).substr(0, end).rfind(before);
  if (at == text.npos || (has_other_channels && at + before.size() != end)) return {};
  text.replace(at, before.size(), after);
  // The letter of the samples' axis comes and goes with them.
  if (const std::size_t axes = text.find("YXS\""); axes != text.npos && change.after.channels == 1)
    text.erase(axes + 2, 1);
  if (const std::size_t axes = text.find("YX\"");
      axes != text.npos && has_other_channels && change.before.channels == 1)
    text.insert(axes + 2, "S");
  return text;
}

void update_pixels(pugi::xml_node pixels, const PageChange& change) {
  const auto set = [](pugi::xml_node node, const char* name, const auto& value) {
    pugi::xml_attribute attribute = node.attribute(name);
    (attribute ? attribute : node.append_attribute(name)).set_value(concat(value).c_str());
  };
  const auto scale = [&](const char* name, double factor) {
    const double size = stated_number(pixels.attribute(name).value()).value_or(0);
    if (size > 0 && factor != 1) set(pixels, name, size * factor);
  };
  set(pixels, "SizeX", change.after.size.width);
  set(pixels, "SizeY", change.after.size.height);
  scale("PhysicalSizeX", change.pixel_width);
  scale("PhysicalSizeY", change.pixel_height);
  if (change.before.code != change.after.code) {
    set(pixels, "Type", ome_type(change.after.code));
    pixels.remove_attribute("SignificantBits");
  }
  if (change.before.channels == change.after.channels) return;
  set(pixels, "SizeC",
      std::max(pixels.attribute("SizeC").as_uint() / change.before.channels, 1U) *
          change.after.channels);
  for (const pugi::xml_node child : pixels.children()) {
    if (local_name(child.name()) == "Channel") set(child, "SamplesPerPixel", change.after.channels);
  }
}

std::string updated_ome(std::string_view text, std::span<const PageChange> changes) {
  std::map<std::pair<std::int64_t, std::int64_t>, PageChange> by_size;
  bool is_changed = false;
  for (const PageChange& change : changes) {
    by_size.emplace(std::pair(change.before.size.width, change.before.size.height), change);
    is_changed |= change != PageChange{change.before, change.before};
  }
  if (!is_changed) return std::string(text);
  pugi::xml_document document;
  if (!parse_xml(text, document)) return {};
  for (const pugi::xml_node image : document.document_element().children()) {
    for (const pugi::xml_node pixels : image.children()) {
      const auto found =
          by_size.find({pixels.attribute("SizeX").as_uint(), pixels.attribute("SizeY").as_uint()});
      if (local_name(pixels.name()) == "Pixels" && found != by_size.end())
        update_pixels(pixels, found->second);
    }
  }
  return xml_text(document);
}

}  // namespace

std::string updated_description(std::string_view text, std::span<const PageChange> changes,
                                const Microscopy& now) {
  if (author_of(text) == Description::Author::imagej) return updated_imagej(text, now);
  if (text.starts_with('{')) return updated_shape(std::string(text), changes.front());
  return updated_ome(text, changes);
}

}  // namespace pixfuse::io
