// Where a frame goes in a result: the sizes that `resize` picks, and the parts that crops, pads and
// flips take. Steps work that out for one size on the host. A GPU does so for each frame or box.
#pragma once

#include "primitives/scalar/functions.hpp"

namespace pixfuse::scalar {

struct Sides {
  i64 width = 0;
  i64 height = 0;
};

/// How the size that a frame is resampled to follows from its own.
struct SizeRule {
  enum class Kind {
    keep,
    stretch,    ///< To `to`.
    inside,     ///< These three keep the aspect, as do most below.
    cover,      //
    letterbox,  ///< Inside, in doubles, with halves rounded to even.
    scale,
    width,  ///< To `to.width`, as for those below.
    height,
    longer,
    longer_in_doubles,
    shorter,   ///< Unless the longer side would then pass `longest`.
    multiple,  ///< Sides that are multiples of it, and an area within the bounds.
  };

  Kind kind = Kind::keep;
  bool enlarges = true;
  Sides to = {};
  double scale = 1;
  i64 longest = 0;  ///< 0 for no limit, as for the next.
  i64 most_area = 0;
  i64 least_area = 0;

  /// Each side is at least 1.
  [[nodiscard]] Sides operator()(Sides from) const {
    const Sides size = wanted(from);
    const auto side = [&](i64 length, i64 own) {
      return greatest<i64>(enlarges ? length : least(length, own), 1);
    };
    return {side(size.width, from.width), side(size.height, from.height)};
  }

 private:
  template <class Side>
  static Sides each(Sides from, Side side) {
    return {static_cast<i64>(side(static_cast<double>(from.width))),
            static_cast<i64>(side(static_cast<double>(from.height)))};
  }

  /// Times `numerator / denominator`, rounded half up.
  static Sides in_proportion(Sides from, i64 numerator, i64 denominator) {
    return {(2 * from.width * numerator + denominator) / (2 * denominator),
            (2 * from.height * numerator + denominator) / (2 * denominator)};
  }

  static double ratio(i64 a, i64 b) { return static_cast<double>(a) / static_cast<double>(b); }

  [[nodiscard]] Sides wanted(Sides from) const {
    const i64 longer = greatest(from.width, from.height);
    switch (kind) {
      case Kind::keep: return from;
      case Kind::stretch: return to;
      case Kind::letterbox: {
        const double factor = least(ratio(to.width, from.width), ratio(to.height, from.height));
        return each(from, [&](double side) { return round_half_even(side * factor); });
      }
      case Kind::scale:
        // The nudge keeps a decimal tie a tie: in binary, 50 * 0.29 falls just short of 14.5.
        return each(
            from, [&](double side) { return round_half_away<i64>(side * scale * (1 + 0x1p-50)); });
      case Kind::longer_in_doubles:
        return each(from, [&](double side) { return side * ratio(to.width, longer) + 0.5; });
      case Kind::shorter: return by_shorter_side(from);
      case Kind::multiple: return in_multiples(from);
      default: break;
    }
    const bool is_wider = from.width * to.height > from.height * to.width;
    const bool by_width = kind == Kind::width || (kind == Kind::inside && is_wider) ||
                          (kind == Kind::cover && !is_wider) ||
                          (kind == Kind::longer && from.width == longer);
    return in_proportion(from, by_width ? to.width : to.height,
                         by_width ? from.width : from.height);
  }

  /// The limit is applied as DETR does, in its own doubles.
  [[nodiscard]] Sides by_shorter_side(Sides from) const {
    const i64 shorter = least(from.width, from.height);
    const i64 longer = greatest(from.width, from.height);
    Sides size{to.width, longer * to.width / shorter};  // the shorter side first
    if (longest > 0 &&
        ratio(longer, shorter) * static_cast<double>(to.width) > static_cast<double>(longest)) {
      const double exact = ratio(longest * shorter, longer);
      size = {static_cast<i64>(round_half_even(exact)),
              static_cast<i64>(exact * static_cast<double>(longer) / static_cast<double>(shorter))};
      if (size.width == shorter) return from;
    }
    return from.width < from.height ? size : Sides{size.height, size.width};
  }

  /// As Qwen2-VL does, in its own doubles.
  [[nodiscard]] Sides in_multiples(Sides from) const {
    const auto unit = static_cast<double>(to.width);
    const i64 area = from.width * from.height;
    Sides size = each(from, [&](double side) { return round_half_even(side / unit) * unit; });
    if (most_area > 0 && size.width * size.height > most_area) {
      const double shrink = root(ratio(area, most_area));
      size = each(from, [&](double side) { return round_down(side / shrink / unit) * unit; });
    } else if (size.width * size.height < least_area) {
      const double grow = root(ratio(least_area, area));
      size = each(from, [&](double side) { return -round_down(-(side * grow / unit)) * unit; });
    }
    return {greatest(size.width, to.width), greatest(size.height, to.width)};
  }
};

/// Index `i` of a result shows index `start + i * step` of its source, which may be outside it.
struct AxisPart {
  i64 length = 0;
  i64 start = 0;
  int step = 1;
  bool is_allowed = true;  ///< Otherwise its step refuses a source of that length.
};

/// How such a part follows from the length of the source.
struct AxisRule {
  enum class Kind {
    keep,
    flip,
    /// `length` of it. A margin to cut rounds half to even, as torchvision's does; of one to add,
    /// the odd pixel comes last.
    centre,
    centre_down,  ///< The same, but the start rounds down.
    trim,         ///< As `centre`, but it adds nothing.
    place,        ///< `length` from `offset` on, which must be inside.
    margins,      ///< Adds `offset` before it, and `length` after.
    extend,       ///< Adds up to `length`, of which `offset` halves come before it.
    multiple,     ///< The same, up to a multiple of `length`.
  };

