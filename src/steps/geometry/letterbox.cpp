#include "core/limits.hpp"
#include "steps/geometry/framing.hpp"
#include "steps/meaning.hpp"
#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

/// Ultralytics' gray, which is 114 of 255, unless a fill is written. It is opaque.
Pixel letterbox_fill(const Step& step, const Format& format) {
  if (step.has("fill")) return pixel_of(step, "fill", format);
  const double level = needed_white(step, format, "give a fill=") * 114 / 255;
  Pixel fill{};
  fill.fill(format.type == Type::f32 ? static_cast<float>(level) : scalar::nearest_whole(level));
  if (format.alpha) fill[format.channels - 1] = white(format.type);
  return fill;
}

Framing letterbox_framing(const Step& step, const Format& format) {
  const scalar::Sides size{step.get<Size>("size").width, step.get<Size>("size").height};
  const bool as_opencv = format.type == Type::u8 && !format.alpha;
  return {
      Framing::Resizing{{.kind = scalar::SizeRule::Kind::letterbox, .to = size},
                        as_opencv ? AxisFilter::Shape::opencv_linear : AxisFilter::Shape::linear,
                        /*antialias=*/false,
                        format.alpha},
      part_of(scalar::AxisRule::Kind::centre, size),
      {BorderRule::constant, letterbox_fill(step, format)}};
}

}  // namespace

Descriptor letterbox_step() {
  return {
      .name = "letterbox",
      .summary = "Fits the image into a size and centres it, as YOLO models expect",
      .formula =
          "Ultralytics' LetterBox(auto=False). With r the lesser of W / width and H / height, a "
          "side becomes side * r, in doubles, with halves rounded to even. It resizes like=opencv, "
          "and the odd pixel of a margin comes last. Types other than u8, and images with alpha, "
          "are resized as by antialias=false.",
      .example = "letterbox 64",
      .parameters =
          {
              {"size", sides(kMaxSide), "the result's size", Given::bare_always},
              {"fill", colour(),
               "the margins; by default 114 for u8, and that gray in other types"},
          },
      .lower = lower_framing,
      .framing = letterbox_framing,
  };
}

}  // namespace pixfuse::steps
