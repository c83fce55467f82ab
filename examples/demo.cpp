// A tour of the C++ API: five jobs on one image, on the GPU if there is one. `make demo` runs it.
#include <cstdio>
#include <exception>
#include <filesystem>
#include <fstream>
#include <pixfuse/pixfuse.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include "chart.hpp"

namespace {

using pixfuse::Device;
using pixfuse::Image;
using pixfuse::Pipeline;

struct Job {
  std::string name;
  Pipeline pipeline;
  const Image& input;
};

/// Says which device it takes and, if that is the CPU, what a GPU would need.
Device choose_device() {
  const std::vector<pixfuse::DeviceInfo> found = pixfuse::devices();  // the CPU comes first
  for (const pixfuse::DeviceInfo& info : found) {
    if (info.usable && info.device != Device::cpu()) {
      std::printf("Device  %s (%s)\n", to_string(info.device).c_str(), info.description.c_str());
      return info.device;
    }
  }
  std::printf("Device  cpu (%s)\n        %s\n", found.front().description.c_str(),
              found.back().description.c_str());
  return Device::cpu();
}

/// In pipeline text, the rows of a kernel are split by slashes.
std::string read_kernel(const std::filesystem::path& path) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  std::string kernel;
  for (std::string row; file >> row;) kernel += (kernel.empty() ? "" : "/") + row;
  return kernel;
}

/// Gives the score that the job measured, or the name of the file that it wrote.
std::string run(const Job& job, const std::filesystem::path& folder) {
  // A pipeline runs where its input lies, and leaves its result there.
  if (job.pipeline.measures()) {
    const double score = job.pipeline.measure(job.input).at("score");
    return "score " + std::to_string(static_cast<long long>(score));
  }
  const std::filesystem::path path = folder / (job.name + ".png");
  pixfuse::write(path, job.pipeline.run(job.input));
  return path.string();
}

void demo(const std::filesystem::path& folder, const char* image_file) {
  const Image source = image_file != nullptr ? pixfuse::read(image_file) : draw_chart(3840, 2160);
  std::filesystem::create_directories(folder);
  const std::filesystem::path chart_file = folder / "chart.png";
  if (image_file == nullptr) pixfuse::write(chart_file, source);
  std::printf("\nInput   %s (%s)\n", image_file != nullptr ? image_file : chart_file.c_str(),
              to_string(source.format()).c_str());

  const Device device = choose_device();
  const Image colour = source.to(device);
  const Image gray = Pipeline().gray().run(colour);

  // Text and the builder's methods make the same pipelines.
  const std::vector<Job> jobs{
      {"scale", Pipeline::parse("resize scale=2 filter=nearest"), gray},
      {"convolve", Pipeline::parse("translate 200,200 | convolve " + read_kernel(KERNEL_FILE)),
       colour},
      {"average", Pipeline().gray().box(11, {{"border", "shrink"}}), colour},
      {"binarize", Pipeline().threshold(128), gray},
      {"focus", Pipeline().focus("gradient"), colour},
  };

  std::printf("\n%-9s %7s %9s %9s  %s\n", "job", "kernels", "ms", "floor ms", "result");
  for (const Job& job : jobs) {
    const std::string result = run(job, folder);
    const pixfuse::Timing timing =
        pixfuse::benchmark(job.pipeline, job.input.format(), job.input.frames(), {device});
    std::printf("%-9s %7d %9.3f %9.3f  %s\n", job.name.c_str(), timing.kernels, timing.ms,
                timing.floor_ms, result.c_str());
  }
  std::puts(
      "\nTimes are medians, for random pixels of this size that are already on the device.\n"
      "The floor is the time that it takes just to copy as many bytes.");
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2 && argc != 3) {
    std::fputs("usage: demo OUTPUT_FOLDER [IMAGE]\n", stderr);
    return 2;
  }
  try {
    demo(argv[1], argc == 3 ? argv[2] : nullptr);
  } catch (const std::exception& error) {  // pixfuse::Error is one
    std::fprintf(stderr, "demo: %s\n", error.what());
    return 1;
  }
}
