#include "focus/reading.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/fail.hpp"
#include "engine/memory_needed.hpp"
#include "engine/view_checks.hpp"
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
  FrameReadings readings = read_as_it_is(frame, run);
  return std::isfinite(readings.whole.score) ? readings : read_with_holes(frame, std::move(run));
}

FrameReadings Meter::read_as_it_is(const ConstView& frame, Options run) {
  if (!automatic_) return {{score_.measure(frame, run).values.front()}, cell_scores_of(frame, run)};

  // Three passes need the gray, so it is made once.
  const Format& format = frame.format();
  if (format.channels > 1) {
    const Format gray_format = to_gray(format).output_format(format, run);
    if (!is_gpu(frame.device())) set_aside(gray_format.frame_bytes(), run);
    if (!gray_frame_ || gray_frame_->format() != gray_format ||
        gray_frame_->view().device() != frame.device()) {
      gray_frame_.reset();
      gray_frame_.emplace(gray_format, 1, frame.device());
    }
    to_gray(format).run(frame, *gray_frame_, run);
  }
  const ConstView gray = format.channels > 1 ? std::as_const(*gray_frame_).view() : frame;

  // This is `smoothed`, from its two parts, since the step would add up the level once more.
  const Measurements stats = stats_.measure(gray, run);
  const double level = stats.at("mean[0]");
  const double energy = energy_.measure(gray, run).values.front();
  FrameReadings readings{{energy}, cell_scores_of(gray, run)};
  if (!std::isfinite(energy)) return readings;
  Reading& whole = readings.whole;
  whole.score = level == 0 ? 0 : energy / (level * level);

  const double white = full_scale(format.type);
  whole.level = level / white;
  if (format.channels > 1 || highlight_in(stats) > 0)
    whole.highlight = highlight_in(highlights_.measure(even_rows(frame), run)) / white;
  read_coarse_detail(gray, std::move(run), readings);
  return readings;
}

std::vector<Reading> Meter::cell_scores_of(const ConstView& frame, const Options& run) const {
  std::vector<Reading> readings;
  if (cells() == 0) return readings;
  const Measurements scores = cell_scores_.measure(frame, run);
  readings.reserve(cells());
  for (const double score : scores.values) readings.push_back({score});
  return readings;
}

const Pipeline& Meter::to_gray(const Format& format) const {
  return format.alpha ? flattened_gray_ : gray_;
}

FrameReadings Meter::read_with_holes(const ConstView& frame, Options run) {
  const auto pixels = frame.format().width * frame.format().height;
  set_aside(pixels * kBytesToFill, run);
  Plane plane(to_gray(frame.format()).then(as_floats_).run(frame, run));
  const std::vector<double> missing = plane.cell_means(
      columns_, rows_, [](float sample) { return std::isfinite(sample) ? 0.0 : 1.0; });
  const double share = static_cast<double>(fill_holes(plane)) / static_cast<double>(pixels);

  FrameReadings readings = read_as_it_is(plane.view(), std::move(run));
  readings.whole.missing = share;
  for (int i = 0; i < cells(); ++i) {
    if (missing[i] > kMostMissingInCell) readings.cells[i] = {};
  }
  return readings;
}

void Meter::read_coarse_detail(const ConstView& gray, Options run, FrameReadings& readings) {
  const Format& format = gray.format();
  if (format != shrink_format_) {
    // Each cell gets a whole number of pixels.
    const auto shrunk = [](std::int64_t length, int cells) {
      return cells * std::max<std::int64_t>((length / cells + kShrinkage / 2) / kShrinkage, 1);
    };
    shrink_ = Pipeline().resize(shrunk(format.width, columns_), shrunk(format.height, rows_),
                                {{"filter", "area"}});
    shrink_format_ = format;
  }
  const double white = full_scale(format.type);
  Reading& whole = readings.whole;
  const Format small_format = shrink_.output_format(format, run);
  set_aside(small_format.frame_bytes() + small_format.width * small_format.height * 4, run);
  const Image small = shrink_.run(gray, run);
  whole.coarse_energy = coarse_energy_.measure(small, run).values.front() / (white * white);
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
