#include "video/adapter.hpp"

#include "core/fail.hpp"
#include "engine/view_checks.hpp"

namespace pixfuse::video {

bool is_gray(const Format& format) {
  const int colours = format.channels - (format.alpha ? 1 : 0);
  if (format.planar || (colours != 1 && colours != 3)) {
    fail(Category::unsupported, "video is gray or RGB, with or without alpha, and not planar, but ",
         "this image is ", to_string(format), format.planar ? "; leave `planar` out" : "",
         format.planar ? "" : "; pick its channels with `channels`");
  }
  return colours == 1;
}

Adapter::Adapter(const Format& input, int channels, Type type, int threads)
    : input_(input), channels_(channels), type_(type), threads_(threads) {
  const bool gray = is_gray(input);
  const bool bgr = !gray && input.order == ChannelOrder::bgr;
  Pipeline steps;
  if (channels == 4) {
    if (gray) steps = steps.channels({0, 0, 0, 1});
    if (bgr) steps = steps.channels({2, 1, 0, 3});
  } else {
    if (input.alpha) steps = steps.flatten();
    if (channels == 1 && !gray) steps = steps.gray();
    if (channels == 3 && (gray || bgr)) steps = steps.rgb();
  }
  if (type != input.type) {
    steps = steps.convert(type);
  } else if (const auto white = input.white(); white && white != full_range(type)) {
    steps = steps.convert(type, {{"scale", double{full_range(type).value()} / *white}});
  }
  if (steps == Pipeline()) return;
  steps_ = steps.prepare(input, {.device = Device::cpu(), .threads = threads});
  result_.emplace(steps_->output_format());
}

ConstView Adapter::operator()(const ConstView& frame) {
  // The stills of a film may differ in what is white.
  if (frame.format().white() != input_.white())
    *this = Adapter(frame.format(), channels_, type_, threads_);
  ConstView source = frame;
  if (is_gpu(frame.device())) {
    if (!on_host_) on_host_.emplace(input_);
    copy(frame, *on_host_);
    on_host_->set_meaning(frame.format().meaning);
    source = *on_host_;
  }
  if (!steps_) return source;
  steps_->run(source, *result_);
  return *result_;
}

}  // namespace pixfuse::video
