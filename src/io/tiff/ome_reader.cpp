#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "io/metadata/xml.hpp"
#include "io/text.hpp"
#include "io/tiff/axes.hpp"
#include "io/tiff/display_table.hpp"
#include "io/tiff/ome.hpp"
#include "io/tiff/ome_placement.hpp"
#include "io/tiff/wording.hpp"

namespace pixfuse::io {
namespace {

using Node = pugi::xml_node;

std::string text_in(Node node, const std::string& name) {
  return clean_utf8(node.attribute(name.c_str()).value());
}

std::int64_t count_in(Node node, const char* name, std::int64_t least) {
  return stated_count(node.attribute(name).value(), least);
}

/// An attribute such as `DeltaT`, with its `DeltaTUnit`. That is empty for the schema's default.
std::optional<Quantity> quantity_in(Node node, const std::string& name) {
  const std::optional<double> value = stated_number(node.attribute(name.c_str()).value());
  if (!value) return std::nullopt;
  return Quantity{*value, text_in(node, name + "Unit")};
}

std::optional<double> time_in(Node node, const std::string& name) {
  const std::optional<Quantity> time = quantity_in(node, name);
  if (!time || seconds_in(time->unit) == 0) return std::nullopt;
  return time->value * seconds_in(time->unit);
}

/// In nanometres, which is the default for these.
double wavelength_in(Node channel, const std::string& name) {
  const Quantity length = quantity_in(channel, name).value_or(Quantity());
  const bool is_usual = length.unit.empty() || length.unit == "nm";
  return std::abs(length.value) * (is_usual ? 1 : 1e3 * micrometres_in(length.unit));
}

/// As `Stack` holds it.
std::string unusual_unit(const std::string& unit) {
  return is_among(ome_unit(unit), {"\u00B5m", "s"}) ? "" : unit;
}

/// `SizeC` counts samples, of which a page may hold several.
std::optional<Stack> announced_stack(Node pixels, std::int64_t samples) {
  Stack stack{Stack::Kind::ome, count_in(pixels, "SizeZ", 1),
              std::max<std::int64_t>(count_in(pixels, "SizeC", 1) / samples, 1),
              count_in(pixels, "SizeT", 1), lower_case(skip(text_in(pixels, "DimensionOrder"), 2))};
  const double pages = static_cast<double>(stack.planes) * static_cast<double>(stack.channels) *
                       static_cast<double>(stack.times);
  if (pages > 1e18 || !std::ranges::is_permutation(stack.order, std::string_view("czt")))
    return std::nullopt;
  return stack;
}

void read_physical_sizes(Node pixels, TiffSeries& series) {
  Microscopy common;
  std::array<double, 3> micrometres{};
  for (int axis = 0; axis < 3; ++axis) {
    std::optional<Quantity> size = quantity_in(pixels, concat("PhysicalSize", "XYZ"[axis]));
    if (!size || size->value == 0) continue;
    size->value = std::abs(size->value);
    micrometres[axis] = size->value * micrometres_in(size->unit);
    if (micrometres[axis] == 0) {
      common.scale[axis] = size;
    } else if (axis != 1) {
      (axis == 0 ? series.stack.pixel_unit : series.stack.spacing_unit) = unusual_unit(size->unit);
    }
  }
  series.resolution =
      resolution_of(kMicrometresPerInch / micrometres[0], kMicrometresPerInch / micrometres[1]);
  series.overrides_resolution = series.resolution || common.scale[0];
  series.stack.spacing = micrometres[2];
  series.annotations.channels = {common};
  series.stack.interval = std::abs(time_in(pixels, "TimeIncrement").value_or(0));
  series.stack.time_unit =
      unusual_unit(series.stack.interval > 0 ? text_in(pixels, "TimeIncrementUnit")
                                             : text_in(child_named(pixels, "Plane"), "DeltaTUnit"));
}

/// `Color` is a signed 32-bit number, whose bytes are red, green, blue and alpha.
Stack::Channel channel_in(Node node) {
  Stack::Channel channel{text_in(node, "Name"),
                         {},
                         wavelength_in(node, "ExcitationWavelength"),
                         wavelength_in(node, "EmissionWavelength")};
  if (const pugi::xml_attribute colour = node.attribute("Color")) {
    const auto byte = [&](int shift) {
      return static_cast<std::uint8_t>(colour.as_llong() >> shift);
    };
    channel.colour = {byte(24), byte(16), byte(8)};
  }
  return channel;
}

void read_channels(Node pixels, std::int64_t first, Stack& stack) {
  const std::vector<Node> nodes = children_named(pixels, "Channel");
  if (std::ssize(nodes) < first + stack.channels) return;
  for (const Node node : std::span(nodes).subspan(first, stack.channels))
    stack.channel_list.push_back(channel_in(node));
  if (std::ranges::count(stack.channel_list, Stack::Channel()) == stack.channels)
    stack.channel_list.clear();
}

void read_planes(Node pixels, Stack::Place first, TiffSeries& series) {
  const Stack& stack = series.stack;
  for (const Node plane : children_named(pixels, "Plane")) {
    const Stack::Place place{count_in(plane, "TheZ", 0) - first.plane,
                             count_in(plane, "TheC", 0) - first.channel,
                             count_in(plane, "TheT", 0) - first.time};
    if (std::min({place.plane, place.channel, place.time}) < 0 || place.plane >= stack.planes ||
        place.channel >= stack.channels || place.time >= stack.times) {
      continue;
    }
    Annotations::OfPage own{"",
                            time_in(plane, "DeltaT"),
                            time_in(plane, "ExposureTime"),
                            {quantity_in(plane, "PositionX"), quantity_in(plane, "PositionY"),
                             quantity_in(plane, "PositionZ")}};
    if (own != Annotations::OfPage())
      series.annotations.pages[stack.page_at(place)] = std::move(own);
  }
}

/// An axis lists its labels, or gives their range.
Stack::Axis modulo_axis(Node along) {
  const auto* type = std::ranges::find(
      kModuloTypes, std::string_view(along.attribute("Type").value()), &ModuloType::name);
  const auto number = [&](const char* name) {
    return stated_number(along.attribute(name).value());
  };
  auto length = static_cast<double>(children_named(along, "Label").size());
  if (number("Start") && number("End"))
    length = std::round((*number("End") - *number("Start")) / number("Step").value_or(1)) + 1;
  return {type == kModuloTypes.end() ? 'Q' : type->letter,
          length >= 1 && length < 1e15 ? static_cast<std::int64_t>(length) : 1};
}

/// The axes of the stack, if `modulo` has folded others into them.
std::vector<Stack::Axis> unfolded_axes(Node modulo, const Stack& stack) {
  std::vector<Stack::Axis> axes;
  for (const char role : std::views::reverse(stack.order)) {
    const std::int64_t length = length_along(stack, role);
    const Stack::Axis folded =
        modulo_axis(child_named(modulo, concat("ModuloAlong", letter_of_role(role))));
    const bool divides = folded.length > 1 && length % folded.length == 0;
    axes.push_back({letter_of_role(role), divides ? length / folded.length : length});
    if (divides) axes.push_back(folded);
  }
  return axes.size() > stack.order.size() ? axes : std::vector<Stack::Axis>();
}

std::string listed_names(const std::set<std::string>& names) {
  constexpr std::size_t kMostNamed = 4;
  std::string text;
  for (const std::string& name : std::views::take(names, kMostNamed))
    text += concat(text.empty() ? "" : ", ", clean_utf8(name));
  if (names.size() > kMostNamed) text += concat(" and ", names.size() - kMostNamed, " more");
  return text.empty() ? "which it does not name" : text;
}

class OmeReader {
 public:
  OmeReader(Node root, const DirectoryChain& chain, std::string_view file_name, Description& found)
      : root_(root), chain_(chain), placer_(root, chain, file_name), found_(found) {
    for (const Node each :
         children_named(child_named(root, "StructuredAnnotations"), "XMLAnnotation")) {
      if (const Node modulo = child_named(child_named(each, "Value"), "Modulo"))
        modulos_[each.attribute("ID").value()] = modulo;
    }
  }

