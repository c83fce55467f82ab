// See kernels/banded_resample.hpp.
#include <algorithm>
#include <map>
#include <numeric>

#include "core/numbers.hpp"
#include "cuda/stages/ahead.hpp"
#include "cuda/stages/band.hpp"
#include "cuda/stages/stages.hpp"

namespace pixfuse::cuda {
namespace {

using device::kLanes;
using device::kWeightPlanes;
using device::u32;

constexpr int kStripSide = 16;
constexpr int kBandTerms = 2 * kSliceTerms;
/// The bands take about 100 bytes for each sample along a side of the source or the result.
constexpr std::int64_t kLongestBandedSide = 1 << 15;

/// The weight of each term in each of a strip's results.
using Weights = std::array<std::array<std::int32_t, kBandTerms>, kStripSide>;

/// The strips of many ratios repeat each other's bands, and then share them.
class Bands {
 public:
  /// Returns the index of the first. The functions renumber the rows and terms of operand A.
  u32 add(const std::vector<Weights>& run, int (*result_of)(int), int (*term_of)(int)) {
    const auto first = static_cast<u32>(chunks_.size() / kWeightPlanes / kLanes);
    const auto [known, is_new] = firsts_.try_emplace({term_of(4), run}, first);
    if (!is_new) return known->second;
    for (const Weights& weights : run) {
      chunks_.resize(chunks_.size() + std::size_t{kWeightPlanes} * kLanes);
      device::Chunk* planes = &*(chunks_.end() - kWeightPlanes * kLanes);
      for (int row = 0; row < kStripSide; ++row) {
        for (int term = 0; term < kBandTerms; ++term) {
          put(weights[result_of(row)][term_of(term)], row, term, planes);
        }
      }
    }
    return first;
  }

  [[nodiscard]] const std::vector<device::Chunk>& chunks() const { return chunks_; }

 private:
  static void put(std::int32_t weight, int row, int term, device::Chunk* planes) {
    for (int plane = 0; weight != 0; ++plane) {
      const int digit = floor_mod(weight + 128, 256) - 128;
      weight = (weight - digit) / 256;
      device::Chunk& operand = planes[plane * kLanes + row % 8 * 4 + term % kSliceTerms / 4];
      operand.word[term / kSliceTerms * 2 + row / 8] |= u32{static_cast<device::u8>(digit)}
                                                        << term % 4 * 8;
    }
  }

  std::vector<device::Chunk> chunks_;
  std::map<std::pair<int, std::vector<Weights>>, u32> firsts_;
};

int byte_of_term(int term) {
  return term % kSliceTerms / 4 * 8 + term / kSliceTerms * 4 + term % 4;
}
int row_of_either_term(int term) {
  return term / kSliceTerms * kSliceTerms + row_of_term(term % kSliceTerms);
}

/// For each of a strip's results, the places of its taps and their weights.
using StripTaps = std::array<std::vector<std::pair<int, std::int32_t>>, kStripSide>;

/// `first` counts samples along the axis, which has `stride` of them for each position.
StripTaps taps_of(const AxisFilter& filter, std::int64_t first, int stride) {
  StripTaps taps;
  Footprint pixel;
  for (int i = 0; i < kStripSide; ++i) {
    const std::int64_t sample = first + i;
    if (sample < 0 || sample >= filter.size * stride) continue;
    if (i == 0 || sample % stride == 0) pixel = footprint(filter, sample / stride, Type::u8);
    for (std::int64_t tap = 0; tap < std::ssize(pixel.weights); ++tap) {
      taps[i].emplace_back((pixel.first + tap) * stride + sample % stride, pixel.weights[tap]);
    }
  }
  return taps;
}

/// In order, and each once.
std::vector<int> places_of(const StripTaps& taps) {
  std::vector<int> places;
  for (const auto& result : taps) {
    for (const auto& [place, weight] : result) places.push_back(place);
  }
  std::ranges::sort(places);
  places.erase(std::unique(places.begin(), places.end()), places.end());
  return places;
}

template <class TermOf>
std::vector<Weights> spread(const StripTaps& taps, std::int64_t terms, TermOf term_of) {
  std::vector<Weights> run(ceil_div(terms, kBandTerms));
  for (int i = 0; i < kStripSide; ++i) {
    for (const auto& [place, weight] : taps[i]) {
      const auto term = term_of(place);
      run[term / kBandTerms][i][term % kBandTerms] = weight;
    }
  }
  return run;
}

/// Divides the weights by the factor that leaves each a single digit. Returns 1 if there is none.
u32 take_factor(StripTaps& taps) {
  std::int32_t factor = 0;
  std::int32_t largest = 0;
  for (const auto& result : taps) {
    for (const auto& [place, weight] : result) {
      if (weight < 0) return 1;
      factor = std::gcd(factor, weight);
      largest = std::max(largest, weight);
    }
  }
  if (factor == 0 || largest / factor > 127) return 1;
  for (auto& result : taps) {
    for (auto& [place, weight] : result) weight /= factor;
  }
  return factor;
}

class BandedResampleStage final : public StripStage {
 public:
  BandedResampleStage(const Resample& resample, NodeId input, const Format& format)
      : StripStage({format.channels, kStripSide, device::kWordBytes, 1, kStripSide, kStripSide}),
        resample_(resample),
        input_(input),
        format_(format) {}

