#include "support/planned_kernels.hpp"

#include <regex>

#include "pixfuse/steps.hpp"
#include "support/random_cases.hpp"

namespace pixfuse::test {

std::vector<Workload> step_examples() {
  std::vector<Workload> examples;
  for (const StepInfo& step : list_steps())
    examples.push_back({std::regex_replace(step.example, std::regex(R"(\$\w+)"), "$$like"), {3}});
  return examples;
}

std::vector<Workload> founding_jobs() {
  Random random(9);
  return {
      {"resize scale=2 filter=nearest", {1}},
      {"translate 200,20 | convolve " + random_kernel(random, 9, 9, -3, 9), {3}},
      {"gray | box 11 border=shrink", {3}},
      {"threshold 128", {1}},
      {"focus gradient", {3}},
      {"gray | gaussian size=5 | threshold 128 | open 3", {3}},
  };
}

std::vector<Workload> other_planned_kernels() {
  Random random(10);
  return {
      {"gray | box 7 | dilate 5", {4}},
      {"translate 21,3 fill=10,20,30 | translate -7,-5 fill=40,50,60", {3}},
      {"threshold 90 | gray | resize scale=0.7 filter=floor | translate 5,5 fill=9", {3}},
      {"box 3 border=wrap | gray | erode 4x3 border=mirror | focus gradient", {2}},
      {"open 2x4 border=mirror | box 6x5 border=shrink | gaussian 1 border=symmetric", {3}},
      {"dilate 15x9 | convolve 1,-2,3,4/5,6,-7,8 border=replicate | threshold 200 invert=true",
       {2}},
      {"threshold 99 | close 3 border=constant fill=77 | convolve -1,0,1 offset=128", {4}},
      {"box 51 border=constant fill=200", {1}},
      {"gaussian 6", {3}},
      {"gaussian 5.2", {3, Type::u16}},
      {"gaussian 6 like=opencv | gaussian 8 size=65x1", {1}},
      {"convolve " + random_kernel(random, 4, 2, -30000, 30000) + " divisor=-40001", {3}},
      {"convolve " + random_kernel(random, 2, 3, 0, 1'000'000'000), {1}},
      {"convolve " + random_kernel(random, 12, 45, -200, 300), {1}},
      {"erode 20x5 border=mirror | dilate 2x16 | invert", {1}},
      {"box 261x2 border=shrink | erode 2x35 border=constant fill=100", {2}},
  };
}

namespace {

constexpr Kind with_alpha(int channels, Type type) {
  return {channels, type, ChannelOrder::bgr, true};
}

}  // namespace

std::vector<Workload> branching_kernels() {
  return {
      {"invert | adaptive 7 offset=3 | flip horizontal | median 3 | translate 7,-9 border=mirror",
       {3}},
      {"gray | sobel | pad 3,0,20,1 fill=9 | median 5 | levels 10,200 gamma=2", {3}},
      {"sharpen | sauvola 9 | erode 5 shape=disk | mask $gray", {2}},
      {"gaussian size=5 | flip horizontal | median 2x3 | laplacian | subtract $like scale=2",
       {3, Type::u16}},
      {"box 7x20 | flip vertical | gaussian 2 | erode 5", {2, Type::u16}},
      {"divide $real | gray | box 4 border=shrink | dilate 3 | levels 0,1 gamma=0.5 | sobel x",
       {3, Type::f32}},
      {"gaussian 2.5 size=13x21 border=constant fill=9", with_alpha(2, Type::u8)},
      {"box 3 | threshold 99 | flatten 1,2,3", with_alpha(4, Type::u8)},
      {"rgb | resize short=40 | crop 24 | normalize imagenet | convert f16 | planar", {3}},
      {"resize 50x90 filter=lanczos | sauvola 5", with_alpha(2, Type::u16)},
      {"resize width=33 filter=cubic", with_alpha(4, Type::f32)},
      {"resize 70x150 filter=lanczos | threshold 99 | dilate 3", {3}},
      {"rotate 30 | box 3", {3}},
      {"letterbox 60x40 | convert f32 | subtract 1,2,3 | convert f16 | patches 5 merge=2", {3}},
      {"box 3 | expr \"sin(r) * x + $gray, pow(g, 0.7) % $real.b, atan2(y, b) + log(b)\" | flip "
       "vertical",
       {3}},
      {"perspective 1,0.1,2,0,1,-3,0.001,0,1 border=wrap", with_alpha(2, Type::f32)},
      {"rotate 90", {.channels = 2, .type = Type::u16, .planar = true}},
      {"dilate 17 | planar", {.channels = 2, .type = Type::f32, .planar = true}},
      {"erode 18x3 | add 1,2,3 | planar", {.channels = 3, .planar = true}},
  };
}

std::vector<Workload> measuring_kernels() {
  return {
      {"gray | threshold otsu | count", {3}},
      {"flatfield $like | stats", {2, Type::u16}},
      {"histogram", {1, Type::f32}},
      {"threshold otsu | histogram", with_alpha(2, Type::f32)},
      {"dilate 3 | threshold otsu | stats", with_alpha(4, Type::u16)},
      {"focus", {1, Type::u16}},
      {"focus ratio", {3}},
      {"pad 3 | focus vollath grid=3x2", {3, Type::f32}},
  };
}

std::vector<Workload> untiled_kernels() {
  Random random(5);
  return {
      {"convolve " + random_kernel(random, 18, 7, -9, 20) + " border=constant fill=9",
       {2, Type::u16}},
      {"box 40x35 border=constant fill=9", with_alpha(2, Type::u16)},
      {"gaussian 6 size=37x11 border=constant fill=9", with_alpha(2, Type::u8)},
      {"gaussian size=35x3 | dilate 17 shape=disk | median 8x7", {1, Type::f32}},
      {"gaussian 30 size=131x35 border=wrap | sauvola 3x5", {3, Type::f32}},
      {"median 9x6 border=constant fill=3 | sauvola 131x3", {1}},
      {"resize 9x7 filter=nearest | median 8", {2, Type::u16}},
      {"resize 21x9 filter=nearest | median 37 | median 600x1 | erode 3x260", {1, Type::u16}},
      {"erode 150x2 border=constant fill=9 | dilate 35 shape=disk border=wrap", {3}},
  };
}

}  // namespace pixfuse::test
