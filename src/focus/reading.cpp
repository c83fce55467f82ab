#include "focus/reading.hpp"

#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "engine/memory_needed.hpp"
#include "focus/plane.hpp"

namespace pixfuse::focus {
namespace {

constexpr std::string_view kAutomatic = "auto";
constexpr std::int64_t kShrinkage = 4;
/// A highlight is this many times its channel's mean. A white background is none.
constexpr double kHighlightOverMean = 1.5;
/// A cell with more of its pixels missing has no score.
constexpr double kMostMissingInCell = 0.5;
/// The bytes for each pixel that filling holes may take: a copy, and two lists of places.
constexpr std::int64_t kBytesToFill = 20;

Pipeline focus_step(const std::string& measure, const std::string& more = "") {
  if (measure.find_first_of("|#\n") != measure.npos || measure.find("grid") != measure.npos) {
    fail(Category::argument, "'", measure,
         "' is more than a measure; give its name and parameters, as in 'smoothed sigma=2'");
  }
  return Pipeline::parse(concat("focus ", measure == kAutomatic ? "smoothed" : measure, more));
}

/// Frames of one sweep may differ in type.
double full_scale(Type type) { return type == Type::u8 ? 255 : type == Type::u16 ? 65535 : 1; }

double highlight_in(const Measurements& stats) {
  double highlight = 0;
  for (int channel = 0; std::ranges::count(stats.names, concat("max[", channel, ']')); ++channel) {
    const double top = stats.at(concat("max[", channel, ']'));
    if (top >= kHighlightOverMean * stats.at(concat("mean[", channel, ']')))
      highlight = std::max(highlight, top);
  }
  return highlight;
}

/// Half the work, and any spot that matters is two rows high.
ConstView even_rows(const ConstView& frame) {
  Format format = frame.format();
  format.height = (format.height + 1) / 2;
  return {frame.data(), format, {.pitch = 2 * frame.pitch(), .device = frame.device()}};
}

}  // namespace

Meter::Meter(const FocusOptions& options)
    : automatic_(options.measure == kAutomatic),
      columns_(options.columns),
      rows_(options.rows),
      score_(focus_step(options.measure)),
      cell_scores_(focus_step(options.measure, concat(" grid=", columns_, 'x', rows_))),
      cell_energies_(as_floats_.gaussian(1).then(
          focus_step("tenengrad", concat(" grid=", columns_, 'x', rows_)))) {}

FrameReadings Meter::read(const ConstView& frame, Options run) {
  FrameReadings readings = scores_of(frame, run);
  if (!std::isfinite(readings.whole.score)) return read_with_holes(frame, std::move(run));
  if (automatic_) read_light(frame, std::move(run), readings);
  return readings;
}

FrameReadings Meter::scores_of(const ConstView& frame, const Options& run) const {
  FrameReadings readings{{score_.measure(frame, run).values.front()}};
  if (cells() > 0) {
    const Measurements scores = cell_scores_.measure(frame, run);
    readings.cells.reserve(cells());
    for (const double score : scores.values) readings.cells.push_back({score});
  }
  return readings;
}

FrameReadings Meter::read_with_holes(const ConstView& frame, Options run) {
  const auto pixels = frame.format().width * frame.format().height;
  set_aside(pixels * kBytesToFill, run);
  Plane plane(gray_.then(as_floats_).run(frame, run));
  const std::vector<double> missing = plane.cell_means(
      columns_, rows_, [](float sample) { return std::isfinite(sample) ? 0.0 : 1.0; });
  const double share = static_cast<double>(fill_holes(plane)) / static_cast<double>(pixels);

  FrameReadings readings = scores_of(plane.view(), run);
  if (automatic_ && share < 1) read_light(plane.view(), std::move(run), readings);
  readings.whole.missing = share;
  for (int i = 0; i < cells(); ++i) {
    if (missing[i] > kMostMissingInCell) readings.cells[i] = {};
  }
  return readings;
}

void Meter::read_light(const ConstView& frame, Options run, FrameReadings& readings) {
  const Format& format = frame.format();
  if (format != shrink_format_) {
    // Each cell gets a whole number of pixels.
    const auto shrunk = [](std::int64_t length, int cells) {
      return cells * std::max<std::int64_t>((length / cells + kShrinkage / 2) / kShrinkage, 1);
    };
    shrink_ = gray_.resize(shrunk(format.width, columns_), shrunk(format.height, rows_),
                           {{"filter", "area"}});
    shrink_format_ = format;
  }
  const double white = full_scale(format.type);
  Reading& whole = readings.whole;
  const Measurements gray = level_.measure(frame, run);
  whole.level = gray.at("mean[0]") / white;
  if (format.channels > 1 || highlight_in(gray) > 0)
    whole.highlight = highlight_in(highlights_.measure(even_rows(frame), run)) / white;

  const Format small_format = shrink_.output_format(format, run);
  set_aside(small_format.frame_bytes() + small_format.width * small_format.height * 4, run);
  const Image small = shrink_.run(frame, run);
  whole.coarse_energy = energy_.measure(small, run).values.front() / (white * white);
  if (cells() == 0) return;

  const std::vector<double> energies = cell_energies_.measure(small, run).values;
  const Plane plane(as_floats_.run(small, run));
  const std::vector<double> levels = plane.cell_means(columns_, rows_);
  plane.visit_cells(columns_, rows_, [&](std::size_t cell, float sample) {
    readings.cells[cell].brightest = std::max(readings.cells[cell].brightest, sample / white);
  });
  for (int i = 0; i < cells(); ++i) {
    Reading& cell = readings.cells[i];
    cell.level = levels[i] / white;
    cell.coarse_energy = energies[i] / (white * white);
    whole.brightest = std::max(whole.brightest, cell.brightest);
  }
}

}  // namespace pixfuse::focus
