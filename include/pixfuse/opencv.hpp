// Views of OpenCV's images, with no copy. This header is optional: `pixfuse.hpp` leaves it out, and
// its users link OpenCV's core themselves.
#pragma once

#include <opencv2/core/cuda.hpp>
#include <opencv2/core/mat.hpp>
#include <string>

#include "pixfuse/error.hpp"
#include "pixfuse/view.hpp"

namespace pixfuse::opencv {

/// What OpenCV's types leave unsaid. The defaults suit `cv::imread`.
struct Tags {
  ChannelOrder order = ChannelOrder::bgr;  ///< Of three or four channels.
  bool alpha = false;                      ///< Whether the last channel is alpha.
};

/// Of a `cv::Mat` or `cv::cuda::GpuMat`.
template <class Matrix>
Format format_of(const Matrix& matrix, const Tags& tags = {}) {
  if (matrix.empty() || matrix.rows < 0) {
    throw Error(Error::Category::argument, "the OpenCV matrix is empty, or has more than two axes");
  }
  Format format{matrix.cols, matrix.rows, matrix.channels()};
  switch (matrix.depth()) {
    case CV_8U: format.type = Type::u8; break;
    case CV_16U: format.type = Type::u16; break;
    case CV_32F: format.type = Type::f32; break;
    case CV_16F: format.type = Type::f16; break;
    default:
      throw Error(Error::Category::unsupported,
                  "the OpenCV matrix is " + std::string(cv::depthToString(matrix.depth())) +
                      "; convert it to CV_8U, CV_16U or CV_32F with convertTo");
  }
  format.order = format.channels >= 3 ? tags.order : ChannelOrder::rgb;
  format.alpha = tags.alpha;
  return format;
}

inline View view(cv::Mat& matrix, const Tags& tags = {}) {
  const Format format = format_of(matrix, tags);
  return {matrix.data, format, {.pitch = static_cast<std::int64_t>(matrix.step[0])}};
}

inline ConstView view(const cv::Mat& matrix, const Tags& tags = {}) {
  return view(const_cast<cv::Mat&>(matrix), tags);
}

/// A `GpuMat` does not know its GPU, so `gpu` must name any but the first.
inline View view(cv::cuda::GpuMat& matrix, const Tags& tags = {}, int gpu = 0) {
  const Format format = format_of(matrix, tags);
  return {matrix.data,
          format,
          {.pitch = static_cast<std::int64_t>(matrix.step), .device = Device::cuda(gpu)}};
}

inline ConstView view(const cv::cuda::GpuMat& matrix, const Tags& tags = {}, int gpu = 0) {
  return view(const_cast<cv::cuda::GpuMat&>(matrix), tags, gpu);
}

/// OpenCV's code for such pixels, as in `cv::Mat(rows, columns, type_of(format))`.
inline int type_of(const Format& format) {
  if (format.planar || format.type == Type::bf16) {
    throw Error(Error::Category::unsupported, "an OpenCV matrix cannot hold " + to_string(format));
  }
  if (format.type == Type::i32) return CV_MAKETYPE(CV_32S, format.channels);
  const int real = format.type == Type::f32 ? CV_32F : CV_16F;
  const int depth = format.type == Type::u8 ? CV_8U : (format.type == Type::u16 ? CV_16U : real);
  return CV_MAKETYPE(depth, format.channels);
}

}  // namespace pixfuse::opencv
