// The steps that cut, extend or mirror the canvas, and change no pixel.
#include <algorithm>
#include <array>
#include <cmath>

#include "steps/geometry/framing.hpp"
#include "steps/geometry/placing.hpp"
#include "steps/missing_samples.hpp"
#include "steps/open_numbers.hpp"
#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

using RuleKind = scalar::AxisRule::Kind;

/// How many halves of what a pad adds come before the image, across and down.
struct Anchor {
  const char* name;
  int across;
  int down;
};

constexpr std::array kAnchors{
    Anchor{"topleft", 0, 0},    Anchor{"top", 1, 0},    Anchor{"topright", 2, 0},
    Anchor{"left", 0, 1},       Anchor{"centre", 1, 1}, Anchor{"right", 2, 1},
    Anchor{"bottomleft", 0, 2}, Anchor{"bottom", 1, 2}, Anchor{"bottomright", 2, 2}};

scalar::Sides sides_of(const Step& step, std::string_view name) {
  return {step.get<Size>(name).width, step.get<Size>(name).height};
}

void check_crop(const Step& step) {
  if (step.has("at") && step.changes("round"))
    step.refuse_value("round", "round= says how a crop is centred; leave it out, or leave out at=");
}

Framing crop_framing(const Step& step, const Format& format) {
  const scalar::Sides size = sides_of(step, "size");
  if (!step.has("at")) {
    return {.part = part_of(step.changes("round") ? RuleKind::centre_down : RuleKind::centre, size),
            .border = {BorderRule::constant, empty_pixel(format)}};
  }
  Framing framing{.part = part_of(RuleKind::place, size)};
  framing.part.x.offset = static_cast<int>(step.get<Numbers>("at")[0]);
  framing.part.y.offset = static_cast<int>(step.get<Numbers>("at")[1]);
  return framing;
}

bool suits(const Framing& framing, const Format& format) {
  return framing.part.x(format.width).is_allowed && framing.part.y(format.height).is_allowed;
}

void lower_open_crop(const Step& step, Graph& graph) {
  const scalar::Sides source = size_of(graph.output());
  const scalar::Sides size = sides_of(step, "size");
  if (size.width > source.width || size.height > source.height) refuse_open(step);
  const std::vector<Number> at = numbers_of(step, "at", graph);
  const auto require_within = [&](const Number& offset, std::int64_t spare) {
    graph.require({{offset}, [spare](const double* value) {
                     return *value == std::floor(*value) && *value <= static_cast<double>(spare);
                   }});
  };
  require_within(at[0], source.width - size.width);
  require_within(at[1], source.height - size.height);
  append_warp(graph, {scalar::Warping::Kind::window, true, source, size}, at,
              {BorderRule::constant});
}

void lower_crop(const Step& step, Graph& graph) {
  if (step.is_open("at")) return lower_open_crop(step, graph);
  const Format format = graph.output();
  const Framing framing = crop_framing(step, format);
  if (!suits(framing, format)) {
    step.refuse_value("at", "a crop of ", to_text(step.get<Size>("size")), " at ",
                      framing.part.x.offset, ',', framing.part.y.offset,
                      " does not fit the image here, which is ", format.width, 'x', format.height,
                      "; move or shrink it, or pad the image first");
  }
  append_framing(graph, framing);
}

void check_pad(const Step& step) {
  int ways = 0;
  for (const char* name : {"margins", "to", "multiple"}) ways += step.has(name) ? 1 : 0;
  if (ways != 1) step.refuse("pad needs its margins, or else one of to= and multiple=");
  if (step.has("margins") && step.changes("anchor"))
    step.refuse_value("anchor", "an anchor is used only by to= and multiple=; leave it out");
  check_border(step);
}

Framing pad_framing(const Step& step, const Format& format) {
  Framing framing{.border = border_of(step, format)};
  if (const auto* margins = step.get_if<Numbers>("margins")) {
    const auto margin = [&](std::size_t side) {
      return static_cast<int>((*margins)[side % margins->size()]);
    };
    framing.part = {{RuleKind::margins, margin(2), margin(0)},
                    {RuleKind::margins, margin(3), margin(1)}};
    return framing;
  }
  framing.part = step.has("to") ? part_of(RuleKind::extend, sides_of(step, "to"))
                                : part_of(RuleKind::multiple, sides_of(step, "multiple"));
  const Anchor& anchor =
      *std::ranges::find(kAnchors, step.get<std::string>("anchor"), &Anchor::name);
  framing.part.x.offset = anchor.across;
  framing.part.y.offset = anchor.down;
  return framing;
}

void lower_pad(const Step& step, Graph& graph) {
  const Format format = graph.output();
  const Framing framing = pad_framing(step, format);
  if (!suits(framing, format)) {
    step.refuse_value("to", "the image here is ", format.width, 'x', format.height,
                      ", so no margin brings it to ", to_text(step.get<Size>("to")),
                      "; resize or crop it first");
  }
  append_framing(graph, framing);
}

Framing flip_framing(const Step& step, const Format& /*format*/) {
  Framing framing;
  (step.get<std::string>("direction") == "horizontal" ? framing.part.x : framing.part.y).kind =
      RuleKind::flip;
  return framing;
}

}  // namespace

Descriptor crop_step() {
  return {
      .name = "crop",
      .summary = "Cuts out a rectangle",
      .formula =
          "Centred unless placed: the margin before it rounds half to even. A centred crop that is "
          "larger than the image adds zeros, the odd one right or below.",
      .example = "crop 48x32",
      .parameters =
          {
              {"size", sides(kMaxSide), "the result's size", Given::bare_always},
              opened({"at", list("two whole numbers from 0, X,Y", {2}, whole_number(0, kMaxSide)),
                      "the top left pixel; the crop must then fit"}),
              {"round", word({"even", "down"}),
               "down centres as Hugging Face does: the odd pixel is cut after the image, or added "
               "before it",
               Given::by_name, "even"},
          },
      .check = check_crop,
      .lower = lower_crop,
      .framing = crop_framing,
  };
}

Descriptor pad_step() {
  const ValueType margins =
      list("whole numbers from 0: N, X,Y or L,T,R,B", {1, 2, 4}, whole_number(0, kMaxSide));
  std::vector<std::string> anchors;
  anchors.reserve(kAnchors.size());
  for (const Anchor& anchor : kAnchors) anchors.emplace_back(anchor.name);
  return {
      .name = "pad",
      .summary = "Adds margins",
      .formula = "The result at (x, y) is the source, or its border, at (x - L, y - T).",
      .example = "pad 8 border=mirror",
      .parameters = with_border(
          {
              {"margins", margins, "left, top, right and bottom", Given::bare},
              {"to", sides(kMaxSide), "the result's size, in place of margins"},
              {"multiple", sides(kMaxSide), "what the result's sides are to be multiples of"},
              {"anchor", word(anchors),
               "where to= and multiple= leave the image; centred, the odd pixel comes last",
               Given::by_name, "topleft"},
          },
          BorderRule::constant),
      .check = check_pad,
      .lower = lower_pad,
      .framing = pad_framing,
  };
}

Descriptor flip_step() {
  return {
      .name = "flip",
      .summary = "Mirrors the image",
      .formula = "horizontal swaps left and right; vertical swaps top and bottom.",
      .example = "flip horizontal",
      .parameters = {{"direction", word({"horizontal", "vertical"}), "the way that pixels move",
                      Given::bare_always}},
      .lower = lower_framing,
      .framing = flip_framing,
  };
}

}  // namespace pixfuse::steps
