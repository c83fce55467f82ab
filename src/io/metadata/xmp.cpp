#include "io/metadata/xmp.hpp"

#include <array>
#include <functional>
#include <map>

#include "io/codec.hpp"
#include "io/fraction.hpp"
#include "io/metadata/sniff.hpp"
#include "io/metadata/xml.hpp"
#include "io/text.hpp"

namespace pixfuse::io {
namespace {

/// An element or an attribute: XMP can write a property as either.
struct Property {
  std::string name;  ///< With the usual prefix of its namespace, whichever the packet uses.
  std::string_view value;
  bool is_dropped = false;
  std::optional<std::string> new_value = {};

  void set(std::string text) {
    if (text != value) new_value = std::move(text);
  }
};

using PropertyEdit = std::function<void(Property&)>;

constexpr auto kUsualPrefixes = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"http://ns.adobe.com/tiff/1.0/", "tiff"},
    {"http://ns.adobe.com/exif/1.0/", "exif"},
    {"http://ns.adobe.com/photoshop/1.0/", "photoshop"},
    {"http://ns.adobe.com/hdr-gain-map/1.0/", "hdrgm"},
    {"http://ns.google.com/photos/1.0/container/", "Container"},
    {"http://ns.google.com/photos/1.0/depthmap/", "GDepth"},
    {"http://ns.google.com/photos/1.0/image/", "GImage"},
    {"http://ns.google.com/photos/1.0/panorama/", "GPano"},
    {"http://ns.google.com/photos/dd/1.0/device/", "Device"},
});

class PacketEditor {
 public:
  explicit PacketEditor(const PropertyEdit& edit) : edit_(edit) {}

  /// Returns whether anything changed.
  bool edit_within(pugi::xml_node parent) {
    bool changed = false;
    for (pugi::xml_node node = parent.first_child(), next; node; node = next) {
      next = node.next_sibling();
      if (node.type() != pugi::node_element) continue;
      for (const pugi::xml_attribute attribute : node.attributes()) declare(attribute);
      const Property property = edited(node.name(), node.text().get());
      if (property.new_value && !node.text().empty())
        changed |= node.text().set(property.new_value->c_str());
      if (property.is_dropped) {
        changed |= parent.remove_child(node);
      } else {
        changed |= edit_attributes(node);
        changed |= edit_within(node);
      }
    }
    return changed;
  }

 private:
  bool edit_attributes(pugi::xml_node node) {
    bool changed = false;
    for (pugi::xml_attribute each = node.first_attribute(), next; each; each = next) {
      next = each.next_attribute();
      if (std::string_view(each.name()).starts_with("xmlns")) continue;
      const Property property = edited(each.name(), each.value());
      if (property.new_value) changed |= each.set_value(property.new_value->c_str());
      if (property.is_dropped) changed |= node.remove_attribute(each);
    }
    return changed;
  }

  void declare(pugi::xml_attribute attribute) {
    const std::string_view name = attribute.name();
    for (const auto& [address, usual] : kUsualPrefixes) {
      if (name.starts_with("xmlns:") && address == attribute.value())
        prefixes_[std::string(local_name(name))] = usual;
    }
  }

  Property edited(std::string_view name, std::string_view value) {
    const auto usual = prefixes_.find(name.substr(0, name.find(':')));
    Property property{
        usual == prefixes_.end() ? std::string(name) : concat(usual->second, ':', local_name(name)),
        value};
    edit_(property);
    return property;
  }

  const PropertyEdit& edit_;
  std::map<std::string, std::string_view, std::less<>> prefixes_;
};

/// Returns false if the packet cannot be parsed.
bool edit_xmp(std::string& xmp, const PropertyEdit& edit) {
  pugi::xml_document document;
  if (!parse_xml(xmp, document)) return false;
  if (PacketEditor(edit).edit_within(document)) xmp = xml_text(document);
  return true;
}

bool is_location(const Property& property) {
  const std::string name = lower_case(local_name(property.name));
  return name.starts_with("gps") || contains_any(name, {"latitude", "longitude", "longtitude"}) ||
         is_among(name,
                  {"location", "locationcreated", "locationshown", "sublocation", "city", "country",
                   "countrycode", "absolutealtitude", "shotlocation", "earthpos"}) ||
         property.name == "photoshop:State" || mentions_coordinates(property.value);
}

