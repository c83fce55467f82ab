#include "cpu/stages/windows/fourier.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "core/interrupt.hpp"
#include "cpu/stages/rows/padded_row.hpp"
#include "cpu/stages/rows/window_rows.hpp"
#include "primitives/types.hpp"

namespace pixfuse::cpu {
namespace {

constexpr int kPanel = Complexes::kCount;

/// Percival's bound (Mathematics of Computation 72, 2003), to first order: each of the three
/// transforms errs at each level by a sum, a product and a twiddle.
double greatest_error(int side, double greatest_sample, double kernel_norm) {
  constexpr double kUnit = 0x1p-53;
  constexpr double kPerLevel = 1 + 2.24 + 2;
  const double tile_norm = std::numbers::sqrt2 * greatest_sample * side;
  return tile_norm * kernel_norm * kUnit * kPerLevel * (3 * 2 * std::log2(side) + 1);
}

struct Spectrum {
  std::vector<std::complex<f64>> twiddles;
  std::vector<Complexes> kernel;
};

Spectrum spectrum_of(const Linear& linear, Index side, const FourierKernels& kernels) {
  Spectrum spectrum{{}, std::vector<Complexes>(side * side / kPanel)};
  for (Index k = 0; k < side / 2; ++k) {
    const long double angle = -2 * std::numbers::pi_v<long double> * k / side;
    spectrum.twiddles.emplace_back(std::cos(angle), std::sin(angle));
  }
  // Turned about the origin, the kernel makes a correlation of the convolution.
  std::vector<Complexes> tile(spectrum.kernel.size());
  const Taps& taps = std::get<Dense>(linear.weights).taps;
  for (Index i = 0; i < std::ssize(taps); ++i) {
    const Index x = floor_mod(-(i % linear.reach.width()), side);
    const Index y = floor_mod(-(i / linear.reach.width()), side);
    tile[x / kPanel * side + y].real[x % kPanel] =
        static_cast<f64>(taps[i]) / static_cast<f64>(side * side);
  }
  kernels.transform(spectrum.twiddles, tile.data(), spectrum.kernel.data());
  return spectrum;
}

/// Works through a band of rows at a time, in tiles that overlap by the window. The kernel is real,
/// so the real and the imaginary part of a tile each carry a piece of the band.
template <class T>
class FourierStage final : public Stage {
 public:
  FourierStage(Summands input, Index side, const Spectrum& spectrum, const FourierKernels& kernels)
      : input_(std::move(input.stage), input.window),
        padded_(input.window),
        spectrum_(spectrum),
        kernels_(kernels),
        channels_(input.window.channels),
        side_(side),
        piece_width_(side - input.window.x.side() + 1),
        band_height_(side - input.window.y.side() + 1),
        tile_(spectrum.kernel.size()),
        spare_(tile_.size()) {}

  void start(const Frame& frame, const Region& region) override {
    input_.start(frame, region);
    padded_.start(region.columns);
    region_ = region;
    covered_ = input_.window().y.covered(region.rows);
    next_ = covered_.begin;
    rows_.reserve(side_, padded_.covered_samples());
    sums_.reserve(std::min(band_height_, region.rows.size()), region.columns.size() * channels_);
  }

  const Byte* produce(Index y, Byte* out) override {
    const Index place = (y - region_.rows.begin) % band_height_;
    if (place == 0) make_band(y - region_.rows.begin);
    std::copy_n(sums_.at(place), region_.columns.size() * channels_, row_of<f64>(out));
    return out;
  }

 private:
  using Part = std::array<f64, kPanel> Complexes::*;

  /// `top` counts from the region's first row.
  void make_band(Index top) {
    const Index height = std::min(side_, covered_.size() - top);
    for (; next_ < covered_.begin + top + height; ++next_) {
      std::copy_n(input_.row(next_), input_.samples(), padded_.inside());
      padded_.pad();
      std::copy_n(padded_.covered(), padded_.covered_samples(), rows_.advance());
    }
    const Index pieces = ceil_div(region_.columns.size(), piece_width_) * channels_;
    for (Index piece = 0; piece < pieces; piece += 2) {
      stop_if_interrupted();  // a band of large tiles can take seconds
      fill(&Complexes::real, piece, {top, top + height});
      fill(&Complexes::imaginary, piece + 1, {top, top + height});
      kernels_.convolve(spectrum_.twiddles, spectrum_.kernel.data(), tile_.data(), spare_.data());
      const Index results = std::min(band_height_, region_.rows.size() - top);
      take(&Complexes::real, piece, results);
      take(&Complexes::imaginary, piece + 1, results);
    }
  }

  /// A piece is one channel of a stretch of the band.
  [[nodiscard]] Index left_of(Index piece) const { return piece / channels_ * piece_width_; }

