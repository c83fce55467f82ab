// The builder methods: each names its step, and hands over its values as pipeline text.
#include <utility>

#include "core/fail.hpp"
#include "pixfuse/pipeline.hpp"

namespace pixfuse {
namespace {

Parameters with(Parameter first, Parameters more) {
  more.insert(more.begin(), std::move(first));
  return more;
}

Parameter size_of(Window size) { return {"size", concat(size.width, 'x', size.height)}; }

std::string kernel_text(const std::vector<std::vector<double>>& rows) {
  std::string text;
  for (std::size_t y = 0; y < rows.size(); ++y) {
    if (y > 0) text += '/';
    for (std::size_t x = 0; x < rows[y].size(); ++x) text += concat(x > 0 ? "," : "", rows[y][x]);
  }
  return text;
}

}  // namespace

Parameter::Parameter(std::string name, std::string text)
    : name_(std::move(name)), text_(std::move(text)) {}

Parameter::Parameter(std::string name, double number)
    : Parameter(std::move(name), number_text(number)) {}

Pipeline Pipeline::gray() const { return then("gray"); }

Pipeline Pipeline::threshold(double level, Parameters more) const {
  return then("threshold", with({"level", level}, std::move(more)));
}

Pipeline Pipeline::convolve(const std::vector<std::vector<double>>& rows, Parameters more) const {
  return then("convolve", with({"kernel", kernel_text(rows)}, std::move(more)));
}

Pipeline Pipeline::box(Window size, Parameters more) const {
  return then("box", with(size_of(size), std::move(more)));
}

Pipeline Pipeline::gaussian(double sigma, Parameters more) const {
  return gaussian(with({"sigma", sigma}, std::move(more)));
}

Pipeline Pipeline::gaussian(const Parameters& parameters) const {
  return then("gaussian", parameters);
}

Pipeline Pipeline::erode(Window size, Parameters more) const {
  return then("erode", with(size_of(size), std::move(more)));
}

Pipeline Pipeline::dilate(Window size, Parameters more) const {
  return then("dilate", with(size_of(size), std::move(more)));
}

Pipeline Pipeline::open(Window size, Parameters more) const {
  return then("open", with(size_of(size), std::move(more)));
}

Pipeline Pipeline::close(Window size, Parameters more) const {
  return then("close", with(size_of(size), std::move(more)));
}

Pipeline Pipeline::resize(std::int64_t width, std::int64_t height, Parameters more) const {
  return resize(with({"size", concat(width, 'x', height)}, std::move(more)));
}

Pipeline Pipeline::resize(const Parameters& parameters) const { return then("resize", parameters); }

Pipeline Pipeline::translate(double dx, double dy, Parameters more) const {
  return then("translate", with({"shift", concat(dx, ',', dy)}, std::move(more)));
}

Pipeline Pipeline::focus(std::string_view measure, Parameters more) const {
  return then("focus", with({"measure", std::string(measure)}, std::move(more)));
}

}  // namespace pixfuse
