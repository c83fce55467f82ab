// Blur takes more from an image's fine detail than from its coarse. The ratio of the two does not
// depend on exposure, and at a common size it does not depend on resolution. It is taken of second
// derivatives: that of gradients is under 3 for any clean outline, and so mostly measures texture.
// Noise raises it, and a subject may be all that is sharp. So the noise is subtracted, cell by
// cell, and the sharpest cells that have contrast speak for the photo.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include "core/fail.hpp"
#include "engine/memory_needed.hpp"
#include "focus/plane.hpp"
#include "focus/survey.hpp"
#include "pixfuse/focus.hpp"

namespace pixfuse {
namespace focus {
namespace {

/// A larger photo is shrunk to this.
constexpr std::int64_t kCommonSide = 1024;
/// A smaller one gets smaller blurs and cells, down to this share. Below it a thumbnail is judged
/// at its own scale, or it would be condemned for being small.
constexpr double kLeastScale = 0.6;
/// A few cells may be an accident: a date stamp, a glint.
constexpr std::size_t kDecidingRank = 8;
/// A cell counts if its coarse energy is this share of the third strongest cell's, and this many
/// times that of the photo's noise.
constexpr double kLeastContrast = 0.2;
constexpr double kClearOfNoise = 4;

/// The noise is read in the cell that this share of the cells are quieter than.
constexpr double kQuietShare = 0.25;
/// Demosaicing and JPEG smooth noise, so it may be this many times what single pixels show.
constexpr double kMostHiddenNoise = 3.75;
/// Even the quiet cells may be texture, as of fabric or tissue. Its power rises at least this much
/// from the fine scale to the coarse, which that of noise does not. From there to the broad scale
/// it rises at most this much, and that of a blurred scene by more.
constexpr double kFirstRiseOfTexture = 14;
constexpr double kSecondRiseOfTexture = 4.5;
/// The cells that score highest are those that chance gave more noise.
constexpr double kNoiseMargin = 1.5;
/// The variance of rounding to whole numbers, and the precision of floats after filtering.
constexpr double kRoundingVariance = 0.1;
constexpr double kFloatPrecision = 1e-6;
/// A frame of noise has about the same power at the broad scale as at the coarse; a scene has four
/// times as much. And its strong cells are little stronger than its quiet ones.
constexpr double kWhiteWithin = 2.1;
constexpr double kEvenWithin = 3.2;
constexpr std::int64_t kFewestCellsForNoise = 6;
/// Hot pixels make it uneven, but its total power stays this close to white.
constexpr double kSpecksWithin = 1.25;

/// Shake leaves the edges along it sharp, so each direction is judged too. It is charged this share
/// of the strongest direction's coarse energy, and forgiven this factor, as scenes have a grain.
constexpr double kCrossShare = 0.3;
constexpr double kGrainAllowance = 1.9;
/// A direction with less than this share had nothing to blur, as along stripes or a horizon.
constexpr double kLeastShareOfDirection = 0.03;
/// Takes a ratio of 6.5, which parts sharp photos from blurred ones, to a score of 3.
constexpr double kScoreExponent = 0.587;

/// The variance of the white noise that would give the energy of the cell at this quantile.
double power_at(const Energies& energies, double share) {
  std::vector<double> sorted = energies.cells;
  std::ranges::sort(sorted);
  return sorted[std::lround(share * static_cast<double>(sorted.size() - 1))] / energies.gain;
}

/// The value of that rank from the top or, among few, the one that a third of them exceed.
double near_top(std::vector<double> values, std::size_t rank) {
  std::ranges::sort(values, std::greater());
  return values[std::min(rank, values.size() / 3)];
}

bool is_all_noise(const Survey& found) {
  if (found.columns * found.rows < kFewestCellsForNoise) return false;
  const Energies& coarse = found.laplacian.coarse;
  const double redness = power_at(found.broad, 0.5) / power_at(coarse, 0.5);
  const double strong = near_top(coarse.cells, kDecidingRank) / coarse.gain;
  const auto total = [](const Energies& energies) {
    return std::accumulate(energies.cells.begin(), energies.cells.end(), 0.0) / energies.gain;
  };
  const auto is_within = [](double ratio, double limit) {
    return ratio < limit && ratio > 1 / limit;
  };
  return is_within(redness, kWhiteWithin) &&
         (strong < kEvenWithin * power_at(coarse, kQuietShare) ||
          is_within(total(found.broad) / total(coarse), kSpecksWithin));
}

/// From 0 to 1.
double texture_in_quiet_cells(const Survey& found) {
  const double fine = power_at(found.laplacian.fine, kQuietShare);
  const double coarse = power_at(found.laplacian.coarse, kQuietShare);
  if (fine <= 0 || coarse <= 0) return 0;
  // A limit that is met counts in full, and one that is missed by half not at all.
  const auto share = [](double fit) { return std::clamp(2 * fit - 1, 0.0, 1.0); };
  const double second_rise = power_at(found.broad, kQuietShare) / coarse;
  return share(coarse / fine / kFirstRiseOfTexture) * share(2 - second_rise / kSecondRiseOfTexture);
}

/// The variance of the noise, from the quiet parts.
double noise_in(const Survey& found) {
  const double fine = power_at(found.laplacian.fine, kQuietShare);
  double noise = std::min(fine, kMostHiddenNoise * power_at(found.patches, kQuietShare));
  // Noise has power at every scale and in every direction, which a fine ruling has not.
  noise = std::min(noise, power_at(found.broad, 0.5));
  for (const Detail& direction : found.directions)
    noise = std::min(noise, kMostHiddenNoise * power_at(direction.fine, kQuietShare));
  return noise * (1 - texture_in_quiet_cells(found));
}

std::vector<std::size_t> cells_with_contrast(const Survey& found, double noise) {
  const Energies& coarse = found.laplacian.coarse;
  std::vector<std::size_t> cells;
  std::vector<double> contrasts;
  for (std::size_t i = 0; i < coarse.cells.size(); ++i) {
    if (coarse.cells[i] / coarse.gain > kClearOfNoise * noise) {
      cells.push_back(i);
      contrasts.push_back(coarse.cells[i]);
    }
  }
  if (cells.empty()) return cells;
  const double enough = kLeastContrast * near_top(contrasts, 2);
  std::erase_if(cells, [&](std::size_t i) { return coarse.cells[i] < enough; });
  return cells;
}

double above_noise(const Detail& detail, std::size_t cell, double noise) {
  return detail.fine.cells[cell] - kNoiseMargin * noise * detail.fine.gain;
}

/// The ratio in the direction that is blurred most.
double least_directed_ratio(const Survey& found, std::span<const std::size_t> cells, double noise) {
  double least = HUGE_VAL;
  for (const Detail& direction : found.directions) {
    std::vector<double> ratios;
    std::vector<double> shares;
    for (const std::size_t i : cells) {
      double strongest = 0;
      for (const Detail& other : found.directions)
        strongest = std::max(strongest, other.coarse.cells[i]);
      shares.push_back(direction.coarse.cells[i] / strongest);
      ratios.push_back(above_noise(direction, i, noise) /
                       (direction.coarse.cells[i] + kCrossShare * strongest));
    }
    if (near_top(shares, kDecidingRank) < kLeastShareOfDirection) continue;
    least = std::min(least, near_top(ratios, kDecidingRank));
  }
  return least;
}

struct Verdict {
  double score;
  std::int64_t sharpest_cell;
};

/// None if there is nothing to judge by. `precision` is the variance that rounding gave the pixels.
std::optional<Verdict> judge_survey(const Survey& found, double precision) {
  if (is_all_noise(found)) return std::nullopt;
  const Detail& detail = found.laplacian;
  const double noise = noise_in(found);
  const std::vector<std::size_t> cells = cells_with_contrast(found, std::max(noise, precision));
  if (cells.empty()) return std::nullopt;

  std::vector<double> ratios;
  for (const std::size_t i : cells)
    ratios.push_back(above_noise(detail, i, noise) / detail.coarse.cells[i]);
  const double ratio = std::min(near_top(ratios, kDecidingRank),
                                kGrainAllowance * least_directed_ratio(found, cells, noise));
  return Verdict{
      std::pow(std::max(ratio, 1.0), kScoreExponent),
      static_cast<std::int64_t>(cells[std::ranges::max_element(ratios) - ratios.begin()])};
}

/// The photo in gray at the common size, with its own units. Takes its memory off `options`.
Plane at_common_size(const ConstView& photo, Options& options) {
  const Format& format = photo.format();
  Pipeline steps = format.alpha ? Pipeline().flatten() : Pipeline();
  steps = steps.gray().convert(Type::f32, {{"scale", 1}});
  if (std::max(format.width, format.height) > kCommonSide)
    steps = steps.resize({{"long", static_cast<double>(kCommonSide)}, {"filter", "lanczos"}});
  // A blurred copy is held beside it.
  set_aside(2 * steps.output_format(format, options).frame_bytes(), options);
  Plane plane(steps.run(photo, options));
  if (format.type == Type::f32) fill_holes(plane);
  return plane;
}

}  // namespace
}  // namespace focus

Sharpness sharpness(const ConstView& photo, const Options& given) {
  if (photo.frames() != 1) {
    fail(Category::argument, "sharpness is of one photo, not of ", photo.frames(),
         " frames; take them one at a time");
  }
  const Format& format = photo.format();
  const Sharpness nothing{0, {0, 0, format.width, format.height}};
  Options options = given;
  const focus::Plane common = focus::at_common_size(photo, options);
  options.device = Device::cpu();
  const double mean_square =
      common.cell_means(1, 1, [](double sample) { return sample * sample; }).front();
  // Beyond this, the squares of floats overflow.
  if (!(mean_square < 1e24)) return nothing;

  const Region inside = focus::inside_border(common);
  const double side = static_cast<double>(std::max(common.width(), common.height()));
  const focus::Survey found =
      focus::survey(regions(common.view(), {&inside, 1}).front(),
                    std::max(side / focus::kCommonSide, focus::kLeastScale), options);
  const auto verdict = focus::judge_survey(
      found, format.type == Type::f32 ? mean_square * std::pow(focus::kFloatPrecision, 2)
                                      : focus::kRoundingVariance);
  if (!verdict) return nothing;

  const auto left_of = [&](std::int64_t column) {
    return (inside.x + column * inside.width / found.columns) * format.width / common.width();
  };
  const auto top_of = [&](std::int64_t row) {
    return (inside.y + row * inside.height / found.rows) * format.height / common.height();
  };
  const std::int64_t column = verdict->sharpest_cell % found.columns;
  const std::int64_t row = verdict->sharpest_cell / found.columns;
  return {verdict->score,
          {left_of(column), top_of(row), left_of(column + 1) - left_of(column),
           top_of(row + 1) - top_of(row)}};
}

}  // namespace pixfuse
