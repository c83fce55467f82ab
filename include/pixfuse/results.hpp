// What a pipeline gives: images and measurements, each under the name that `output` gave it.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "pixfuse/device.hpp"
#include "pixfuse/format.hpp"
#include "pixfuse/image.hpp"
#include "pixfuse/view.hpp"

namespace pixfuse {

/// How the values of one frame lie: as an array, last axis fastest, whose cells each hold all the
/// fields. `stats` has the axis `channel`, and the fields `min`, `max`, `mean` and `deviation`.
struct ValueShape {
  struct Axis {
    std::string name;
    std::int64_t length = 0;

    auto operator<=>(const Axis&) const = default;
  };

  std::vector<Axis> axes = {};  ///< None for a lone cell, such as a count.
  std::vector<std::string> fields = {};

  /// The number of values.
  [[nodiscard]] std::int64_t size() const;
  /// Of each value, as in `score`, `mean[0]` or `histogram[2][255]`.
  [[nodiscard]] std::vector<std::string> names() const;

  auto operator<=>(const ValueShape&) const = default;
};

/// What a measurement gives: the same named values for each frame.
struct Measurements {
  std::vector<std::string> names;  ///< As in `ValueShape::names`.
  std::vector<double> values;      ///< Frame by frame, in the order of `names`.
  ValueShape shape = {};
  std::string output = {};  ///< The result's name. Empty in a pipeline with no `output`.

  [[nodiscard]] double at(std::string_view name, std::int64_t frame = 0) const;
};

/// What one result is, for inputs of one format.
struct ResultFormat {
  std::string name;        ///< Empty in a pipeline with no `output`.
  Format format;           ///< Of the image that is stored or measured.
  ValueShape values = {};  ///< It has no fields if the result is an image.

  [[nodiscard]] bool is_image() const { return values.fields.empty(); }
};

/// All the results for one input, by their names.
struct Results {
  std::map<std::string, Image> images;  ///< They lie where the input does.
  std::map<std::string, Measurements> measurements;
};

/// The caller's memory for one result, as in `{"mask", view}` or `{"score", span}`.
struct Target {
  struct Values {
    std::span<double> span;  ///< Frame by frame.
    Device memory;
  };

  /// The image lies where the input does.
  Target(std::string name, const View& image) : name(std::move(name)), memory(image) {}
  /// So do the values, unless `where` is `Device::cpu()`. The call then waits for them.
  Target(std::string name, std::span<double> values, Device where = {})
      : name(std::move(name)), memory(Values{values, where}) {}

  std::string name;  ///< Letter case is ignored.
  std::variant<View, Values> memory;
};

/// One for each result, in any order.
using Targets = std::vector<Target>;

}  // namespace pixfuse
