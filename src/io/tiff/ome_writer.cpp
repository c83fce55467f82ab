#include <algorithm>

#include "io/metadata/xml.hpp"
#include "io/text.hpp"
#include "io/tiff/axes.hpp"
#include "io/tiff/ome.hpp"
#include "io/tiff/wording.hpp"

namespace pixfuse::io {
namespace {

using Element = pugi::xml_node;

template <class... Parts>
void state(Element element, const std::string& name, const Parts&... value) {
  element.append_attribute(name.c_str()).set_value(concat(value...).c_str());
}

/// An empty unit leaves the schema's default.
void state_quantity(Element element, const std::string& name, const Quantity& quantity) {
  state(element, name, decimal(quantity.value));
  if (!quantity.unit.empty()) state(element, name + "Unit", clean_utf8(ome_unit(quantity.unit)));
}

/// From micrometres or seconds into `unit`, if `size_of` knows that.
Quantity expressed_in(double value, const std::string& unit, double (*size_of)(std::string_view)) {
  return size_of(unit) > 0 ? Quantity{value / size_of(unit), unit} : Quantity{value};
}

void state_steps(Element pixels, const WrittenSeries& series, Remarks& remarks) {
  const Stack& stack = series.stack;
  std::array steps = series.annotations.of_channel(0).scale;
  for (std::optional<Quantity>& step : steps) {
    // Whatever came from OME-XML has one of its units.
    if (!step || stack.kind == Stack::Kind::ome || step->unit == "pixel") continue;
    remarks.lose("its scale in '", step->unit, "', which is no unit of OME's");
    step.reset();
  }
  if (const auto& resolution = series.first().resolution) {
    steps[0] = expressed_in(kMicrometresPerInch / resolution->x, stack.pixel_unit, micrometres_in);
    steps[1] = expressed_in(kMicrometresPerInch / resolution->y, stack.pixel_unit, micrometres_in);
  }
  if (stack.spacing > 0) steps[2] = expressed_in(stack.spacing, stack.spacing_unit, micrometres_in);
  for (int axis = 0; axis < 3; ++axis) {
    if (const auto& step = steps[axis])
      state_quantity(pixels, concat("PhysicalSize", "XYZ"[axis]), *step);
  }
  if (stack.interval > 0)
    state_quantity(pixels, "TimeIncrement",
                   expressed_in(stack.interval, stack.time_unit, seconds_in));
}

void add_channels(Element pixels, std::size_t image, const WrittenSeries& series,
                  Remarks& remarks) {
  const Stack& stack = series.stack;
  for (std::int64_t c = 0; c < stack.channels; ++c) {
    Stack::Channel channel;
    if (std::ssize(stack.channel_list) == stack.channels) channel = stack.channel_list[c];
    const Microscopy& shown = series.annotations.of_channel(c);
    const auto ramp = colour_of_ramp(shown.display_table);
    if (!channel.colour) channel.colour = ramp;
    if (!shown.display_table.empty() && !ramp) remarks.lose("its display table, which OME lacks");
    if (shown.calibration) remarks.lose("ImageJ's calibration of its values, which OME lacks");

    const Element element = pixels.append_child("Channel");
    state(element, "ID", "Channel:", image, ':', c);
    if (!channel.name.empty()) state(element, "Name", clean_utf8(channel.name));
    state(element, "SamplesPerPixel", series.first().shape.samples);
    if (channel.excitation > 0) state(element, "ExcitationWavelength", decimal(channel.excitation));
    if (channel.emission > 0) state(element, "EmissionWavelength", decimal(channel.emission));
    if (!channel.colour) continue;
    std::uint32_t rgba = 0;
    for (const std::uint8_t level : *channel.colour) rgba = rgba << 8 | level;
    state(element, "Color", static_cast<std::int32_t>(rgba << 8 | 0xFF));
  }
}

void add_planes(Element pixels, const WrittenSeries& series) {
  const std::string& unit = series.stack.time_unit;
  for (const auto& [page, own] : series.annotations.pages) {
    if (own == Annotations::OfPage{own.label}) continue;
    const Stack::Place place = series.stack.place_of(page);
    const Element plane = pixels.append_child("Plane");
    state(plane, "TheZ", place.plane);
    state(plane, "TheT", place.time);
    state(plane, "TheC", place.channel);
    if (own.time) state_quantity(plane, "DeltaT", expressed_in(*own.time, unit, seconds_in));
    if (own.exposure)
      state_quantity(plane, "ExposureTime", expressed_in(*own.exposure, unit, seconds_in));
    for (int axis = 0; axis < 3; ++axis) {
      if (const auto& position = own.stage[axis])
        state_quantity(plane, concat("Position", "XYZ"[axis]), *position);
    }
  }
}

void add_pixels(Element image, std::size_t index, const WrittenSeries& series,
                std::int64_t first_directory, TiffStyle style, Remarks& remarks) {
  const Stack& stack = series.stack;
  const PageShape& page = series.first().shape;
  std::string order = "XY";
  for (const char role : stack.order) order += letter_of_role(role);
  Element pixels = image.append_child("Pixels");
  state(pixels, "ID", "Pixels:", index);
  state(pixels, "BigEndian", style.big_endian ? "true" : "false");
  state(pixels, "DimensionOrder", order);
  state(pixels, "Type", ome_type(series.first().code));
  state(pixels, "SizeX", page.size.width);
  state(pixels, "SizeY", page.size.height);
  state(pixels, "SizeZ", stack.planes);
  state(pixels, "SizeC", stack.channels * page.samples);
  state(pixels, "SizeT", stack.times);
  if (page.samples > 1) state(pixels, "Interleaved", page.in_planes ? "false" : "true");
  state_steps(pixels, series, remarks);
  add_channels(pixels, index, series, remarks);
  const Element data = pixels.append_child("TiffData");
  state(data, "IFD", first_directory);
  state(data, "PlaneCount", stack.pages());
  add_planes(pixels, series);
}

/// Names the axes that are folded into z, c and t: in each, at most one, which changes fastest.
void add_modulo(Element image, std::size_t index, const Stack& stack, Element annotations) {
  const std::vector<Stack::Axis> axes = axes_of(stack);
  const std::string roles = roles_of(axes);
  Element modulo;
  for (std::size_t i = 1; i < axes.size(); ++i) {
    const bool is_last_of_role = i + 1 == axes.size() || roles[i + 1] != roles[i];
    if (roles[i] != roles[i - 1] || !is_last_of_role || axes[i].length == 1) continue;
    if (!modulo) {
      Element annotation = annotations.append_child("XMLAnnotation");
      state(annotation, "ID", "Annotation:", index);
      state(annotation, "Namespace", "openmicroscopy.org/omero/dimension/modulo");
      state(image.append_child("AnnotationRef"), "ID", "Annotation:", index);
      modulo = annotation.append_child("Value").append_child("Modulo");
      state(modulo, "namespace", "http://www.openmicroscopy.org/Schemas/Additions/2011-09");
    }
    const auto* type = std::ranges::find(kModuloTypes, axes[i].letter, &ModuloType::letter);
    const Element along =
        modulo.append_child(concat("ModuloAlong", letter_of_role(roles[i])).c_str());
    state(along, "Type", type == kModuloTypes.end() ? "other" : type->name);
    state(along, "Start", 0);
    state(along, "End", axes[i].length - 1);
  }
}

}  // namespace

std::string ome_type(SampleCode code) {
  if (code.kind == SampleCode::Kind::real) return code.bits == 64 ? "double" : "float";
  if (code.bits == 1) return "bit";
  return concat(code.kind == SampleCode::Kind::integer ? "int" : "uint", (code.bits + 7) / 8 * 8);
}

std::string ome_description(std::span<const WrittenSeries> all, TiffStyle style, Remarks& remarks) {
  pugi::xml_document document;
  const Element declaration = document.append_child(pugi::node_declaration);
  state(declaration, "version", "1.0");
  state(declaration, "encoding", "UTF-8");
  Element root = document.append_child("OME");
  state(root, "xmlns", "http://www.openmicroscopy.org/Schemas/OME/2016-06");
  state(root, "Creator", "pixfuse");
  const Element annotations = root.append_child("StructuredAnnotations");
  std::int64_t directory = 0;
  for (std::size_t index = 0; index < all.size(); ++index) {
    const Stack& stack = all[index].stack;
    const Element image = root.insert_child_before("Image", annotations);
    state(image, "ID", "Image:", index);
    if (!stack.name.empty()) state(image, "Name", clean_utf8(stack.name));
    add_pixels(image, index, all[index], directory, style, remarks);
    add_modulo(image, index, stack, annotations);
    directory += stack.pages();
  }
  if (annotations.first_child().empty()) root.remove_child(annotations);
  return xml_text(document);
}

}  // namespace pixfuse::io