about::Subjects subjects_of(std::string_view name) {
  if (is_among(local_name(name),
               {"Regions", "RegionInfo", "ImageRegion", "SubjectArea", "SubjectLocation"}))
    return about::kPositions;
  if (name.starts_with("GPano:")) return about::kFraming;
  if (is_among(name,
               {"photoshop:ColorMode", "photoshop:ICCProfile", "tiff:PhotometricInterpretation"}))
    return about::kColours;
  return is_among(name, {"tiff:BitsPerSample", "tiff:SamplesPerPixel"}) ? about::kSamples : 0;
}

}  // namespace

void drop_xmp_pictures(std::string& xmp, Native& native) {
  const bool is_parsed = edit_xmp(xmp, [&](Property& property) {
    const std::string name = lower_case(local_name(property.name));
    const bool is_depth = property.name.starts_with("GDepth:") || contains(name, "depth");
    const bool is_preview = contains_any(name, {"thumbnail", "preview"});
    const bool is_picture = is_among(property.name, {"GDepth:Data", "GImage:Data"}) ||
                            property.value.starts_with("data:image/") ||
                            find_picture(property.value);
    if (is_picture && !is_preview)
      native.lose(is_depth ? "a depth map" : "a second picture in XMP");
    property.is_dropped =
        is_picture || is_among(name, {"thumbnails", "pageinfo"}) ||
        property.name == "xmpGImg:image" ||
        starts_with_any(name, {"motionphoto", "microvideo", "hdrgainmap"}) ||
        starts_with_any(property.name, {"GDepth:", "GImage:", "hdrgm:", "Container:", "Device:"});
  });
  if (is_parsed) {
    blank_pictures(xmp, ' ');  // in a comment, or after the packet
    return;
  }
  if (Window(xmp).skip_padding(0) < std::ssize(xmp)) native.lose("damaged XMP");
  xmp.clear();
}

bool drop_xmp_location(std::string& xmp) {
  bool found = false;
  edit_xmp(xmp, [&](Property& property) {
    property.is_dropped = is_location(property);
    found |= property.is_dropped && local_name(property.name) != "GPSVersionID";
  });
  return found;
}

void drop_xmp_about(std::string& xmp, about::Subjects subjects) {
  edit_xmp(xmp, [&](Property& property) {
    property.is_dropped = (subjects_of(property.name) & subjects) != 0;
  });
}

int xmp_orientation(std::string_view xmp) {
  int orientation = kUpright;
  if (!contains(xmp, ":Orientation")) return orientation;
  std::string packet(xmp);
  edit_xmp(packet, [&](const Property& property) {
    const std::string_view value = property.value;
    if (property.name == "tiff:Orientation" && value.size() == 1 && value >= "1" && value <= "8")
      orientation = value[0] - '0';
  });
  return orientation;
}

std::string xmp_for_viewing(int orientation) {
  return concat(R"(<x:xmpmeta xmlns:x="adobe:ns:meta/">)",
                R"(<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">)",
                R"(<rdf:Description rdf:about="" xmlns:tiff="http://ns.adobe.com/tiff/1.0/" )",
                R"(tiff:Orientation=")", orientation, R"("/></rdf:RDF></x:xmpmeta>)");
}

void mark_xmp_upright(std::string& xmp) {
  edit_xmp(xmp, [](Property& property) {
    if (property.name == "tiff:Orientation") property.set(concat(kUpright));
  });
}

void refresh_xmp(std::string& xmp, Size size, std::optional<Resolution> resolution) {
  const auto fraction = [](double value) {
    const auto [numerator, denominator] = to_fraction(value);
    return concat(numerator, '/', denominator);
  };
  edit_xmp(xmp, [&](Property& property) {
    const std::string_view name = property.name;
    if (is_among(name, {"tiff:ImageWidth", "exif:PixelXDimension"}))
      property.set(concat(size.width));
    if (is_among(name, {"tiff:ImageLength", "exif:PixelYDimension"}))
      property.set(concat(size.height));
    if (!resolution) return;
    if (name == "tiff:XResolution") property.set(fraction(resolution->x));
    if (name == "tiff:YResolution") property.set(fraction(resolution->y));
    if (name == "tiff:ResolutionUnit") property.set("2");  // inches
  });
}

}  // namespace pixfuse::io
