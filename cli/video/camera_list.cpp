#include "video/camera_list.hpp"

#include <cmath>
#include <iostream>
#include <map>
#include <set>
#include <utility>

#include "pixfuse/video.hpp"

namespace pixfuse::cli {

void print_cameras() {
  const std::vector<CameraInfo> found = cameras();
  if (found.empty()) std::cout << "camera   none found; `pixfuse live PIPELINE test` needs none\n";
  for (const CameraInfo& camera : found) {
    std::cout << "camera   " << camera.path << ": " << (camera.usable ? "" : "not usable: ")
              << camera.description << '\n';
    std::map<std::pair<std::int64_t, std::int64_t>, std::set<double, std::greater<>>> sizes;
    for (const CameraInfo::Mode& mode : camera.modes) {
      auto& rates = sizes[{mode.width, mode.height}];
      if (mode.fps > 0) rates.insert(std::round(mode.fps * 100) / 100);
    }
    for (const auto& [size, rates] : sizes) {
      std::cout << "           --size " << size.first << 'x' << size.second;
      for (const double rate : rates)
        std::cout << (rate == *rates.begin() ? " --fps " : ", ") << rate;
      std::cout << '\n';
    }
  }
}

}  // namespace pixfuse::cli
