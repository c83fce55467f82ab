// Images whose channels lie in planes. A GPU takes each plane as a frame where it can.
#include "conformance/families.hpp"

namespace pixfuse::test {
namespace {

using Planes = Family;

const Kinds kInPlanes{{.channels = 3, .planar = true},
                      {.channels = 2, .type = Type::u16, .planar = true},
                      {.channels = 4, .type = Type::f32, .planar = true}};

TEST_P(Planes, TreatedAlike) {
  check({"sharpen | flip horizontal | planar", "resize scale=0.6 | rotate 9 fill=1 | planar",
         "median 3 | threshold 50 | pad 2 | convert f16 | planar"},
        kInPlanes);
}

TEST_P(Planes, WithAndWithoutGapsBetweenFrames) {
  for (const Layout& input : {Layout{}, Layout{.frame_gap = 5}, Layout{.bottom_up = true}}) {
    for (const Layout& output : {Layout{.row_gap = 3}, Layout{.frame_gap = 16}}) {
      EXPECT_TRUE(
          conforms(GetParam(), {"box 3 | planar", kInPlanes[0].sized(40, 9), 3, input, output}));
    }
  }
}

TEST_P(Planes, TreatedEachInItsOwnWay) {
  check({"pad 2 fill=1,2,3 | planar", "box 3 border=constant fill=0,0,9 | planar",
         "add 1,2,3 | planar", "channels 2,1,0 | box 2 | planar", "threshold otsu | planar",
         "box 2 | absdiff $like | planar"},
        {kInPlanes[0]});
  check({"box 3 | planar"}, {{.channels = 4, .alpha = true, .planar = true}});
}

// Rows of whole words move a word at a time, unless a block starts within one.
TEST_P(Planes, OfWholeWords) {
  for (const std::string before : {"", "box 5 | translate 3,1 | "}) {
    for (const int channels : {2, 3, 4}) {
      for (const Type type : {Type::u8, Type::u16}) {
        const Kind kind{.channels = channels, .type = type, .planar = true};
        EXPECT_TRUE(conforms(GetParam(), {before + "add $like | planar", kind.sized(420, 37), 2}));
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Planes, ::testing::ValuesIn(fast_backends()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace pixfuse::test
