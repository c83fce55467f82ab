#include "jobs/page_picks.hpp"

#include "jobs/errors.hpp"
#include "pixfuse/internal/axes.hpp"
#include "pixfuse/internal/inputs.hpp"

namespace pixfuse::jobs {

void refuse_times(const FrameRange& range, const std::string& image) {
  if (video::has_times(range)) {
    refuse(label_of(image), ": only a clip's frames are picked by time; give --frames numbers, ",
           "as in 10:20");
  }
}

video::FramePicks pick_pages(const Reader& pages, const FrameRange& range,
                             const std::string& path) {
  refuse_times(range, path);
  const bool has_stacks = pages.picked_series().size() > 1 || has_axes(pages.stack());
  if (has_stacks || pages.pages() == 1) {
    refuse(label_of(path), ": ", range.sample > 0 ? "--sample" : "--frames",
           " is for clips, animations and plain pages, ",
           has_stacks ? "but it has axes; pick with --series, --plane, --time or --channel"
                      : "but it is one image; leave out the image, or the flag");
  }
  return {range, pages.pages()};
}

Stack picked_stack(Stack stack, const video::FramePicks& picks) {
  (stack.kind == Stack::Kind::animation ? stack.times : stack.planes) = picks.size();
  stack.spacing *= picks.stride();
  stack.interval *= picks.stride();
  stack.axes.clear();
  return stack;
}

}  // namespace pixfuse::jobs
