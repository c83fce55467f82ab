// Holds the GPU to its speed targets, and looks for cliffs beside them. It prints Markdown, and
// exits with 1 on a miss.
//
// usage: gpu_targets [WORKLOAD...]
#include <algorithm>
#include <iostream>
#include <string>
#include <tuple>
#include <vector>

#include "core/fail.hpp"
#include "core/thread_pool.hpp"
#include "gpu_npp.hpp"
#include "gpu_workloads.hpp"
#include "markdown.hpp"

namespace pixfuse::bench {
namespace {

/// The most that a variant may take for each sample, as a multiple of its workload's time.
constexpr double kCliff = 1.5;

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
      {"a flat image", workload.pipeline, usual, true}};
  for (int channels = 1; channels <= 4; ++channels) {
    // Two channels are no colour, so `rgb` has nothing to make of them.
    if (channels == usual.channels || (channels == 2 && workload.name == "tensor")) continue;
    variants.push_back({concat(channels, channels == 1 ? " channel" : " channels"),
                        workload.pipeline,
                        {3840, 2160, channels, usual.type}});
  }
  for (const std::string& text : workload.variants) variants.push_back({shown(text), text, usual});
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

/// Prints the workload's row, adds its cliffs to those, and says whether it met its target.
bool report(const Workload& workload, const Workspace& noise, const Workspace& flat,
            std::string& cliffs) {
  const Result usual =
      measure(noise, workload.pipeline, {3840, 2160, workload.channels, workload.type});
  const bool met = usual.floors <= workload.target && usual.passes <= workload.passes;

  // Time for each sample, read or written, is the multiple of the floor.
  std::vector<double> floors;
  for (const Variant& each : variants_of(workload)) {
    floors.push_back(measure(each.flat ? flat : noise, each.pipeline, each.format).floors);
    if (const double ratio = floors.back() / usual.floors; ratio > kCliff)
      cliffs +=
          concat("| ", shown(workload.pipeline), " | ", each.label, " | ", figure(ratio), " |\n");
  }
  const std::optional<double> peer = npp_ms(workload.name, noise);
  const std::string input =
      concat(workload.channels == 1 ? "gray " : "RGB ", to_string(workload.type));
  print_row({shown(workload.pipeline), input, figure(usual.ms), figure(usual.floors, met),
             number_text(workload.target), figure(floors.front()),
             peer ? figure(*peer / usual.ms * usual.floors) : ""});
  return met;
}

int report_all(const std::vector<std::string>& names) {
  std::vector<Workload> chosen = workloads();
  std::erase_if(chosen, [&](const Workload& each) {
    return !names.empty() && std::ranges::count(names, each.name) == 0;
  });
  compile_all(chosen);
  const Workspace noise;
  const Workspace flat(true);
  std::cout << devices().at(1).description << ", copying " << figure(noise.bytes_per_ms() / 1e9)
            << " TB/s.\n";
  print_heading({"Pipeline", "Input", "ms", "x floor", "Target", "At 3839x2159", "NPP"});
  bool met = true;
  std::string cliffs;
  for (const Workload& workload : chosen) met &= report(workload, noise, flat, cliffs);
  if (!cliffs.empty()) {
    print_heading({"Cliff of", "With", "Times as long for each sample"});
    std::cout << cliffs;
  }
  return met && cliffs.empty() ? 0 : 1;
}

}  // namespace
}  // namespace pixfuse::bench

int main(int count, char** names) try {
  return pixfuse::bench::report_all({names + 1, names + count});
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
