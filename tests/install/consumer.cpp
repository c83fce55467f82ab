// Uses the library as an outside project would, on OpenCV's matrices.
#include <iostream>
#include <opencv2/core.hpp>
#include <pixfuse/opencv.hpp>
#include <pixfuse/pixfuse.hpp>

namespace {

int failures = 0;

void check(bool holds, const char* what) {
  if (!holds) std::cerr << "failed: " << what << '\n';
  failures += holds ? 0 : 1;
}

template <class Call>
bool refuses(pixfuse::Error::Category category, Call call) {
  try {
    call();
  } catch (const pixfuse::Error& error) {
    return error.category() == category;
  }
  return false;
}

}  // namespace

int main() {
  using Category = pixfuse::Error::Category;
  namespace opencv = pixfuse::opencv;

  cv::Mat whole(8, 10, CV_8UC3, cv::Scalar(255, 0, 0));
  whole(cv::Rect(2, 1, 5, 4)).setTo(cv::Scalar(0, 0, 255));
  const cv::Mat red = whole(cv::Rect(2, 1, 5, 4));
  const auto gray = pixfuse::Pipeline::parse("gray | box 3");
  cv::Mat result(red.size(), opencv::type_of(gray.output_format(opencv::format_of(red))));
  gray.run(opencv::view(red), opencv::view(result));
  check(cv::countNonZero(result != 76) == 0, "a part of a matrix counts as BGR");
  gray.run(opencv::view(red, {.order = pixfuse::ChannelOrder::rgb}), opencv::view(result));
  check(cv::countNonZero(result != 29) == 0, "or as RGB, if it is tagged so");

  const pixfuse::Image decoded = pixfuse::decode(pixfuse::encode(opencv::view(red), "png"));
  check(decoded.view().data()[0] == std::byte{255}, "a file holds it as RGB");

  // It only wraps the address, so this needs no GPU.
  const cv::cuda::GpuMat remote(2, 3, CV_16UC4, whole.data, 32);
  const pixfuse::ConstView view = opencv::view(remote, {.alpha = true}, 1);
  check(view.device() == pixfuse::Device::cuda(1) && view.pitch() == 32 &&
            view.format() ==
                pixfuse::Format{3, 2, 4, pixfuse::Type::u16, pixfuse::ChannelOrder::bgr, true},
        "a GpuMat is viewed on its GPU");

  check(refuses(Category::unsupported, [] { opencv::view(cv::Mat(2, 2, CV_64F)); }), "doubles");
  check(refuses(Category::argument, [] { opencv::view(cv::Mat()); }), "an empty matrix");
  check(refuses(Category::pipeline, [] { pixfuse::Pipeline::parse("grey"); }), "errors cross");

  pixfuse::VideoWriter clip("clip.mp4", opencv::format_of(whole));
  clip.write(opencv::view(whole));
  clip.finish();
  check(pixfuse::VideoReader("clip.mp4").read().has_value(), "the video module is found");
  return failures;
}
