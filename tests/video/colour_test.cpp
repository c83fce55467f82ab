#include "video/colour.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "support/canvas.hpp"

namespace pixfuse::video {
namespace {

using Triple = std::array<double, 3>;

constexpr Matrix kBt709{0.2126, 0.0722};
/// Half a level of rounding, and what `f32` loses of 16 bits.
constexpr double kTolerance = 0.53;

Type type_of(bool deep) { return deep ? Type::u16 : Type::u8; }

double sample_at(const std::byte* row, std::int64_t index, bool deep) {
  return test::sample_at(row, index, type_of(deep));
}

/// The equations of ITU-T H.273, in `double`, with red, green and blue from 0 to 1.
Triple codes_of(const Triple& rgb, const PictureFormat& format) {
  const auto [kr, kb] = format.matrix;
  const double y = kr * rgb[0] + (1 - kr - kb) * rgb[1] + kb * rgb[2];
  const double u = (rgb[2] - y) / (1 - kb) / 2;
  const double v = (rgb[0] - y) / (1 - kr) / 2;
  const double unit = std::exp2(format.bits - 8);
  const double top = 256 * unit - 1;
  if (format.full_range) return {top * y, top * u + 128 * unit, top * v + 128 * unit};
  return {(219 * y + 16) * unit, (224 * u + 128) * unit, (224 * v + 128) * unit};
}

/// Their inverse, by Cramer's rule, so that it shares no algebra with the code under test.
Triple colour_of(const Triple& codes, const PictureFormat& format) {
  const Triple black = codes_of({0, 0, 0}, format);
  const auto volume = [&](std::array<Triple, 3> m) {
    double sum = 0;
    for (Triple& column : m) std::ranges::transform(column, black, column.begin(), std::minus());
    for (int i = 0; i < 3; ++i) {
      sum +=
          m[0][i] * (m[1][(i + 1) % 3] * m[2][(i + 2) % 3] - m[1][(i + 2) % 3] * m[2][(i + 1) % 3]);
    }
    return sum;
  };
  const Triple r = codes_of({1, 0, 0}, format);
  const Triple g = codes_of({0, 1, 0}, format);
  const Triple b = codes_of({0, 0, 1}, format);
  const double whole = volume({r, g, b});
  return {volume({codes, g, b}) / whole, volume({r, codes, b}) / whole,
          volume({r, g, codes}) / whole};
}

PictureFormat random_format(test::Random& random) {
  const auto pick = [&](auto... values) {
    return std::array{values...}[random() % sizeof...(values)];
  };
  return {.width = pick(1, 2, 7, 65, 513, 1030),
          .height = pick(1, 2, 5, 6, 8, 11),
          .channels = pick(1, 3, 3, 3),
          .bits = pick(8, 8, 10, 16),
          .shift_x = pick(0, 1, 1, 2),
          .shift_y = pick(0, 1, 1, 2),
          .matrix = pick(kBt601, kBt709, Matrix{0.2627, 0.0593}),
          .full_range = pick(false, true),
          .interlaced = pick(false, true)};
}

/// The rows that each row of a plane is for. Interlaced 4:2:0 is two pictures, woven together.
std::vector<std::int64_t> rows_sharing(const PictureFormat& format, int plane, std::int64_t row) {
  const int count = plane == 0 ? 1 : 1 << format.shift_y;
  const int fields = format.interlaced && count == 2 ? 2 : 1;
  std::vector<std::int64_t> rows;
  for (int i = 0; i < count; ++i)
    rows.push_back((row / fields * count + i) * fields + row % fields);
  std::erase_if(rows, [&](std::int64_t y) { return y >= format.height; });
  return rows;
}

/// A row that has no chroma takes that of the row above in its field, or else the first.
std::int64_t chroma_row_of(const PictureFormat& format, std::int64_t y) {
  for (std::int64_t row = 0; row < format.rows(1); ++row) {
    if (std::ranges::count(rows_sharing(format, 1, row), y) > 0) return row;
  }
  return y >= 2 ? chroma_row_of(format, y - 2) : 0;
}

test::Canvas awkward(const Format& format) {
  return test::Canvas(format, 1, {.offset = 1, .row_gap = 5, .bottom_up = true});
}

/// Calls `convert` with each instruction set in turn, the best last. All must give one result.
template <class Convert>
void on_every_target(const Convert& convert) {
  std::vector<std::int64_t> targets;
  for (std::int64_t left = hwy::SupportedTargets(); left != 0; left &= left - 1) {
    targets.insert(targets.begin(), left & -left);
  }
  std::vector<std::vector<std::byte>> results;
  for (const std::int64_t target : targets) {
    hwy::SetSupportedTargetsForTest(target);
    results.push_back(convert());
  }
  hwy::SetSupportedTargetsForTest(0);
  EXPECT_TRUE(std::ranges::count(results, results.front()) == std::ssize(results));
}

Triple decoded(const Triple& codes, Matrix matrix, bool full_range) {
  const Picture picture = PicturePool().take({1, 1, 3, 8, true, 1, 1, matrix, full_range});
  for (int plane = 0; plane < 3; ++plane) *picture.planes[plane] = std::byte(codes[plane]);
  std::array<std::uint8_t, 3> rgb{};
  to_image(picture, View(rgb.data(), picture.format.image()), 1);
  return {1.0 * rgb[0], 1.0 * rgb[1], 1.0 * rgb[2]};
}

TEST(Colour, FollowsTheMatrixAndTheRange) {
  EXPECT_EQ(decoded({63, 102, 240}, kBt709, false), (Triple{255, 1, 0}));
  EXPECT_EQ(decoded({16, 128, 128}, kBt709, false), (Triple{0, 0, 0}));
  EXPECT_EQ(decoded({16, 128, 128}, kBt709, true), (Triple{16, 16, 16}));
  EXPECT_EQ(decoded({235, 128, 128}, kBt601, false), (Triple{255, 255, 255}));
}

TEST(Colour, PicturesBecomeTheNearestRgb) {
  test::Random random(1);
  for (int round = 0; round < 100; ++round) {
    const PictureFormat format = random_format(random);
    const bool deep = format.bits > 8;
    const Picture picture = PicturePool().take(format);
    for (int plane = 0; plane < format.planes(); ++plane) {
      for (std::int64_t i = 0; i < format.rows(plane) * format.columns(plane); ++i) {
        const auto [y, x] = std::lldiv(i, format.columns(plane));
        test::set_sample(picture.row(plane, y), x, type_of(deep),
                         test::draw(random, 0, (1 << format.bits) - 1));
      }
    }
    test::Canvas canvas = awkward(format.image());
    const View image = canvas.view();
    on_every_target([&] {
      to_image(picture, image, 0);
      return std::vector(image.row(0), image.row(0) + image.format().row_bytes());
    });
    const test::Canvas inside_only = awkward(format.image());
    copy(image, inside_only.view());
    EXPECT_EQ(canvas.difference_from(inside_only), "");

    const double top = deep ? 65535 : 255;
    for (std::int64_t i = 0; i < format.width * format.height; ++i) {
      const auto [y, x] = std::lldiv(i, format.width);
      Triple codes = codes_of({0, 0, 0}, format);
      codes[0] = sample_at(picture.row(0, y), x, deep);
      for (int plane = 1; plane < format.planes(); ++plane) {
        codes[plane] =
            sample_at(picture.row(plane, chroma_row_of(format, y)), x >> format.shift_x, deep);
      }
      const Triple rgb = colour_of(codes, format);
      for (int c = 0; c < format.channels; ++c) {
        ASSERT_NEAR(sample_at(image.row(y), x * format.channels + c, deep),
                    std::clamp(rgb[c], 0.0, 1.0) * top, kTolerance)
            << "round " << round << " at " << x << ',' << y;
      }
    }
  }
}

TEST(Colour, ImagesBecomeTheNearestCodes) {
  test::Random random(2);
  for (int round = 0; round < 100; ++round) {
    PictureFormat format = random_format(random);
    if (format.shift_x == 2) format.width = (format.width + 3) / 4 * 4;  // no block is part full
    const bool deep = random() % 2 == 0;
    const int channels = random() % 3 == 0 ? 1 : format.channels;
    test::Canvas canvas = awkward({format.width, format.height, channels, type_of(deep)});
    canvas.fill_randomly(round);
    const ConstView image = canvas.view();
    const Picture picture = PicturePool().take(format);
    on_every_target([&] {
      to_picture(image, picture, 0);
      const int last = format.planes() - 1;
      return std::vector(picture.row(last, 0), picture.row(last, 0) + format.row_bytes(last));
    });

    for (int plane = 0; plane < format.planes(); ++plane) {
      const int width = plane == 0 ? 1 : 1 << format.shift_x;
      for (std::int64_t i = 0; i < format.rows(plane) * format.columns(plane); ++i) {
        const auto [row, column] = std::lldiv(i, format.columns(plane));
        double sum = 0;
        int count = 0;
        for (const std::int64_t y : rows_sharing(format, plane, row)) {
          for (auto x = column * width; x < (column + 1) * width && x < format.width;
               ++x, ++count) {
            Triple rgb{};
            for (int c = 0; c < 3; ++c) {
              rgb[c] = sample_at(image.row(y), x * channels + c % channels, deep) /
                       (deep ? 65535. : 255.);
            }
            sum += codes_of(rgb, format)[plane];
          }
        }
        ASSERT_NEAR(sample_at(picture.row(plane, row), column, format.bits > 8),
                    std::min(sum / count, std::exp2(format.bits) - 1), kTolerance)
            << "round " << round << ", plane " << plane << " at " << column << ',' << row;
      }
    }
  }
}

}  // namespace
}  // namespace pixfuse::video