  void read() {
    if (const Node elsewhere = child_named(root_, "BinaryOnly")) {
      found_.set_of_files = "which " + text_in(elsewhere, "MetadataFile") + " describes";
      return;
    }
    if (placer_.is_lost()) {
      found_.set_of_files = listed_names(placer_.file_names());
      return;
    }
    for (const Node image : children_named(root_, "Image")) read_image(image);
    if (found_.series.empty()) return;
    if (placer_.file_names().size() > 1) {
      note("it belongs to a set of OME-TIFF files (", listed_names(placer_.file_names()),
           "), and only the planes that it holds itself are read");
    }
    if (std::vector<std::int64_t> others = placer_.unclaimed(); !others.empty()) {
      note("its OME-XML leaves out ", others.size(),
           " of its pages, which are read as a last series");
      found_.series.push_back(plain_series(std::move(others)));
    }
  }

 private:
  template <class... Parts>
  void note(const Parts&... parts) {
    constexpr std::size_t kMostNotes = 8;
    if (found_.notes.size() < kMostNotes) found_.notes.push_back(concat(parts...));
  }

  void read_image(Node image) {
    const Node pixels = child_named(image, "Pixels");
    const std::optional<std::int64_t> directory = placer_.any_directory(pixels);
    if (!directory) return;
    const PageShape page = chain_.shape(*directory);
    // A page with a palette counts as three samples if that is its true colours.
    const std::int64_t samples = count_in(child_named(pixels, "Channel"), "SamplesPerPixel", 1);
    const std::optional<Stack> announced = announced_stack(pixels, std::max(samples, page.samples));
    std::optional<Placement> placed = announced ? placer_.place(pixels, *announced) : std::nullopt;
    if (!placed) return note("an image in its OME-XML has no axes or planes that can be read");
    if (std::ssize(found_.series) == chain_.size())
      fail(Category::file, "cannot decode the TIFF: its OME-XML has more images than it has pages");
    note_gaps(*placed, *announced);

    TiffSeries series{placed->stack, std::move(placed->directories)};
    series.has_display_tables = samples == 1;
    Stack& stack = series.stack;
    stack.name = text_in(image, "Name");
    if (page.in_planes) stack.page_axes = "SYX";
    read_physical_sizes(pixels, series);
    read_channels(pixels, placed->first.channel, stack);
    read_planes(pixels, placed->first, series);
    if (series.has_display_tables) read_tables(series);
    for (const Node reference : children_named(image, "AnnotationRef")) {
      const auto modulo = modulos_.find(reference.attribute("ID").value());
      if (modulo != modulos_.end()) stack.axes = unfolded_axes(modulo->second, stack);
    }
    found_.series.push_back(std::move(series));
  }

