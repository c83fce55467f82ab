#include "focus/outputs.hpp"

#include "safe_text.hpp"
#include "status.hpp"

namespace pixfuse::cli {

void check_plot_path(const std::string& path) {
  if (jobs::extension_of(path) != "svg")
    refuse("--plot writes SVG; end the name '" + path + "' in .svg");
}

void write_plot(jobs::Outputs& outputs, const std::string& path, const Curve& curve) {
  const std::string text = svg_plot(curve);
  outputs.write_bytes(path, std::as_bytes(std::span(text)));
}

void print_notes(const std::string& path, const std::vector<std::string>& notes) {
  for (const std::string& note : notes) complain(printable(path) + ": " + note);
}

}  // namespace pixfuse::cli
