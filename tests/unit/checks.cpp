#include "unit/checks.hpp"

namespace pixfuse::test {

::testing::AssertionResult error_is(const Error& error, Category category, std::string_view words) {
  const std::string_view message = error.what();
  if (error.category() == category && message.find(words) != message.npos) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure()
         << "wanted '" << words << "' in category " << static_cast<int>(category)
         << ", but got category " << static_cast<int>(error.category()) << ": " << message;
}

std::vector<int> samples_of(const ConstView& image) {
  std::vector<int> samples;
  for (std::int64_t frame = 0; frame < image.frames(); ++frame) {
    for (std::int64_t y = 0; y < image.format().rows(); ++y) {
      const auto* row = reinterpret_cast<const std::uint8_t*>(image.row(y, frame));
      samples.insert(samples.end(), row, row + image.format().row_bytes());
    }
  }
  return samples;
}

}  // namespace pixfuse::test
