#include <optional>
#include <utility>

#include "core/limits.hpp"
#include "steps/geometry/framing.hpp"
#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

using FilterShape = AxisFilter::Shape;
using SizeRule = scalar::SizeRule;

/// 0 if it is not given.
std::int64_t side(const Step& step, std::string_view name) {
  return step.has(name) ? static_cast<std::int64_t>(step.get<double>(name)) : 0;
}

/// The size that `WxH`, or `width=` with `height=`, asks for.
std::optional<scalar::Sides> named_size(const Step& step) {
  if (const auto* size = step.get_if<Size>("size")) return {{size->width, size->height}};
  if (step.has("size")) return {{side(step, "size"), side(step, "size")}};
  if (step.has("width") && step.has("height")) return {{side(step, "width"), side(step, "height")}};
  return std::nullopt;
}

bool fits_by(const Step& step, std::string_view way) {
  return step.has("fit") && step.get<std::string>("fit") == way;
}

bool is_like(const Step& step, std::string_view library) {
  return step.has("like") && step.get<std::string>("like").starts_with(library);
}

SizeRule size_rule(const Step& step) {
  using enum SizeRule::Kind;
  SizeRule rule{.enlarges = step.get<bool>("enlarge"),
                .longest = side(step, "max"),
                .most_area = side(step, "max_area"),
                .least_area = side(step, "min_area")};
  if (const auto size = named_size(step)) {
    rule.kind = step.has("fit") ? (fits_by(step, "cover") ? cover : inside) : stretch;
    rule.to = *size;
  } else if (step.has("scale")) {
    rule.kind = scale;
    rule.scale = step.get<double>("scale");
  } else {
    for (const auto& [name, kind] : {std::pair{"width", width},
                                     {"height", height},
                                     {"long", is_like(step, "pillow") ? longer_in_doubles : longer},
                                     {"short", shorter},
                                     {"multiple", multiple}}) {
      if (!step.has(name)) continue;
      rule.kind = kind;
      rule.to = {side(step, name), side(step, name)};
    }
  }
  return rule;
}

void check_limits(const Step& step) {
  if (step.has("max") && !step.has("short"))
    step.refuse_value("max", "max= limits the longer side for short=; by itself, write long=");
  for (const char* name : {"min_area", "max_area"}) {
    if (step.has(name) && !step.has("multiple"))
      step.refuse_value(name, name, "= is used only with multiple=; for any sides, add multiple=1");
  }
  if (step.has("max_area") && side(step, "min_area") > side(step, "max_area"))
    step.refuse_value("min_area", "min_area= is more than max_area=");
  if (step.has("multiple") && !step.get<bool>("enlarge"))
    step.refuse_value("enlarge", "multiple= may have to stretch a side; leave out enlarge=");
}

void check_like(const Step& step) {
  if (!step.has("like")) return;
  const auto& filter = step.get<std::string>("filter");
  if (is_like(step, "opencv") && filter != "linear" && filter != "nearest")
    step.refuse_value("filter", "like=opencv takes filter=linear or filter=nearest");
  if (is_like(step, "pillow") && (filter == "area" || filter == "floor"))
    step.refuse_value("filter", "Pillow has no such filter; use linear, cubic, lanczos or nearest");
  if (is_like(step, "pillow") && !step.get<bool>("antialias"))
    step.refuse_value("antialias", "Pillow always antialiases; leave out antialias= or like=");
}

void check_resize(const Step& step) {
  int ways = step.has("width") || step.has("height") ? 1 : 0;
  for (const char* name : {"size", "scale", "long", "short", "multiple"})
    ways += step.has(name) ? 1 : 0;
  if (ways != 1) {
    step.refuse(
        "resize takes exactly one of: WxH, scale=, width= and/or height=, long=, short=, "
        "multiple=");
  }
  if (const auto* lone = step.get_if<double>("size"); lone != nullptr && !step.has("fit")) {
    step.refuse_value("size", "a lone number is ambiguous: write ", *lone, 'x', *lone,
                      ", width=", *lone, ", height=", *lone, ", long=", *lone, " or short=", *lone,
                      ", or add fit=");
  }
  if (step.has("fit") && !named_size(step)) {
    step.refuse_value("fit", "fit= needs a size to fit, as in 'resize 640x480 fit=pad'");
  }
  if (step.changes("fill") && !fits_by(step, "pad")) {
    step.refuse_value("fill", "a fill is used only by fit=pad; add that, or leave the fill out");
  }
  if (!step.get<bool>("antialias") && step.get<std::string>("filter") == "area") {
    step.refuse_value("antialias",
                      "filter=area always antialiases; use filter=linear with antialias=false");
  }
  check_limits(step);
  check_like(step);
}