  void read_tables(TiffSeries& series) {
    tables_ += series.stack.channels;
    if (tables_ > chain_.size()) return;  // a few bytes can announce channels that have no page
    std::vector<Microscopy>& channels = series.annotations.channels;
    channels.resize(series.stack.channels, Microscopy(channels.front()));
    for (std::int64_t c = 0; c < series.stack.channels; ++c) {
      const std::int64_t directory = series.directories[series.stack.page_at({.channel = c})];
      if (directory != kMissingPage)
        channels[c].display_table = read_display_table(chain_, directory);
    }
  }

  void note_gaps(const Placement& placed, const Stack& announced) {
    const std::size_t series = found_.series.size();
    if (placed.goes_on_elsewhere) {
      if (found_.set_of_files.empty()) found_.set_of_files = listed_names(placer_.file_names());
    } else if (placed.stack.pages() < announced.pages()) {
      note("series ", series, " ends after ", placed.stack.pages(), " of the ", announced.pages(),
           " pages that its OME-XML announces");
    }
    if (const auto missing = std::ranges::count(placed.directories, kMissingPage); missing > 0)
      note("series ", series, " lacks ", missing, " of its planes, which are read as 0");
  }

  Node root_;
  const DirectoryChain& chain_;
  PlanePlacer placer_;
  Description& found_;
  std::int64_t tables_ = 0;
  std::map<std::string_view, Node> modulos_;  ///< By the ID of their annotation.
};

}  // namespace

void read_ome(std::string_view text, const DirectoryChain& chain, std::string_view file_name,
              Description& found) {
  pugi::xml_document document;
  if (!parse_xml(text, document)) {
    found.notes.emplace_back("its OME-XML is damaged, so its pages are read as plain pages");
  } else if (const Node root = child_named(document, "OME")) {
    OmeReader(root, chain, file_name, found).read();
  }
}

bool has_ome_regions(std::string_view text) {
  pugi::xml_document document;
  return parse_xml(text, document) && !child_named(child_named(document, "OME"), "ROI").empty();
}

}  // namespace pixfuse::io
