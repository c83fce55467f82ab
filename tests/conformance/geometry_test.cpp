// The geometry steps on every type, against the reference.
#include "conformance/families.hpp"
#include "core/fail.hpp"

namespace pixfuse::test {
namespace {

using Geometry = Family;

TEST_P(Geometry, Shrinking) {
  check({"resize scale=0.5", "resize scale=0.37 filter=cubic", "resize scale=0.3 filter=lanczos",
         "resize scale=0.7 filter=area"},
        kEachType);
}

TEST_P(Geometry, Halving) {
  for (const int width : {2, 62, 300}) {
    check_at(
        width, 14,
        {"resize scale=0.5 filter=area", "invert | resize scale=0.5 antialias=false | crop 1x3",
         concat("resize ", width, "x7 filter=area"),
         concat("resize ", width / 2, "x9 filter=area")},
        {{1},
         {2},
         {3},
         {4},
         {1, Type::u16},
         {2, Type::u16},
         {3, Type::u16},
         {4, Type::u16},
         kWithAlpha[0]});
  }
}

TEST_P(Geometry, Enlarging) {
  check({"resize scale=1.5", "resize 333x77 filter=lanczos", "resize scale=1.3 filter=area"},
        kThreeTypes);
}

TEST_P(Geometry, WithoutAntialiasing) {
  check({"resize scale=0.2 antialias=false", "resize 50x9 filter=cubic antialias=false"},
        kThreeTypes);
}

TEST_P(Geometry, OneAxisOnly) { check({"resize 64x9", "resize 30x16 filter=cubic"}, kThreeTypes); }

TEST_P(Geometry, ExtremeRatios) {
  check({"resize 1x1", "resize 2x3 filter=lanczos"}, kThreeTypes);
  check_at(20'000, 3, {"resize 3x40", "rotate 90 | resize 40x3 filter=cubic"}, kThreeTypes);
}

TEST_P(Geometry, Thumbnails) {
  const std::vector<std::string> pipelines{"resize 11x5", "resize 2x37 filter=lanczos",
                                           "resize 9x50 filter=area | invert"};
  check_at(450, 37, pipelines, kEachType);
  check_at(450, 37, pipelines, kWithAlpha);
}

TEST_P(Geometry, Picking) {
  check({"resize scale=2 filter=nearest", "resize scale=0.6 filter=floor"}, kEachType);
}

TEST_P(Geometry, Fitting) {
  check({"resize 48 fit=pad fill=114", "resize 48x20 fit=inside", "resize 9 fit=cover"},
        kThreeTypes);
}

TEST_P(Geometry, ResizingWithAlpha) {
  check({"resize scale=0.4", "resize scale=1.2 filter=lanczos", "resize 64x9 filter=area"},
        kWithAlpha);
}

TEST_P(Geometry, ForAModel) {
  check({"rgb | resize short=8 | crop 7 | normalize imagenet | planar",
         "resize 40x30 | normalize std=2 | convert f16 | planar"},
        {{1}, {3}, {3, Type::u8, ChannelOrder::bgr}, kWithAlpha[0]});
}

TEST_P(Geometry, AmidOtherSteps) {
  check({"gray | flip vertical | resize scale=0.6 | box 3",
         "erode 3 | resize scale=0.8 | resize scale=1.4 filter=cubic",
         "pad 3 border=mirror | invert | rotate 10 | crop 30 | dilate 2"},
        kThreeTypes);
}

TEST_P(Geometry, WholePixels) {
  check({"crop 20x6", "pad 5,1,0,3 fill=9", "pad 40 border=symmetric", "flip horizontal",
         "flip vertical", "translate -7,2 border=wrap"},
        kEachType);
  check_at(90, 47, {"crop 33x7 at=57,40"}, kThreeTypes);
}

TEST_P(Geometry, QuarterTurns) { check({"rotate 90", "rotate 180", "rotate -90"}, kEachType); }

TEST_P(Geometry, Warps) {
  check({"rotate 30", "translate 2.25,-0.5", "affine 0.3,0.1,4,-0.2,2,1 size=70x40",
         "perspective 1,0.1,0,0,1.2,0,0.001,0.002,1"},
        kEachType);
}

TEST_P(Geometry, NearestWarps) {
  check({"rotate -100 filter=nearest fill=9", "perspective 1,0,0,0,1,0,-0.01,0,1 filter=nearest"},
        kThreeTypes);
}

TEST_P(Geometry, BordersOfWarps) {
  check(under_each_border("affine 0.2,0.1,9,-0.1,0.3,5"), kThreeTypes);
}

TEST_P(Geometry, AWarpPastTheHorizon) {
  check(
      {"perspective 1,0,0,0,1,0,0.0625,0,1 border=wrap", "affine 1e-9,0,0,0,1e-9,0 border=mirror"},
      kThreeTypes);
}

TEST_P(Geometry, WarpsWithAlpha) {
  check({"rotate 30", "rotate 90", "translate 0.5,0 fill=1"}, kWithAlpha);
}

INSTANTIATE_TEST_SUITE_P(Each, Geometry, ::testing::ValuesIn(fast_backends()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace pixfuse::test
