#include "cuda/stages/resample_bands.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace pixfuse::cuda {
namespace {

template <std::size_t kCount>
std::array<int, kCount> inverse_of(int (*renumber)(int)) {
  std::array<int, kCount> inverse{};
  for (int i = 0; i < static_cast<int>(kCount); ++i) inverse[renumber(i)] = i;
  return inverse;
}

/// Into the planes of one band. hardware.hpp shows where a lane holds each row and term.
void put_digits(std::int64_t weight, int row, int term, device::Chunk* planes) {
  for (device::Chunk* lanes = planes; weight != 0; lanes += device::kLanes) {
    const auto digit = static_cast<int>(floor_mod(weight + 128, 256)) - 128;
    weight = (weight - digit) / 256;
    device::Chunk& operand = lanes[row % 8 * 4 + term % kSliceTerms / 4];
    operand.word[term / kSliceTerms * 2 + row / 8] |= device::u32{static_cast<device::u8>(digit)}
                                                      << term % 4 * 8;
  }
}

}  // namespace

StripTaps taps_of(const AxisFilter& filter, Type type, const StripSamples& samples) {
  const auto [first, stride, begin, end] = samples;
  const std::int64_t from = std::max({first, begin, std::int64_t{0}});
  const std::int64_t to = std::min({first + kStripSide, end, std::int64_t{filter.size} * stride});
  Footprints footprints(filter, type);
  const Footprint* pixel = nullptr;
  StripTaps taps;
  for (std::int64_t sample = from; sample < to; ++sample) {
    if (pixel == nullptr || sample % stride == 0) pixel = &footprints[sample / stride];
    auto& own = taps[sample - first];
    own.reserve(pixel->weights.size());
    for (std::int64_t tap = 0; tap < std::ssize(pixel->weights); ++tap)
      own.emplace_back((pixel->first + tap) * stride + sample % stride, pixel->weights[tap]);
  }
  return taps;
}

std::vector<int> places_of(const StripTaps& taps) {
  std::vector<int> places;
  for (const auto& result : taps) {
    for (const auto& [place, weight] : result) places.push_back(place);
  }
  std::ranges::sort(places);
  places.erase(std::unique(places.begin(), places.end()), places.end());
  return places;
}

device::u32 take_factor(StripTaps& taps) {
  int factor = 0;
  int largest = 0;
  for (const auto& result : taps) {
    for (const auto& [place, weight] : result) {
      factor = std::gcd(factor, weight);
      largest = std::max(largest, std::abs(weight));
      if (factor > 0 && largest / factor > 127) return 1;
    }
  }
  if (factor == 0) return 1;
  for (auto& result : taps) {
    for (auto& [place, weight] : result) weight /= factor;
  }
  return static_cast<device::u32>(factor);
}

device::Span Bands::add(const StripTaps& taps, int (*result_of)(int), int (*term_of)(int)) {
  const auto [known, is_new] = known_.try_emplace({result_of(2), term_of(4), taps});
  if (!is_new) return known->second;
  const std::size_t band_chunks = static_cast<std::size_t>(planes_) * device::kLanes;
  const std::size_t first = chunks_.size() / band_chunks;
  const auto rows = inverse_of<kStripSide>(result_of);
  const auto terms = inverse_of<kBandTerms>(term_of);
  for (int result = 0; result < kStripSide; ++result) {
    for (const auto& [place, weight] : taps[result]) {
      const std::size_t band = first + place / kBandTerms;
      chunks_.resize(std::max(chunks_.size(), (band + 1) * band_chunks));
      put_digits(weight, rows[result], terms[place % kBandTerms], &chunks_[band * band_chunks]);
    }
  }
  return known->second = {static_cast<device::u32>(first),
                          static_cast<device::u32>(chunks_.size() / band_chunks - first)};
}

}  // namespace pixfuse::cuda
