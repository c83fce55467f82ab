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

template <class Numbers>
std::string list_text(const Numbers& numbers) {
  std::string text;
  for (const auto number : numbers) text += concat(text.empty() ? "" : ",", number);
  return text;
}

std::string kernel_text(const std::vector<std::vector<double>>& rows) {
  std::string text;
  for (std::size_t y = 0; y < rows.size(); ++y)
    text += concat(y > 0 ? "/" : "", list_text(rows[y]));
  return text;
}

std::string branch_text(const Pipeline& steps) { return concat('(', steps.text(), ')'); }

}  // namespace

Operand::Operand(double number) : text_(number_text(number)) {}

Operand::Operand(const Pipeline& steps) : text_(branch_text(steps)) {}

Parameter::Parameter(std::string name, const Pipeline& steps)
    : Parameter(std::move(name), branch_text(steps)) {}

Parameter::Parameter(std::string name, std::string text)
    : name_(std::move(name)), text_(std::move(text)) {}

Parameter::Parameter(std::string name, double number)
    : Parameter(std::move(name), number_text(number)) {}

Pipeline Pipeline::then_with(std::string_view step, const Operand& first, Parameters more) const {
  return then(step,
              with({"", first.text_}, std::move(more)));  // a value with no name is a bare one
}

Pipeline Pipeline::gray() const { return then("gray"); }

Pipeline Pipeline::threshold(double level, Parameters more) const {
  return then("threshold", with({"level", level}, std::move(more)));
}

Pipeline Pipeline::rgb() const { return then("rgb"); }

Pipeline Pipeline::threshold(std::string_view method, Parameters more) const {
  return then("threshold", with({"level", std::string(method)}, std::move(more)));
}

Pipeline Pipeline::invert() const { return then("invert"); }

Pipeline Pipeline::levels(double low, double high, Parameters more) const {
  return then("levels", with({"range", concat(low, ',', high)}, std::move(more)));
}

Pipeline Pipeline::convert(Type type, Parameters more) const {
  return then("convert", with({"type", std::string(to_string(type))}, std::move(more)));
}

Pipeline Pipeline::normalize(const std::vector<double>& mean,
                             const std::vector<double>& deviation) const {
  return then("normalize", {{"mean", list_text(mean)}, {"std", list_text(deviation)}});
}

Pipeline Pipeline::normalize(std::string_view preset) const {
  return then("normalize", {{"preset", std::string(preset)}});
}

Pipeline Pipeline::channels(const std::vector<int>& indices) const {
  return then("channels", {{"indices", list_text(indices)}});
}

Pipeline Pipeline::flatten(std::string_view colour) const {
  return then("flatten", {{"colour", std::string(colour)}});
}

Pipeline Pipeline::add(const Operand& operand, Parameters more) const {
  return then("add", with({"operand", operand.text_}, std::move(more)));
}

Pipeline Pipeline::subtract(const Operand& operand, Parameters more) const {
  return then("subtract", with({"operand", operand.text_}, std::move(more)));
}

Pipeline Pipeline::absdiff(const Operand& operand, Parameters more) const {
  return then("absdiff", with({"operand", operand.text_}, std::move(more)));
}

Pipeline Pipeline::multiply(const Operand& operand, Parameters more) const {
  return then("multiply", with({"operand", operand.text_}, std::move(more)));
}

Pipeline Pipeline::divide(const Operand& operand, Parameters more) const {
  return then("divide", with({"operand", operand.text_}, std::move(more)));
}

Pipeline Pipeline::mask(const Operand& operand) const {
  return then("mask", {{"operand", operand.text_}});
}

Pipeline Pipeline::flatfield(const Operand& flat, Parameters more) const {
  return then("flatfield", with({"flat", flat.text_}, std::move(more)));
}

Pipeline Pipeline::planar() const { return then("planar"); }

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

Pipeline Pipeline::sharpen(double sigma, Parameters more) const {
  return then("sharpen", with({"sigma", sigma}, std::move(more)));
}

Pipeline Pipeline::sobel(const Parameters& parameters) const { return then("sobel", parameters); }

Pipeline Pipeline::laplacian(const Parameters& parameters) const {
  return then("laplacian", parameters);
}

Pipeline Pipeline::median(Window size, Parameters more) const {
  return then("median", with(size_of(size), std::move(more)));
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

Pipeline Pipeline::adaptive(Window size, Parameters more) const {
  return then("adaptive", with(size_of(size), std::move(more)));
}

Pipeline Pipeline::sauvola(Window size, Parameters more) const {
  return then("sauvola", with(size_of(size), std::move(more)));
}

Pipeline Pipeline::resize(std::int64_t width, std::int64_t height, Parameters more) const {
  return resize(with({"size", concat(width, 'x', height)}, std::move(more)));
}

Pipeline Pipeline::resize(const Parameters& parameters) const { return then("resize", parameters); }

Pipeline Pipeline::translate(double dx, double dy, Parameters more) const {
  return then("translate", with({"shift", concat(dx, ',', dy)}, std::move(more)));
}

Pipeline Pipeline::crop(std::int64_t width, std::int64_t height, Parameters more) const {
  return then("crop", with({"size", concat(width, 'x', height)}, std::move(more)));
}

Pipeline Pipeline::pad(std::int64_t margin, Parameters more) const {
  return then("pad", with({"margins", list_text(std::array{margin})}, std::move(more)));
}

Pipeline Pipeline::pad(std::int64_t left, std::int64_t top, std::int64_t right, std::int64_t bottom,
                       Parameters more) const {
  return then("pad",
              with({"margins", list_text(std::array{left, top, right, bottom})}, std::move(more)));
}

Pipeline Pipeline::flip(std::string_view direction) const {
  return then("flip", {{"direction", std::string(direction)}});
}

Pipeline Pipeline::rotate(double degrees, Parameters more) const {
  return then("rotate", with({"degrees", degrees}, std::move(more)));
}

Pipeline Pipeline::affine(const std::array<double, 6>& matrix, Parameters more) const {
  return then("affine", with({"matrix", list_text(matrix)}, std::move(more)));
}

Pipeline Pipeline::perspective(const std::array<double, 9>& matrix, Parameters more) const {
  return then("perspective", with({"matrix", list_text(matrix)}, std::move(more)));
}

Pipeline Pipeline::histogram() const { return then("histogram"); }

Pipeline Pipeline::histogram(double low, double high) const {
  return then("histogram", {{"range", concat(low, ',', high)}});
}

Pipeline Pipeline::stats() const { return then("stats"); }

Pipeline Pipeline::count() const { return then("count"); }

Pipeline Pipeline::focus(std::string_view measure, Parameters more) const {
  return then("focus", with({"measure", std::string(measure)}, std::move(more)));
}

}  // namespace pixfuse
