#include "gpu_workloads.hpp"

#include <algorithm>
#include <fstream>

#include "core/fail.hpp"

namespace pixfuse::bench {
namespace {

std::string kernel9() {
  std::ifstream file("examples/kernel9.csv");
  if (!file) fail(Category::argument, "run this from the project's root, for examples/kernel9.csv");
  std::string rows;
  for (std::string row; std::getline(file, row);) rows += (rows.empty() ? "" : "/") + row;
  return rows;
}

std::string ramp_kernel(int side) {
  std::string text;
  for (int i = 0; i < side * side; ++i) {
    text += concat(i == 0 ? "" : (i % side == 0 ? "/" : ","), i % 13 - 3);
  }
  return text;
}

}  // namespace

std::vector<Workload> workloads() {
  const std::string convolve = "convolve " + kernel9();
  const std::string shift = "translate 200,200 | ";
  return {
      {"scale",
       "resize scale=2 filter=nearest",
       1,
       1.1,
       {"resize scale=1.9 filter=nearest", "resize scale=2 filter=floor"}},
      {"convolve",
       shift + convolve,
       3,
       1.35,
       {shift + convolve + " border=wrap", shift + convolve + " border=constant",
        "translate 201,199 border=replicate | " + convolve, shift + "convolve " + ramp_kernel(7),
        shift + "convolve " + ramp_kernel(8), shift + "convolve " + ramp_kernel(11)}},
      {"average",
       "gray | box 11 border=shrink",
       3,
       1.2,
       {"gray | box 11", "gray | box 11 border=wrap", "gray | box 11 border=constant",
        "gray | box 10 border=shrink", "gray | box 13 border=shrink",
        "gray | box 19 border=shrink"}},
      {"binarize", "threshold 128", 1, 1.07},
      {"focus", "focus gradient", 3, 1.1},
      {"mask",
       "gray | gaussian size=5 | threshold 128 | open 3",
       3,
       1.3,
       {"gray | gaussian size=7 border=replicate | threshold 128 | open 3 border=mirror",
        "gray | gaussian size=3 border=constant | threshold 100 | close 3"}},
      {"gaussian 5", "gaussian size=5", 3, 1.2},
      {"gaussian 15", "gaussian size=15", 3, 1.2, {"gaussian size=17", "gaussian size=19"}},
      {"box 51", "box 51", 1, 1.7, {"box 49", "box 53 border=shrink"}},
      {"dilate 3", "dilate 3", 1, 1.25, {"dilate 3 border=mirror"}},
      {"tensor",
       "rgb | resize short=256 | crop 224 | normalize imagenet | planar",
       3,
       1.2,
       {"rgb | resize short=232 | crop 224 | normalize imagenet | planar"}},
      {"median 3", "median 3", 1, 2, {"median 3 border=mirror"}},
      {"median 5", "median 5", 1, 7},
      {"otsu", "threshold otsu", 1, 1.9, {}, Type::u8, 2},
      {"sauvola", "sauvola 31", 1, 4, {"sauvola 25", "sauvola 35"}},
      {"area", "resize 1280x720 filter=area", 3, 1.25, {"resize 1200x700 filter=area"}},
      {"lanczos", "resize 1280x720 filter=lanczos", 3, 2.5, {"resize 1200x700 filter=lanczos"}},
      {"rotate", "rotate 30", 3, 2.5, {"rotate 45", "rotate 80", "rotate 30 border=mirror"}},
      {"gaussian u16",
       "gaussian size=5",
       1,
       1.4,
       {"gaussian size=7", "gaussian size=5 border=wrap"},
       Type::u16},
      {"gaussian f32",
       "gaussian size=5",
       1,
       1.4,
       {"gaussian size=7", "gaussian size=5 border=wrap"},
       Type::f32},
      {"focus u16", "focus", 1, 3.5, {}, Type::u16},
      {"box, dilate", "gray | box 7 | dilate 5", 3, 2.2},
  };
}

std::string shown(const std::string& pipeline) {
  std::string text = pipeline;
  const std::string rows = kernel9();
  if (const auto at = text.find(rows); at != text.npos)
    text.replace(at, rows.size(), "@kernel9.csv");
  for (auto at = text.find('/'); at != text.npos; at = text.find('/')) {
    const auto first = text.rfind(' ', at) + 1;
    const std::string kernel = text.substr(first, text.find(' ', at) - first);
    const auto side = std::ranges::count(kernel, '/') + 1;
    text.replace(first, kernel.size(), concat('<', side, 'x', side, '>'));
  }
  for (auto at = text.find('|'); at != text.npos; at = text.find('|', at + 2))
    text.insert(at, "\\");
  return concat('`', text, '`');
}

}  // namespace pixfuse::bench
