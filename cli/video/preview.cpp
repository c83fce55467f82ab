#include "video/preview.hpp"

#include <algorithm>

#include "drawing/canvas.hpp"
#include "pixfuse/internal/frame_work.hpp"

namespace pixfuse::cli {
namespace {

constexpr int kMargin = 6;
constexpr int kLineHeight = Canvas::kLineHeight;
constexpr int kBarHeight = 2 * kLineHeight + 2 * kMargin;
constexpr int kTraceHeight = 120;
constexpr std::int64_t kLeastPanelWidth = 320;  // so that the status fits
constexpr std::int64_t kMostSide = 8192;

constexpr Colour kBar{24, 24, 24};
constexpr Colour kText{235, 235, 235};
constexpr Colour kFaint{150, 150, 150};
constexpr Colour kAlarm{150, 20, 20};

VideoWindow window_for(const Format& original, const Format& result, bool has_trace) {
  const std::int64_t own_width = std::max(original.width, result.width);
  const std::int64_t width = std::clamp(own_width, kLeastPanelWidth, kMostSide);
  const std::int64_t height = std::max(original.height, result.height) * width / own_width;
  return {"pixfuse live", static_cast<int>(2 * width),
          static_cast<int>(std::clamp<std::int64_t>(height, 1, kMostSide)) + kBarHeight +
              (has_trace ? kTraceHeight : 0)};
}

void draw_mistake(const Canvas& canvas, std::string_view text) {
  const std::int64_t width = canvas.width();
  const auto columns = std::max<std::int64_t>((width - 2 * kMargin) / Canvas::kColumnWidth, 1);
  for (std::int64_t y = 0; !text.empty(); y += kLineHeight) {
    const std::string_view line = text.substr(0, text.find('\n')).substr(0, columns);
    canvas.fill({0, y, width, kLineHeight}, kAlarm);
    canvas.type(line, kMargin, y, kText);
    text.remove_prefix(line.size());
    if (text.starts_with('\n')) text.remove_prefix(1);
  }
}

}  // namespace

Preview::Preview(const Format& original, const Format& result, bool has_trace, int threads)
    : threads_(threads), window_(window_for(original, result, has_trace)) {}

void Preview::check(const Format& result) {
  static_cast<void>(jobs::fitting(result, {result.width, result.height, 3}).output_format(result));
}

void Preview::place(std::optional<Panel>& panel, const ConstView& image, const Region& box) {
  if (box.width < 1 || box.height < 1) return;
  const Format to{box.width, box.height, 3};
  if (!panel || panel->from != image.format() || panel->to != to) {
    const Options options{.device = Device::cpu(), .threads = threads_};
    panel = {image.format(), to,
             jobs::fitting(image.format(), to).prepare(image.format(), options)};
  }
  panel->steps.run(image, Canvas(*canvas_).part(box));
}

void Preview::show(const Scene& scene) {
  const Format size{window_.width(), window_.height(), 3};
  if (!canvas_ || canvas_->format() != size) canvas_.emplace(size);
  const Canvas canvas(*canvas_);

  const std::int64_t bar = size.height - kBarHeight;
  const std::int64_t bottom = scene.trace.empty() ? bar : bar - kTraceHeight;
  const std::int64_t middle = size.width / 2;
  place(panels_[0], scene.original, {0, 0, middle, bottom});
  place(panels_[1], scene.result, {middle, 0, size.width - middle, bottom});

  canvas.fill({0, bottom, size.width, size.height - bottom}, kBar);
  if (!scene.trace.empty()) {
    scene.trace.draw(canvas, {0, bottom + kMargin, size.width, kTraceHeight - kMargin});
  }
  canvas.type(scene.status, kMargin, bar + kMargin, kText);
  canvas.type(scene.caption, kMargin, bar + kMargin + kLineHeight, kFaint);
  draw_mistake(canvas, scene.mistake);
  window_.show(*canvas_);
}

}  // namespace pixfuse::cli