FilterShape shape_of(const Step& step) {
  const auto& filter = step.get<std::string>("filter");
  if (is_like(step, "opencv"))
    return filter == "nearest" ? FilterShape::opencv_nearest : FilterShape::opencv_linear;
  if (filter == "nearest")
    return is_like(step, "pillow") ? FilterShape::pillow_nearest : FilterShape::nearest;
  if (filter == "floor") return FilterShape::floor;
  if (filter == "cubic") return FilterShape::cubic;
  if (filter == "lanczos") return FilterShape::lanczos;
  return filter == "area" ? FilterShape::area : FilterShape::linear;
}

Framing::Resizing resizing_of(const Step& step, const Format& source) {
  Framing::Resizing resizing{size_rule(step), shape_of(step), step.get<bool>("antialias")};
  if (step.has("scale")) resizing.scale = step.numbers("scale").front();
  if (AxisFilter{.shape = resizing.shape}.picks()) {
    resizing.antialias = false;
    return resizing;
  }
  if (step.has("like") && source.alpha) {
    step.refuse_value("like",
                      "the image here has alpha, which that library treats in its own way; ",
                      "first put rgb or flatten, or leave out like=");
  }
  if (is_like(step, "opencv")) {
    if (source.type != Type::u8) {
      step.refuse_value("like", "OpenCV's results for ", to_string(source.type), " depend on the ",
                        "processor; write antialias=false in place of like=, for the same filter");
    }
    resizing.antialias = false;
  }
  if (is_like(step, "pillow")) {
    resizing.order =
        is_like(step, "pillow13") ? scalar::PassOrder::pillow13 : scalar::PassOrder::pillow12;
  }
  resizing.weigh_alpha = source.alpha;
  return resizing;
}

Framing resize_framing(const Step& step, const Format& source) {
  Framing framing{resizing_of(step, source)};
  const scalar::Sides size = framing.resizing.value().rule.to;
  if (fits_by(step, "pad")) {
    framing.part = part_of(scalar::AxisRule::Kind::centre, size);
    framing.border.fill = fill_of(step, source);
  }
  if (fits_by(step, "cover")) framing.part = part_of(scalar::AxisRule::Kind::trim, size);
  return framing;
}

void lower_resize(const Step& step, Graph& graph) {
  // Only a `Fit` follows an open scale, so this graph serves only as an example for one.
  if (step.is_open("scale"))
    graph.require({step.numbers("scale"), [](const double* /*scale*/) { return false; }});
  lower_framing(step, graph);
}

}  // namespace

Descriptor resize_step() {
  const ValueType length = whole_number(1, kMaxSide);
  const ValueType area = whole_number(1, kDefaultMaxPixels);
  ValueType size = either(length, sides(kMaxSide));
  size.accepts = concat("WxH (or N, with fit=), from 1 to ", kMaxSide);
  return {
      .name = "resize",
      .summary = "Changes the size, without aliasing",
      .formula =
          "From s samples to d, with f = max(s / d, 1) and c = (x + 0.5) s / d, sample j weighs "
          "K((j + 0.5 - c) / f). Samples outside the image are dropped, and the rest normalised. K "
          "is a triangle, a cubic with a = -0.5, or three lobes of Lanczos; with area, the weights "
          "are the covered areas. Weights have 22 fraction bits for u8, and 30 otherwise; f32 is "
          "summed as doubles. The horizontal pass comes first, and is rounded and saturated. Alpha "
          "weighs the colours. filter=nearest reads index (2 x + 1) s / (2 d), and filter=floor x "
          "s / d, rounded down. A computed side rounds half up, but short= truncates; it is at "
          "least 1.",
      .example = "resize 64 fit=pad fill=114",
      .parameters =
          {
              {"size", size, "the result's size", Given::bare},
              opened({"scale", positive_number(kMaxSide), "multiplies both sides"}, Open::in_fit),
              {"width", length, "the result's width; alone, it keeps the aspect"},
              {"height", length, "the result's height; alone, it keeps the aspect"},
              {"long", length, "the result's longer side"},
              {"short", length, "the result's shorter side"},
              {"max", length, "with short=, the most for the longer side, as DETR limits it"},
              {"multiple", length,
               "the sides are the nearest multiples of this, as Qwen2-VL picks them"},
              {"min_area", area, "with multiple=, the least pixels; the sides then round up"},
              {"max_area", area, "with multiple=, the most pixels; the sides then round down"},
              {"fit", word({"inside", "pad", "cover"}),
               "keeps the aspect: within the size; that, centred on the fill; or filling the size, "
               "cropped at the centre"},
              fill_parameter("what fit=pad adds"),
              {"enlarge", flag(), "whether a side may be stretched", Given::by_name, "true"},
              {"filter", word({"linear", "cubic", "lanczos", "area", "nearest", "floor"}),
               "how samples are weighed or picked", Given::by_name, "linear"},
              {"antialias", flag(), "if false, f is 1", Given::by_name, "true"},
              {"like", word({"opencv", "pillow", "pillow13"}),
               "gives that library's bytes for u8: opencv never antialiases, and Pillow 12 and 13 "
               "each take some shapes height first"},
          },
      .check = check_resize,
      .lower = lower_resize,
      .framing = resize_framing,
  };
}

}  // namespace pixfuse::steps
