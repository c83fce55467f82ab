#include "focus/survey.hpp"

#include <algorithm>
#include <cmath>

#include "focus/plane.hpp"
#include "pixfuse/pipeline.hpp"

namespace pixfuse::focus {
namespace {

// In pixels, at a scale of 1.
constexpr double kCellSide = 32;
constexpr std::int64_t kPatchesAlongCell = 4;  ///< Noise is read in patches, between the edges.
constexpr double kCoarseSigma = 2;
constexpr double kBroadSigma = 4;

using Stencil = std::vector<std::vector<double>>;

/// The picture after one blur.
class Scale {
 public:
  Scale(const ConstView& picture, double sigma, const Options& options)
      : options_(options), blurred_(blur(sigma).run(picture, options)), impulse_(impulse(sigma)) {}

  [[nodiscard]] Energies energies(const Stencil& stencil, std::int64_t columns,
                                  std::int64_t rows) const {
    static const Pipeline kSquare = Pipeline::parse("multiply (add 0)");
    const Pipeline squares = Pipeline().convolve(stencil).then(kSquare);
    const Plane means(squares.resize(columns, rows, {{"filter", "area"}}).run(blurred_, options_));
    const double gain = Plane(squares.run(impulse_, options_)).cell_means(1, 1).front();
    return {means.cell_means(columns, rows), gain};
  }

 private:
  static Pipeline blur(double sigma) { return sigma > 0 ? Pipeline().gaussian(sigma) : Pipeline(); }

  /// One pixel, blurred. Before that its mean square is 1, as that of the noise is.
  [[nodiscard]] Image impulse(double sigma) const {
    constexpr std::int64_t kSide = 41;
    std::array<float, kSide * kSide> samples{};
    samples[samples.size() / 2] = kSide;
    return blur(sigma).run(ConstView(samples.data(), {kSide, kSide, 1, Type::f32}), options_);
  }

  Options options_;
  Image blurred_;
  Image impulse_;
};

}  // namespace

Survey survey(const ConstView& picture, double scale, const Options& options) {
  const Stencil laplacian{{0, 1, 0}, {1, -4, 1}, {0, 1, 0}};
  const std::array<Stencil, 4> directions{Stencil{{1, -2, 1}}, Stencil{{1}, {-2}, {1}},
                                          Stencil{{0.5, 0, 0}, {0, -1, 0}, {0, 0, 0.5}},
                                          Stencil{{0, 0, 0.5}, {0, -1, 0}, {0.5, 0, 0}}};
  const auto cells_along = [&](std::int64_t length) {
    return std::max<std::int64_t>(std::lround(static_cast<double>(length) / kCellSide / scale), 1);
  };
  Survey found{scale, cells_along(picture.format().width), cells_along(picture.format().height)};
  const auto at = [&](double sigma) { return Scale(picture, sigma * scale, options); };
  found.patches =
      at(0).energies(laplacian, kPatchesAlongCell * found.columns, kPatchesAlongCell * found.rows);
  found.broad = at(kBroadSigma).energies(laplacian, found.columns, found.rows);
  for (const auto& [sigma, part] :
       {std::pair(kFineSigma, &Detail::fine), std::pair(kCoarseSigma, &Detail::coarse)}) {
    const Scale blurred = at(sigma);
    found.laplacian.*part = blurred.energies(laplacian, found.columns, found.rows);
    for (std::size_t i = 0; i < directions.size(); ++i)
      found.directions[i].*part = blurred.energies(directions[i], found.columns, found.rows);
  }
  return found;
}

}  // namespace pixfuse::focus
