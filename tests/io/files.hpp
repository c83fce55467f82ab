// What the tests of file formats share.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pixfuse/pixfuse.hpp"
#include "support/canvas.hpp"

namespace pixfuse::test {

using Category = Error::Category;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// Every sample, in packed order.
inline std::vector<int> samples_of(const ConstView& image) {
  std::vector<int> samples;
  for (std::int64_t frame = 0; frame < image.frames(); ++frame) {
    for (std::int64_t y = 0; y < image.format().height; ++y) {
      for (const std::byte sample : std::span(image.row(y, frame), image.format().row_bytes())) {
        samples.push_back(std::to_integer<int>(sample));
      }
    }
  }
  return samples;
}

/// Random frames, stored bottom up at an odd pitch.
inline Canvas awkward_frames(const Format& format, std::int64_t frames = 1) {
  Canvas canvas(format, frames, {.offset = 1, .row_gap = 5, .frame_gap = 3, .bottom_up = true});
  canvas.fill_randomly(7);
  return canvas;
}

inline std::string encoded(const ConstView& image, std::string_view extension) {
  const std::vector<std::byte> bytes = encode(image, extension);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline Image decoded(std::string_view bytes, const ReadOptions& options = {}) {
  return decode(std::as_bytes(std::span(bytes)), options);
}

/// The message of the error that `action` throws, or else a text that says what went otherwise.
template <class Action>
std::string refusal(Category category, Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.category() == category ? error.what() : "an error of another category";
  }
  return "no error";
}

inline std::string decoding_refusal(Category category, std::string_view bytes,
                                    const ReadOptions& options = {}) {
  return refusal(category, [&] { decoded(bytes, options); });
}

/// EXIF data that holds only an orientation.
inline std::string exif_with(char orientation, bool big_endian) {
  using namespace std::string_literals;
  std::string exif = big_endian ? "MM\0*\0\0\0\10\0\1\1\22\0\3\0\0\0\1\0"s
                                : "II*\0\10\0\0\0\1\0\22\1\3\0\1\0\0\0"s;
  exif.push_back(orientation);
  exif.resize(26);
  return exif;
}

}  // namespace pixfuse::test
