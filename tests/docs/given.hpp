// What the C++ examples of the manual take for granted.
#pragma once

#include <cmath>
#include <cstdio>
#include <pixfuse/pixfuse.hpp>
#include <span>
#include <vector>

#ifdef HAS_OPENCV
#include <opencv2/core.hpp>
#include <pixfuse/opencv.hpp>
#endif

const pixfuse::Pipeline blur = pixfuse::Pipeline::parse("gray | box 11");
const pixfuse::Image photo = pixfuse::read("photo.jpg");
const pixfuse::Format format = photo.format();
const pixfuse::ConstView frame = photo;
const pixfuse::ConstView frame_view = photo;
const pixfuse::ConstView before = photo;
const std::vector<pixfuse::ConstView> photos{photo, photo};
const std::vector<pixfuse::Region> boxes{{0, 0, 40, 30}, {50, 20, 30, 60}};
const std::vector<double> scores{1, 2, 5, 9, 5, 2, 1};
const pixfuse::Stream stream = nullptr;

inline pixfuse::Image blurred = blur.run(photo);
const pixfuse::View result_view = blurred;

inline struct {
  void move_to(double z) { position = z; }
  double position = 0;
} stage;

inline struct {
  pixfuse::Image grab() const {
    return pixfuse::Pipeline().gaussian(std::hypot(0.6, (stage.position - 12) / 8)).run(photo);
  }
} camera;

inline bool has_gpu() { return pixfuse::devices().back().usable; }

// The same names, in a GPU's memory.
#define PIXFUSE_ON_GPU                                             \
  const pixfuse::Image on_gpu = photo.to(pixfuse::Device::cuda()); \
  pixfuse::Image room({5888, 1080}, 1, pixfuse::Device::cuda());   \
  void* const pixels = room.view().data();                         \
  const std::span<double> counts(static_cast<double*>(pixels), 1); \
  const pixfuse::ConstView frame = on_gpu;                         \
  const pixfuse::ConstView before = on_gpu;
