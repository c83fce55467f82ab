// Bringing a source's own description of its stack up to date, so that all else in it is kept.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "io/samples.hpp"
#include "pixfuse/io.hpp"

namespace pixfuse::io {

/// What a pipeline has made of a page.
struct PageChange {
  struct State {
    Size size;
    int channels = 1;
    SampleCode code;

    bool operator==(const State&) const = default;
  };

  State before;
  State after;
  /// The new size of a pixel, over the old one.
  double pixel_width = 1;
  double pixel_height = 1;

  bool operator==(const PageChange&) const = default;
};

/// `changes` starts with that of the page which has the description, and `now` is what still holds
/// for that page. Empty if it cannot be mended.
std::string updated_description(std::string_view text, std::span<const PageChange> changes,
                                const Microscopy& now);

}  // namespace pixfuse::io
