// What the engine, the planner and the back ends must know of any primitive.
//
// Each primitive has two functions in its own files:
//
//     Traits traits_of(const Mine&, const Format& input);
//     std::string description_of(const Mine&);     // one line, for `explain`
//
// Nothing has a default, so a primitive that leaves something out does not compile.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "core/matrix.hpp"
#include "pixfuse/format.hpp"
#include "primitives/border.hpp"
#include "primitives/reach.hpp"

namespace pixfuse {

/// Which pixels of its input a pixel of the result depends on.
enum class Access {
  storage,      ///< Its own, unchanged: only how it lies in memory differs.
  point,        ///< Its own.
  window,       ///< A rectangle around its own.
  gather,       ///< Some that lie elsewhere.
  whole_frame,  ///< All. The result is numbers, and no image.
};

/// What becomes of samples. Each keeps less of their meaning than the one before.
enum class Effect {
  moved,     ///< They only change places.
  picked,    ///< One of them is chosen, by its value or by a mask.
  averaged,  ///< They are mixed, but an even area keeps its value, so their units hold.
  computed,  ///< They get any other values.
  compared,  ///< They become a mask of 0 and 255.
};

/// The result at (x, y) is the input at (x + dx, y + dy), or else its border.
struct Shift {
  std::int64_t dx = 0;
  std::int64_t dy = 0;
  BorderRule rule = BorderRule::constant;
};

class Traits {
 public:
  /// A point of at most this cost is computed again in each pass that needs it, and not stored.
  static constexpr int kCheapPoint = 32;

  static Traits storage(const Format& result) { return {Access::storage, result, Effect::moved}; }

  static Traits point(const Format& result, Effect effect, int cost, bool uses_position) {
    Traits traits(Access::point, result, effect);
    traits.cost = cost;
    traits.uses_position = uses_position;
    return traits;
  }

  static Traits window(const Format& result, Effect effect, Reach reach, const Border& padding) {
    Traits traits(Access::window, result, effect);
    traits.reach = reach;
    traits.padding = padding;
    return traits;
  }

  static Traits gather(const Format& result, Effect effect, const std::optional<Matrix>& motion,
                       const std::optional<Shift>& shift) {
    Traits traits(Access::gather, result, effect);
    traits.motion = motion;
    traits.shift = shift;
    traits.uses_position = !shift;
    return traits;
  }

  static Traits whole_frame(const Format& input, Reach reach,
                            const std::optional<Border>& padding) {
    Traits traits(Access::whole_frame, input, Effect::computed);
    traits.reach = reach;
    traits.padding = padding;
    return traits;
  }

  /// For a gather that may read any pixel at any time.
  Traits from_memory() && {
    needs_stored_input = true;
    return *this;
  }

  Access access;
  Format result;  ///< Unless the step that adds the primitive names another.
  Effect effect;
  Reach reach = {};  ///< Of a window, or of each term of a reduction.
  /// What to put around the input, so that a window or a reduction needs no edge case.
  std::optional<Border> padding = {};
  /// From a place in the input to its place in the result. Empty if that cannot be worked out.
  std::optional<Matrix> motion = kIdentity;
  std::optional<Shift> shift = {};  ///< If a gather is no more than that.
  /// Whether a part of the image, run by itself, would give other pixels even far from its edges.
  bool uses_position = false;
  bool needs_stored_input = false;
  /// Of a point, in instructions for each sample. Back ends price the others by their own methods.
  int cost = 0;

 private:
  Traits(Access access, Format result, Effect effect)
      : access(access), result(std::move(result)), effect(effect) {}
};

constexpr Format with_type(Format format, Type type) {
  format.type = type;
  return format;
}

constexpr Format with_size(Format format, std::int64_t width, std::int64_t height) {
  format.width = width;
  format.height = height;
  return format;
}

}  // namespace pixfuse
