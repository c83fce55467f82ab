#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "pixfuse/io.hpp"

namespace pixfuse::io {

/// The `Microscopy` of each page of a series, in the way that ImageJ and OME state it: most of it
/// once for a channel, and the rest only for the pages that have any.
struct Annotations {
  struct OfPage {
    std::string label = {};
    std::optional<double> time = {};
    std::optional<double> exposure = {};
    std::array<std::optional<Quantity>, 3> stage = {};

    bool operator==(const OfPage&) const = default;
  };

  [[nodiscard]] Microscopy at(std::int64_t page, std::int64_t channel) const;
  /// Pages come in their order. The first of a channel speaks for it.
  void add(std::int64_t page, std::int64_t channel, Microscopy microscopy);

  /// The first channel stands in for those that have no entry.
  [[nodiscard]] const Microscopy& of_channel(std::int64_t channel) const;

  std::vector<Microscopy> channels;
  std::map<std::int64_t, OfPage> pages;
};

/// The levels of one colour in a display table.
inline constexpr int kTableLevels = 256;

/// The display table that goes from black to a colour.
std::vector<std::uint8_t> ramp_to(std::array<std::uint8_t, 3> colour);
/// The one that goes from white to black.
std::vector<std::uint8_t> inverting_table();
/// The colour that a table leads to from black, if that is all that it does.
std::optional<std::array<std::uint8_t, 3>> colour_of_ramp(const std::vector<std::uint8_t>& table);

}  // namespace pixfuse::io