  Kind kind = Kind::keep;
  int length = 0;
  int offset = 0;

  [[nodiscard]] AxisPart operator()(i64 source) const {
    const i64 spare = source - length;
    switch (kind) {
      case Kind::keep: return {source};
      case Kind::flip: return {source, source - 1, -1};
      case Kind::trim:
        if (spare < 0) return {source};
        [[fallthrough]];
      case Kind::centre: return {length, spare / 2 + (spare % 4 == 3 ? 1 : 0)};
      case Kind::centre_down: return {length, spare >> 1};
      case Kind::place: return {length, offset, 1, offset <= spare};
      case Kind::margins: return {offset + source + length, -offset};
      case Kind::extend: return {length, spare * offset / 2, 1, spare <= 0};
      case Kind::multiple: break;
    }
    const i64 added = (length - source % length) % length;
    return {source + added, -added * offset / 2};
  }
};

/// Several parts, one taken of the other. Only the indices from `begin` up to `end` show the first
/// source; the others were outside it at some time.
struct AxisView {
  static AxisView whole(i64 length) { return {{length}, 0, length}; }

  void take(const AxisRule& rule) {
    const AxisPart next = rule(part.length);
    const i64 first = next.step > 0 ? begin - next.start : next.start + 1 - end;
    end = clamped<i64>(first + (end - begin), 0, next.length);
    begin = clamped<i64>(first, 0, end);
    part = {next.length, part.start + next.start * part.step, part.step * next.step,
            part.is_allowed && next.is_allowed};
  }

  AxisPart part;
  i64 begin = 0;
  i64 end = 0;
};

/// Which axis is resampled first. That matters, since samples are rounded in between.
enum class PassOrder { width_first, pillow12, pillow13 };

constexpr bool is_height_first(PassOrder order, Sides from, Sides to) {
  if (order == PassOrder::width_first || to.height >= from.height) return false;
  if (order == PassOrder::pillow12) return from.height > 100 * from.width;
  return from.height - to.height > 2 * (from.width - to.width);
}

/// One axis of a frame, on its way to the result.
struct AxisPlacement {
  AxisView source;  ///< Of the frame: what is resampled.
  i64 size = 0;     ///< That it is resampled to.
  AxisView result;  ///< Of that.

  /// False where a step would refuse the frame.
  [[nodiscard]] bool is_allowed() const { return source.part.is_allowed && result.part.is_allowed; }
};

struct FramePlacement {
  AxisPlacement x;
  AxisPlacement y;
  bool is_height_first = false;
};

/// Some parts that add no margin, one resampling, and more parts.
struct alignas(8) Fitting {
  static constexpr int kMostParts = 6;

  struct Rules {
    AxisRule x;
    AxisRule y;
  };

  SizeRule size_rule = {};
  PassOrder order = PassOrder::width_first;
  int parts_before = 0;  ///< The resampling.
  int part_count = 0;
  Rules parts[kMostParts] = {};

  /// `scale` stands in for that of the size rule.
  [[nodiscard]] FramePlacement place(Sides frame, double scale) const {
    SizeRule rule = size_rule;
    rule.scale = scale;
    FramePlacement placed;
    take(0, parts_before, frame, placed.x.source, placed.y.source);
    const Sides from{placed.x.source.part.length, placed.y.source.part.length};
    const Sides to = rule(from);
    placed.x.size = to.width;
    placed.y.size = to.height;
    placed.is_height_first = is_height_first(order, from, to);
    take(parts_before, part_count, to, placed.x.result, placed.y.result);
    return placed;
  }

 private:
  void take(int first, int end, Sides of, AxisView& x, AxisView& y) const {
    x = AxisView::whole(of.width);
    y = AxisView::whole(of.height);
    for (int i = first; i < end; ++i) {
      x.take(parts[i].x);
      y.take(parts[i].y);
    }
  }
};

/// The pixels of one axis of a frame that lie between two edges of a box.
struct BoxSide {
  /// Each edge goes to the nearest whole pixel, and then into the frame. NaN leaves no pixel.
  static BoxSide between(double from, double to, i64 size) {
    const auto edge = [&](double place) {
      return static_cast<i64>(clamped(round_down(place + 0.5), 0.0, static_cast<double>(size)));
    };
    return from < to ? BoxSide{edge(from), edge(to) - edge(from)} : BoxSide{};
  }

  i64 first = 0;
  i64 length = 0;
};

}  // namespace pixfuse::scalar
