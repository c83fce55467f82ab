#include "io/sample_survey.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <span>

#include "core/fail.hpp"
#include "io/rows.hpp"
#include "primitives/types.hpp"

namespace pixfuse::io {
namespace {

/// Normalised tensors, and most of a picture in HDR, stay within this of 0.
constexpr float kFarFromWhite = 4;
/// So many samples, spread over the page, tell well enough where most of them lie.
constexpr std::size_t kSurveyedSamples = 1 << 16;

bool is_marked(float sample, float mark) {
  return std::isnan(mark) ? std::isnan(sample) : sample == mark;
}

template <class Sample>
void replace_marked(std::span<Sample> samples, float mark, double replacement, Type type) {
  if (std::is_integral_v<Sample> &&
      !(replacement >= 0 && replacement <= white(type) && replacement == std::trunc(replacement))) {
    fail(Category::argument, "--nodata (nodata) must be a whole number from 0 to ", white(type),
         " for samples of ", to_string(type), ", not ", replacement);
  }
  std::ranges::replace_if(
      samples, [mark](Sample sample) { return is_marked(sample, mark); },
      static_cast<Sample>(replacement));
}

/// ArcGIS and others mark with the lowest float, but state it with too few digits.
float mark_as_used(std::span<const float> samples, float stated) {
  constexpr float kShortened = 3.4028e38F;
  const float extreme = std::copysign(std::numeric_limits<float>::max(), stated);
  const bool is_short_for_it =
      std::abs(stated) >= kShortened && std::abs(stated) < std::abs(extreme);
  return is_short_for_it && std::ranges::find(samples, extreme) != samples.end() ? extreme : stated;
}

/// Missing samples have no say.
bool is_mostly_far_from_white(std::span<const float> samples, std::size_t row_samples,
                              std::optional<float> mark) {
  // A stride with no factor in common with a row visits every column and channel.
  std::size_t stride = samples.size() / kSurveyedSamples + 1;
  while (std::gcd(stride, row_samples) != 1) ++stride;
  std::int64_t majority = 0;
  for (std::size_t i = 0; i < samples.size(); i += stride) {
    if (std::isfinite(samples[i]) && samples[i] != mark)
      majority += std::abs(samples[i]) > kFarFromWhite ? 1 : -1;
  }
  return majority > 0;
}

}  // namespace

bool has_sample(const ConstView& page, float value) {
  bool found = false;
  with_sample(page.format().type, [&]<class Sample>(Sample) {
    for_each_span(page, [&](std::span<const std::byte> bytes) {
      for (std::size_t at = 0; !found && at < bytes.size(); at += sizeof(Sample)) {
        Sample sample;
        std::memcpy(&sample, &bytes[at], sizeof sample);
        found = is_marked(sample, value);
      }
    });
  });
  return found;
}

Meaning survey_samples(const View& page, Meaning stated, std::optional<double> replacement) {
  const Format& format = page.format();
  return with_sample(format.type, [&]<class Sample>(Sample) {
    const std::span samples(reinterpret_cast<Sample*>(page.data()),
                            format.frame_bytes() / sizeof(Sample));
    Meaning meaning = stated;
    if constexpr (std::is_floating_point_v<Sample>) {
      if (meaning.no_data) meaning.no_data = mark_as_used(samples, *meaning.no_data);
      if (meaning.white == kFullRange &&
          is_mostly_far_from_white(samples, format.width * format.channels, meaning.no_data))
        meaning.white.reset();
    }
    if (!meaning.no_data) return meaning;
    const float mark = *meaning.no_data;
    const bool has_marks = has_sample(page, mark);
    if (has_marks && replacement) replace_marked(samples, mark, *replacement, format.type);
    if (!has_marks || replacement) meaning.no_data.reset();
    return meaning;
  });
}

}  // namespace pixfuse::io
