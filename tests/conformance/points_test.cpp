// The point steps on every type, against the reference.
#include "conformance/families.hpp"

namespace pixfuse::test {
namespace {

using Points = Family;

TEST_P(Points, Copies) { check({""}, kEachType); }

TEST_P(Points, Gray) {
  check({"gray"}, kColour);
  check({"gray"}, kWithAlpha);
  check({"gray"}, {{2, Type::f32}, {4, Type::u16}});
}

TEST_P(Points, Channels) {
  check({"rgb", "channels 0,0"}, kEachType);
  check({"rgb", "channels 1,0,0,1", "channels 1"}, kWithAlpha);
}

TEST_P(Points, Flatten) { check({"flatten", "flatten 1"}, kWithAlpha); }

TEST_P(Points, Threshold) {
  check({"threshold 0.5", "threshold 30000.5 invert=true", "threshold 70000", "threshold 0"},
        kThreeTypes);
  check({"threshold 1"}, kWithAlpha);
}

TEST_P(Points, Otsu) {
  check({"threshold otsu"}, kEachType);
  check({"gray | gaussian 1 | threshold otsu invert=true | open 3"}, {{3}, kWithAlpha[1]});
}

TEST_P(Points, Tones) {
  check({"invert", "levels 0.25,200", "levels 0,60000 gamma=2.2", "levels 1,0 gamma=0.4"},
        kThreeTypes);
  check({"invert", "levels 0.25,200"}, kWithAlpha);
}

TEST_P(Points, Conversions) {
  check({"convert u8", "convert u16", "convert f32", "convert u16 bits=12", "convert u8 scale=0.3"},
        kThreeTypes);
  check({"convert u16 scale=3"}, kWithAlpha);
}

TEST_P(Points, HalfFloats) {
  check({"convert f16", "convert bf16 | planar", "convert f16 scale=1e-5"}, kThreeTypes);
}

TEST_P(Points, Normalize) {
  check({"normalize imagenet", "normalize imagenet | planar"}, kColour);
  check({"normalize mean=0.5 std=0.25"}, kWithAlpha);
}

TEST_P(Points, PlanarResults) { check({"planar", "box 3 | planar"}, kEachType); }

TEST_P(Points, PlanarInputs) {
  const Kinds planar{{.channels = 3, .planar = true},
                     {.channels = 2, .type = Type::u16, .planar = true},
                     {.channels = 4, .type = Type::f32, .planar = true}};
  check({"", "planar", "gray | box 3", "flip horizontal | invert", "resize scale=0.6"}, planar);
}

TEST_P(Points, ArithmeticWithNumbers) {
  check({"add 7.5", "subtract 0.25 scale=3", "absdiff 100", "multiply 1.5", "divide 3", "divide 0"},
        kThreeTypes);
  check({"multiply 0.5,1,2"}, kColour);
}

TEST_P(Points, ArithmeticWithImages) {
  check({"add $like scale=0.5", "subtract $gray", "multiply $real", "divide $like scale=255",
         "mask $gray"},
        kThreeTypes);
  check({"absdiff $like", "multiply $real"}, kWithAlpha);
}

TEST_P(Points, ArithmeticWithBranches) {
  check({"subtract (open 5)", "divide (close 9) scale=255", "add (flip horizontal)",
         "mask (gray | threshold otsu)", "add ()"},
        kThreeTypes);
}

TEST_P(Points, NestedBranches) {
  check({"gaussian 1 | absdiff (box 3 | subtract (erode 2 | translate 1,1)) | dilate 3",
         "subtract $like | box 3 | add $like | flip vertical"},
        kThreeTypes);
}

TEST_P(Points, Flatfield) {
  check({"flatfield $like", "flatfield $real dark=$gray", "flatfield (box 9) dark=0.125"},
        kThreeTypes);
  check({"flatfield $gray"}, kWithAlpha);
}

INSTANTIATE_TEST_SUITE_P(Each, Points, ::testing::ValuesIn(fast_backends()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace pixfuse::test
