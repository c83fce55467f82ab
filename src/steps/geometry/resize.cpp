#include <algorithm>
#include <cmath>

#include "core/limits.hpp"
#include "steps/geometry/placing.hpp"
#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

std::int64_t side(const Step& step, std::string_view name) {
  return static_cast<std::int64_t>(step.get<double>(name));
}

/// `length * to / from`, rounded half up.
std::int64_t in_proportion(std::int64_t length, std::int64_t to, std::int64_t from) {
  return (2 * length * to + from) / (2 * from);
}

std::int64_t scaled(std::int64_t length, double scale) {
  // The nudge keeps a decimal tie a tie: in binary, 50 * 0.29 falls just short of 14.5.
  return std::llround(static_cast<double>(length) * scale * (1 + 0x1p-50));
}

/// The size that `WxH`, or `width=` with `height=`, asks for.
std::optional<Size> named_size(const Step& step) {
  if (const auto* size = step.get_if<Size>("size")) return *size;
  if (step.has("size")) return Size{side(step, "size"), side(step, "size")};
  if (step.has("width") && step.has("height"))
    return Size{side(step, "width"), side(step, "height")};
  return std::nullopt;
}

bool fits_by(const Step& step, std::string_view way) {
  return step.has("fit") && step.get<std::string>("fit") == way;
}

/// Before any padding or cropping. A side may be 0.
Size resampled_size(const Step& step, std::int64_t width, std::int64_t height) {
  const auto scaled_by = [&](std::int64_t to, std::int64_t from) {
    return Size{in_proportion(width, to, from), in_proportion(height, to, from)};
  };
  if (const auto size = named_size(step)) {
    if (!step.has("fit")) return *size;
    const bool wider = width * size->height > height * size->width;
    return wider != fits_by(step, "cover") ? scaled_by(size->width, width)
                                           : scaled_by(size->height, height);
  }
  if (step.has("scale")) {
    const double scale = step.get<double>("scale");
    return {scaled(width, scale), scaled(height, scale)};
  }
  if (step.has("short")) {
    const std::int64_t to = side(step, "short");
    const std::int64_t from = std::min(width, height);
    return {width * to / from, height * to / from};
  }
  const bool by_width = step.has("long") ? width >= height : step.has("width");
  const std::int64_t to = side(step, step.has("long") ? "long" : by_width ? "width" : "height");
  return scaled_by(to, by_width ? width : height);
}

void check_resize(const Step& step) {
  int ways = step.has("width") || step.has("height") ? 1 : 0;
  for (const char* name : {"size", "scale", "long", "short"}) ways += step.has(name) ? 1 : 0;
  if (ways != 1) {
    step.refuse("resize takes exactly one of: WxH, scale=, width= and/or height=, long=, short=");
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
}

Remap picking(const Format& source, const Size& size, bool centred) {
  const auto axis = [&](std::int64_t from, std::int64_t to) {
    return AxisMap{.size = to, .step = 2 * from, .start = centred ? from : 0, .divisor = 2 * to};
  };
  return {
      axis(source.width, size.width), axis(source.height, size.height), {BorderRule::replicate}};
}

Primitive resampling(const Step& step, const Format& source, const Size& size) {
  using Shape = AxisFilter::Shape;
  const auto& filter = step.get<std::string>("filter");
  if (filter == "nearest" || filter == "floor") return picking(source, size, filter == "nearest");
  Shape shape = Shape::linear;
  if (filter == "cubic") shape = Shape::cubic;
  if (filter == "lanczos") shape = Shape::lanczos;
  if (filter == "area") shape = Shape::area;
  const bool antialias = step.get<bool>("antialias");
  return Resample{{source.width, size.width, shape, antialias},
                  {source.height, size.height, shape, antialias},
                  source.alpha};
}

/// Back ends share work out by results. Where each result has a vast area behind it, the two axes
/// are a primitive each, so that the first has many results. They round in between either way.
void append_resampling(Graph& graph, Primitive primitive) {
  constexpr std::int64_t kLargestArea = 1 << 16;
  if (auto* both = std::get_if<Resample>(&primitive)) {
    const std::int64_t across = both->x.source / both->x.size;
    const std::int64_t down = both->y.source / both->y.size;
    if (across > 1 && down > 1 && across * down > kLargestArea) {
      Resample rows = *both;
      rows.y.size = rows.y.source;
      graph.append(rows);
      both->x.source = both->x.size;
    }
  }
  graph.append(std::move(primitive));
}

Size smaller_of(const Size& a, const Size& b) {
  return {std::min(a.width, b.width), std::min(a.height, b.height)};
}

void lower_resize(const Step& step, Graph& graph) {
  const Format source = graph.output();
  Size size = resampled_size(step, source.width, source.height);
  size = {std::max<std::int64_t>(size.width, 1), std::max<std::int64_t>(size.height, 1)};
  if (!step.get<bool>("enlarge")) size = smaller_of(size, {source.width, source.height});
  if (size.width != source.width || size.height != source.height) {
    append_resampling(graph, resampling(step, source, size));
  }
  if (fits_by(step, "pad")) append_centred(graph, *named_size(step), fill_of(step, source));
  if (fits_by(step, "cover")) append_centred(graph, smaller_of(*named_size(step), size), {});
}

}  // namespace

Descriptor resize_step() {
  const ValueType length = whole_number(1, kMaxSide);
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
              {"scale", positive_number(kMaxSide), "multiplies both sides"},
              {"width", length, "the result's width; alone, it keeps the aspect"},
              {"height", length, "the result's height; alone, it keeps the aspect"},
              {"long", length, "the result's longer side"},
              {"short", length, "the result's shorter side"},
              {"fit", word({"inside", "pad", "cover"}),
               "keeps the aspect: within the size; that, centred on the fill; or filling the size, "
               "cropped at the centre"},
              fill_parameter("what fit=pad adds"),
              {"enlarge", flag(), "whether a side may be stretched", Given::by_name, "true"},
              {"filter", word({"linear", "cubic", "lanczos", "area", "nearest", "floor"}),
               "how samples are weighed or picked", Given::by_name, "linear"},
              {"antialias", flag(), "if false, f is 1", Given::by_name, "true"},
          },
      .check = check_resize,
      .lower = lower_resize,
  };
}

}  // namespace pixfuse::steps
