// Holds the GPU to its speed targets, and looks for cliffs beside them. Exits with 1 on a miss.
//
// usage: gpu_targets [WORKLOAD...]
#include <algorithm>
#include <cstdio>
#include <fstream>
#include <iostream>
#include <iterator>
#include <string>
#include <tuple>
#include <vector>

#include "core/fail.hpp"
#include "core/thread_pool.hpp"
#include "gpu_npp.hpp"

namespace pixfuse::bench {
namespace {

/// The most that a variant may take for each sample, as a multiple of its workload's time.
constexpr double kCliff = 1.5;

struct Workload {
  std::string name;
  std::string pipeline;
  int channels;
  double target;  ///< A multiple of the floor.
  /// With other borders, and nearby windows or ratios.
  std::vector<std::string> variants = {};
  Type type = Type::u8;
  int passes = 1;
};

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

std::vector<Workload> workloads() {
  const std::string convolve = "convolve " + kernel9();
  const std::string shift = "translate 200,200 | ";
  return {
      {"scale",
       "resize scale=2 filter=nearest",
       1,
       1.2,
       {"resize scale=1.9 filter=nearest", "resize scale=2 filter=floor"}},
      {"convolve",
       shift + convolve,
       3,
       1.7,
       {shift + convolve + " border=wrap", shift + convolve + " border=constant",
        "translate 201,199 border=replicate | " + convolve, shift + "convolve " + ramp_kernel(7),
        shift + "convolve " + ramp_kernel(8), shift + "convolve " + ramp_kernel(11)}},
      {"average",
       "gray | box 11 border=shrink",
       3,
       1.4,
       {"gray | box 11", "gray | box 11 border=wrap", "gray | box 11 border=constant",
        "gray | box 10 border=shrink", "gray | box 13 border=shrink",
        "gray | box 19 border=shrink"}},
      {"binarize", "threshold 128", 1, 1.1},
      {"focus", "focus gradient", 3, 1.25},
      {"mask",
       "gray | gaussian size=5 | threshold 128 | open 3",
       3,
       1.6,
       {"gray | gaussian size=7 border=replicate | threshold 128 | open 3 border=mirror",
        "gray | gaussian size=3 border=constant | threshold 100 | close 3"}},
      {"gaussian 5", "gaussian size=5", 3, 1.4},
      {"gaussian 15", "gaussian size=15", 3, 1.5, {"gaussian size=17", "gaussian size=19"}},
      {"box 51", "box 51", 1, 3, {"box 49", "box 53 border=shrink"}},
      {"dilate 3", "dilate 3", 1, 1.7, {"dilate 3 border=mirror"}},
      {"tensor",
       "rgb | resize short=256 | crop 224 | normalize imagenet | planar",
       3,
       3,
       {"rgb | resize short=232 | crop 224 | normalize imagenet | planar"}},
      {"median 3", "median 3", 1, 3.5, {"median 3 border=mirror"}},
      {"median 5", "median 5", 1, 15},
      {"otsu", "threshold otsu", 1, 3, {}, Type::u8, 2},
      {"sauvola", "sauvola 31", 1, 8, {"sauvola 25", "sauvola 35"}},
      {"area", "resize 1280x720 filter=area", 3, 1.7, {"resize 1200x700 filter=area"}},
      {"lanczos", "resize 1280x720 filter=lanczos", 3, 5, {"resize 1200x700 filter=lanczos"}},
      {"rotate", "rotate 30", 3, 4, {"rotate 45", "rotate 80", "rotate 30 border=mirror"}},
      {"gaussian u16",
       "gaussian size=5",
       1,
       2,
       {"gaussian size=7", "gaussian size=5 border=wrap"},
       Type::u16},
      {"gaussian f32",
       "gaussian size=5",
       1,
       2,
       {"gaussian size=7", "gaussian size=5 border=wrap"},
       Type::f32},
      {"focus u16", "focus", 1, 6, {}, Type::u16, 2},
      {"box, dilate", "gray | box 7 | dilate 5", 3, 2.5},
  };
}

std::string clipped(const std::string& text) {
  return text.size() <= 90 ? text
                           : concat(text.substr(0, 60), " ... ", text.substr(text.size() - 24));
}

struct Variant {
  std::string label;
  std::string pipeline;
  Format format;
  bool flat = false;
};

std::vector<Variant> variants_of(const Workload& workload) {
  const Format usual{3840, 2160, workload.channels, workload.type};
  std::vector<Variant> variants{
      {"3839x2159", workload.pipeline, {3839, 2159, usual.channels, usual.type}},
      {"flat", workload.pipeline, usual, true}};
  for (int channels = 1; channels <= 4; ++channels) {
    // Two channels are no colour, so `rgb` has nothing to make of them.
    if (channels == usual.channels || (channels == 2 && workload.name == "tensor")) continue;
    variants.push_back(
        {concat("channels=", channels), workload.pipeline, {3840, 2160, channels, usual.type}});
  }
  for (const std::string& text : workload.variants)
    variants.push_back({clipped(text), text, usual});
  return variants;
}

/// On every core, so that the GPU does not wait for the compiler later.
void compile_all(const std::vector<Workload>& chosen) {
  std::vector<Variant> all;
  for (const Workload& workload : chosen) {
    for (const Variant& variant : variants_of(workload)) all.push_back(variant);
  }
  parallel_for(std::ssize(all), 0, [&](std::int64_t i) {
    std::ignore =
        Pipeline::parse(all[i].pipeline).prepare(all[i].format, {.device = Device::cuda()});
  });
}

/// Returns the number of misses.
int report(const Workload& workload, const Workspace& noise, const Workspace& flat) {
  const Result usual =
      measure(noise, workload.pipeline, {3840, 2160, workload.channels, workload.type});
  int misses = usual.floors > workload.target || usual.passes > workload.passes ? 1 : 0;
  std::printf("%-12s %6.3f ms  %5.2f x floor  (target %.2f)", workload.name.c_str(), usual.ms,
              usual.floors, workload.target);
  if (const auto peer = npp_ms(workload.name, noise)) {
    std::printf("  NPP %.3f ms, %.2f x floor", *peer, *peer / usual.ms * usual.floors);
  }
  std::printf("%s\n", misses > 0 ? "  MISSED" : "");

  // Time for each sample, read or written, is the multiple of the floor.
  const auto variant = [&](const std::string& label, const Result& result) {
    const double ratio = result.floors / usual.floors;
    misses += ratio > kCliff ? 1 : 0;
    std::printf("    %5.2f x floor, %4.2f x usual  %s%s\n", result.floors, ratio, label.c_str(),
                ratio > kCliff ? "  CLIFF" : "");
  };
  for (const Variant& each : variants_of(workload)) {
    variant(each.label, measure(each.flat ? flat : noise, each.pipeline, each.format));
  }
  return misses;
}

int report_all(const std::vector<std::string>& names) {
  std::vector<Workload> chosen = workloads();
  std::erase_if(chosen, [&](const Workload& each) {
    return !names.empty() && std::ranges::count(names, each.name) == 0;
  });
  compile_all(chosen);
  const Workspace noise;
  const Workspace flat(true);
  std::printf("%s; copies at %.2f TB/s\n", devices().at(1).description.c_str(),
              noise.bytes_per_ms() / 1e9);
  int misses = 0;
  for (const Workload& workload : chosen) misses += report(workload, noise, flat);
  std::printf("%d missed\n", misses);
  return misses > 0 ? 1 : 0;
}

}  // namespace
}  // namespace pixfuse::bench

int main(int count, char** names) try {
  return pixfuse::bench::report_all({names + 1, names + count});
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
