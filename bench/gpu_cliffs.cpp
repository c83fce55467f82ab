// Holds other sizes, types, layouts and windows to their speed targets. It prints Markdown, and
// exits with 1 on a miss.
#include <iostream>
#include <string>
#include <vector>

#include "core/fail.hpp"
#include "gpu_timing.hpp"
#include "gpu_workloads.hpp"
#include "markdown.hpp"

namespace pixfuse::bench {
namespace {

struct CliffRow {
  std::string pipeline;
  Format input;
  double target = 0;  ///< 0 for a neighbour of a row that has one.
};

std::vector<CliffRow> cliff_rows() {
  constexpr Format kHd{1920, 1080, 3};
  constexpr Format k4k{3840, 2160, 3};
  constexpr Format kGray{3840, 2160, 1};
  constexpr Format kShorts{3840, 2160, 1, Type::u16};
  constexpr Format kFloats{3840, 2160, 1, Type::f32};
  constexpr Format kOdd{3839, 2159, 3};
  constexpr Format kAlpha{3840, 2160, 4, Type::u8, ChannelOrder::rgb, true};
  constexpr Format kPlanar{3840, 2160, 3, Type::u8, ChannelOrder::rgb, false, true};
  return {
      {"flip horizontal", k4k, 1.1},
      {"resize scale=2", kHd, 1.4},
      {"resize scale=2 filter=cubic", kHd, 2},
      {"resize scale=1.7", kHd},
      {"resize scale=0.8", k4k},
      {"resize 1500x900 antialias=false", k4k, 1},
      {"resize 640x360 antialias=false | convert f32 | planar", kHd, 0.97},
      {"resize 640 fit=pad fill=114 | convert f16 | planar", kHd, 1.5},
      {"resize scale=0.37", kGray, 1.6},
      {"resize scale=0.37", kShorts, 2},
      {"resize scale=0.37", kAlpha, 3},
      {"resize scale=0.37 | planar", kPlanar, 1.8},
      {"resize 224x224", kAlpha},
      {"resize 224x224 | planar", kPlanar},
      {"resize 1280x720 filter=area", kOdd, 1.6},
      {"resize 1280x720 filter=lanczos", kOdd, 3},
      {"resize 224x224", kShorts},
      {"resize 224x224", kFloats},
      {"rotate 7", kGray, 2.8},
      {"gaussian 2", kAlpha, 3},
      {"gaussian 2 | planar", kPlanar, 1.3},
      {"gaussian 5", kFloats, 4},
      {"gaussian 10", kFloats, 8},
      {"gaussian 25", kFloats, 20},
      {"gaussian 25", kShorts, 20},
      {"box 301", kGray},
      {"median 9", kGray, 25},
      {"median 15", kGray, 70},
      {"median 31", kGray, 250},
      {"median 9", kShorts, 25},
      {"median 9", kFloats, 25},
      {"dilate 51", kGray, 4},
      {"dilate 201", kGray},
      {"subtract (open 51 shape=disk)", kGray, 30},
      {"subtract (open 51 shape=disk)", kShorts, 25},
      {"threshold otsu", kShorts, 5},
      {"flatfield $flat dark=$dark | median 3", kShorts, 2.5},
      {"gray | divide (close 31) scale=255 | sauvola 31", k4k, 5},
  };
}

std::string input_text(const Format& format) {
  const char* colours = format.alpha ? "RGBA" : (format.channels == 1 ? "gray" : "RGB");
  return concat(format.width, 'x', format.height, format.planar ? " planar " : " ", colours, ' ',
                to_string(format.type));
}

int report_cliffs() {
  const Workspace noise;
  print_heading({"Pipeline", "Input", "ms", "x floor", "Target"});
  bool all_met = true;
  for (const auto& [pipeline, input, target] : cliff_rows()) {
    const Result result = measure(noise, pipeline, input);
    const bool met = target == 0 || result.floors <= target;
    print_row({shown(pipeline), input_text(input), figure(result.ms), figure(result.floors, met),
               target > 0 ? number_text(target) : ""});
    all_met &= met;
  }
  return all_met ? 0 : 1;
}

}  // namespace
}  // namespace pixfuse::bench

int main() try { return pixfuse::bench::report_cliffs(); } catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
