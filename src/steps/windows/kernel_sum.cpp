#include "steps/windows/kernel_sum.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numeric>
#include <vector>

namespace pixfuse::steps {
namespace {

/// The powers of ten of a number's first and last digit: -1 and -3 for 0.125.
struct DigitPlaces {
  int first;
  int last;
};

/// In the shortest text that reads back as the number, which is how a pipeline prints it.
DigitPlaces digit_places(double number) {
  std::array<char, 32> buffer{};
  char* text = buffer.data();
  char* end =
      std::to_chars(text, text + buffer.size(), std::abs(number), std::chars_format::scientific)
          .ptr;
  const char* mark = std::find(text, end, 'e');
  int exponent = 0;
  std::from_chars(mark + (mark[1] == '+' ? 2 : 1), end, exponent);
  const int decimals = std::max(static_cast<int>(mark - text) - 2, 0);  // after "1."
  return {exponent, exponent - decimals};
}

/// How far rounding can have moved the sum. Whole numbers are taken at their word.
///
/// Trailing zeros are often left out, so the longest tap shows how all were rounded: to a number of
/// decimals, as by `%.6f`, or of significant digits, as by `%g`. Each tap gets the coarser of the
/// two.
double rounding_bound(const Numbers& taps) {
  std::vector<DigitPlaces> places;
  int finest = 0;
  int longest = 0;
  for (const double tap : taps) {
    if (tap == 0) continue;
    const DigitPlaces& digits = places.emplace_back(digit_places(tap));
    finest = std::min(finest, digits.last);
    longest = std::max(longest, digits.first - digits.last);
  }
  if (finest == 0) return 0;

  double units = static_cast<double>(taps.size() - places.size()) * std::pow(10.0, finest);
  for (const DigitPlaces& digits : places)
    units += std::pow(10.0, std::max(finest, digits.first - longest));
  // Taps that were worked out in single precision have more digits than they have accuracy.
  constexpr double kFloatError = 0x1p-22;
  return units / 2 + absolute_sum(taps) * kFloatError;
}

}  // namespace

double absolute_sum(const Numbers& taps) {
  return std::accumulate(taps.begin(), taps.end(), 0.0,
                         [](double sum, double tap) { return sum + std::abs(tap); });
}

double intended_sum(const Numbers& taps) {
  const auto sum = static_cast<double>(std::accumulate(taps.begin(), taps.end(), 0.0L));
  const bool is_residue =
      std::abs(sum) < 0.01 * absolute_sum(taps) && std::abs(sum) <= rounding_bound(taps);
  return is_residue ? 0 : sum;
}

}  // namespace pixfuse::steps
