// Holds resizes and flips of other sizes, types and layouts to their speed targets. It prints
// Markdown, and exits with 1 on a miss.
#include <iostream>
#include <string>
#include <vector>

#include "core/fail.hpp"
#include "gpu_timing.hpp"
#include "gpu_workloads.hpp"
#include "markdown.hpp"

namespace pixfuse::bench {
namespace {

struct ResizeRow {
  std::string pipeline;
  Format input;
  double target = 0;  ///< 0 for a neighbour of a row that has one.
};

std::vector<ResizeRow> resize_rows() {
  constexpr Format kHd{1920, 1080, 3};
  constexpr Format k4k{3840, 2160, 3};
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
      {"resize scale=0.37", {3840, 2160, 1}, 1.6},
      {"resize scale=0.37", {3840, 2160, 1, Type::u16}, 2},
      {"resize scale=0.37", kAlpha, 3},
      {"resize scale=0.37 | planar", kPlanar, 1.8},
      {"resize 224x224", kAlpha},
      {"resize 224x224 | planar", kPlanar},
      {"resize 1280x720 filter=area", kOdd, 1.6},
      {"resize 1280x720 filter=lanczos", kOdd, 3},
  };
}

std::string input_text(const Format& format) {
  const char* colours = format.alpha ? "RGBA" : (format.channels == 1 ? "gray" : "RGB");
  return concat(format.width, 'x', format.height, format.planar ? " planar " : " ", colours, ' ',
                to_string(format.type));
}

int report_resizes() {
  const Workspace noise;
  print_heading({"Pipeline", "Input", "ms", "x floor", "Target"});
  bool all_met = true;
  for (const auto& [pipeline, input, target] : resize_rows()) {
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

int main() try { return pixfuse::bench::report_resizes(); } catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
