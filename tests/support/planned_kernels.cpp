#include "support/planned_kernels.hpp"

#include "support/random_cases.hpp"

namespace pixfuse::test {

std::vector<Workload> founding_jobs() {
  Random random(9);
  return {
      {"resize scale=2 filter=nearest", 1},
      {"translate 200,20 | convolve " + random_kernel(random, 9, 9, -3, 9), 3},
      {"gray | box 11 border=shrink", 3},
      {"threshold 128", 1},
      {"focus gradient", 3},
      {"gray | gaussian size=5 | threshold 128 | open 3", 3},
  };
}

std::vector<Workload> other_planned_kernels() {
  Random random(10);
  return {
      {"gray | box 7 | dilate 5", 4},
      {"translate 21,3 fill=10,20,30 | translate -7,-5 fill=40,50,60", 3},
      {"threshold 90 | gray | resize scale=0.7 filter=floor | translate 5,5 fill=9", 3},
      {"box 3 border=wrap | gray | erode 4x3 border=mirror | focus gradient", 2},
      {"open 2x4 border=mirror | box 6x5 border=shrink | gaussian 1 border=symmetric", 3},
      {"dilate 15x9 | convolve 1,-2,3,4/5,6,-7,8 border=replicate | threshold 200 invert=true", 2},
      {"threshold 99 | close 3 border=constant fill=77 | convolve -1,0,1 offset=128", 4},
      {"box 51 border=constant fill=200", 1},
      {"gaussian 6", 3},
      {"convolve " + random_kernel(random, 4, 2, -30000, 30000) + " divisor=-40001", 3},
      {"convolve " + random_kernel(random, 2, 3, 0, 1'000'000'000), 1},
      {"box 261x2 border=shrink | erode 2x35 border=constant fill=100", 2},
  };
}

}  // namespace pixfuse::test