  /// Calls `move(k, k * channels)` for the first places of a panel's row, unrolled when it can be.
  template <class Move>
  void for_each_place(Index count, Move move) const {
    if (count >= kPanel && channels_ == 1) {
#pragma GCC unroll 8
      for (int k = 0; k < kPanel; ++k) move(k, k);
    } else {
      for (Index k = 0; k < std::min<Index>(count, kPanel); ++k) move(k, k * channels_);
    }
  }

  void fill(Part part, Index piece, Span rows) {
    const Index left = left_of(piece);
    const Index width = padded_.covered_samples() / channels_ - left;
    Complexes* next = tile_.data();
    for (Index x = 0; x < side_; x += kPanel) {
      const Index first = (left + x) * channels_ + piece % channels_;
      for (Index y = 0; y < side_; ++y) {
        const T* row = rows_.at((rows.begin + y) & (side_ - 1));
        std::array<f64, kPanel>& samples = next++->*part;
        const Index given = y < rows.size() ? width - x : 0;
        if (given < kPanel) samples = {};
        for_each_place(given, [&](Index k, Index i) { samples[k] = row[first + i]; });
      }
    }
  }

  void take(Part part, Index piece, Index rows) {
    constexpr f64 kRounder = 0x1.8p52;  // doubles this large have no fraction
    constexpr Index kRowsAtOnce = 8;    // more would be too many streams of stores
    const Index left = left_of(piece);
    const Index width = std::min(piece_width_, region_.columns.size() - left);
    for (Index top = 0; top < rows; top += kRowsAtOnce) {
      for (Index x = 0; x < width; x += kPanel) {
        const Index first = (left + x) * channels_ + piece % channels_;
        for (Index y = top; y < std::min(top + kRowsAtOnce, rows); ++y) {
          const std::array<f64, kPanel> sums = tile_[x / kPanel * side_ + y].*part;
          f64* row = sums_.at(y) + first;
          for_each_place(width - x,
                         [&](Index k, Index i) { row[i] = sums[k] + kRounder - kRounder; });
        }
      }
    }
  }

  WindowRows<T> input_;
  PaddedRow<T> padded_;
  const Spectrum& spectrum_;
  const FourierKernels& kernels_;
  int channels_;
  Index side_;
  Index piece_width_;
  Index band_height_;
  std::vector<Complexes> tile_;
  std::vector<Complexes> spare_;
  Region region_;
  Span covered_;
  Index next_ = 0;  ///< The first row not yet in the ring.
  Ring<T> rows_;
  Ring<f64> sums_;
};

}  // namespace

std::optional<FourierPlan> fourier_plan(const Linear& linear, const Format& input) {
  const auto* dense = std::get_if<Dense>(&linear.weights);
  const SumRange range = sum_range(linear, white(input.type));
  if (dense == nullptr || linear.weigh_alpha ||
      !Division<f64>::serves(range, linear.bias, linear.divisor))
    return std::nullopt;

  double squares = 0;
  double terms = 0;
  for (const std::int64_t tap : dense->taps) {
    squares += static_cast<double>(tap) * static_cast<double>(tap);
    terms += tap != 0 ? 1 : 0;
  }
  // Measured with AVX-512; only their ratios matter.
  constexpr double kSecondsPerPointLevel = 1.5e-9;
  const bool is_narrow = Division<u32>::serves(range, linear.bias, linear.divisor);
  double best = terms * (!is_narrow ? 0.07e-9 : (input.type == Type::u8 ? 0.014e-9 : 0.035e-9));

  std::optional<FourierPlan> plan;
  for (int side = 64; side <= 2048; side *= 2) {
    if (side < std::max(linear.reach.width(), linear.reach.height())) continue;
    if (greatest_error(side, white(input.type), std::sqrt(squares)) > 0.4) break;
    const Index pieces = ceil_div(input.width, side - linear.reach.width() + 1) * input.channels;
    const Index tiles =
        ceil_div(pieces, 2) * ceil_div(input.height, side - linear.reach.height() + 1);
    const double levels = std::log2(side) * (side > 128 ? 1.3 : 1);  // larger tiles leave the cache
    const double seconds = static_cast<double>(tiles) * side * side * levels *
                           kSecondsPerPointLevel /
                           static_cast<double>(input.width * input.height * input.channels);
    if (seconds < best) plan = {side, best = seconds};
  }
  return plan;
}

Sums fourier_sums(Summands input, int side, const Operation& operation) {
  const Spectrum& spectrum = operation.tables(
      [&] { return spectrum_of(operation.as<Linear>(), side, operation.kernels); });
  return {with_one_of<u8, u16>(input.window.number, [&]<class T>(T) -> StagePtr {
    return std::make_unique<FourierStage<T>>(std::move(input), side, spectrum, operation.kernels);
  })};
}

}  // namespace pixfuse::cpu