  [[nodiscard]] bool takes_points() const override { return true; }

  void write(const Site& site) const override {
    const Region& covered = site.work.covered;
    Bands bands;
    std::vector<device::BandSpan> columns;
    for (const std::int64_t left : site.domain.lefts) {
      for (int x = covered.left; x < covered.right; x += kStripSide) {
        columns.push_back(across(left * format_.channels + x, bands));
      }
    }
    std::vector<device::BandSpan> rows;
    std::vector<device::Chunk> batches;
    for (const int top : site.domain.tops) {
      for (int y = covered.top; y < covered.bottom; y += kStripSide)
        rows.push_back(down(top + y, bands, batches));
    }

    write_fetch_ahead(site, input_, format_, resample_);
    KernelWriter& kernel = site.kernel;
    kernel.include("banded_resample.hpp");
    const device::BandedResampleData data{kernel.table(columns), kernel.table(rows),
                                          kernel.table(batches), kernel.table(bands.chunks()),
                                          static_cast<u32>(format_.row_bytes())};
    kernel.run(
        kernel.argument(instance("BandedResample", site.strips(), kernel.slot_of(input_)), data),
        site.block, site.points, site.output);
  }

 private:
  /// The ratios must not change the kernel, so this is the cost of a usual reduction.
  [[nodiscard]] double cost(int /*rows*/) const override { return 400; }

  /// A block that makes much of a small image leaves most of the GPU idle.
  void complete(Work& work) const override {
    work.waits = work.covered.width() * work.covered.height() / 4096.0;
  }

  device::BandSpan across(std::int64_t first_byte, Bands& bands) const {
    StripTaps taps = taps_of(resample_.x, first_byte, format_.channels);
    const u32 factor = take_factor(taps);
    const std::vector<int> places = places_of(taps);
    if (places.empty()) return {};
    const int start = round_down(places.front(), 8);
    const auto run =
        spread(taps, places.back() + 1 - start, [&](int place) { return place - start; });
    return {static_cast<u32>(start), static_cast<u32>(run.size()),
            bands.add(run, byte_of_row, byte_of_term), factor};
  }

  device::BandSpan down(int first_row, Bands& bands, std::vector<device::Chunk>& batches) const {
    StripTaps taps = taps_of(resample_.y, first_row, 1);
    const u32 factor = take_factor(taps);
    std::vector<int> rows = places_of(taps);
    if (rows.empty()) return {};
    const auto run = spread(taps, std::ssize(rows), [&](int row) {
      return std::ranges::lower_bound(rows, row) - rows.begin();
    });
    const auto first_batch = static_cast<u32>(batches.size() / 8);

    rows.resize(run.size() * kBandTerms, int{rows.back()});
    batches.resize(batches.size() + 8 * run.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      batches[(first_batch + i / kBandTerms) * 8 + i % 8].word[i % kBandTerms / 8] = rows[i];
    }
    return {first_batch, static_cast<u32>(run.size()), bands.add(run, in_order, row_of_either_term),
            factor};
  }

  Resample resample_;
  NodeId input_;
  Format format_;
};

}  // namespace

std::unique_ptr<Stage> banded_resample_stage(const Resample& resample, NodeId input,
                                             const Format& format) {
  const std::int64_t longest =
      std::max({resample.x.source, resample.x.size, resample.y.source, resample.y.size});
  if (format.type != Type::u8 || resample.weigh_alpha || longest > kLongestBandedSide)
    return nullptr;
  return std::make_unique<BandedResampleStage>(resample, input, format);
}

}  // namespace pixfuse::cuda
