// Grabs a frame, filters it, shows it beside the original, and quits on q.
//
//   camera_loop [SOURCE]    camera 0, unless another camera, a clip, a stream or `test` is named
#include <iostream>
#include <pixfuse/pixfuse.hpp>

int main(int argc, char** argv) try {
  using namespace pixfuse;
  VideoReader camera = VideoReader::live(argc > 1 ? argv[1] : "0");
  const Format input = camera.format();

  // All planning and allocating happens before the loop.
  const Prepared original = Pipeline::parse("rgb | convert u8").prepare(input);
  const Prepared filter = Pipeline::parse("gray | box 11 | rgb | convert u8").prepare(input);
  const Format half = filter.output_format();
  Image both({.width = 2 * half.width, .height = half.height, .channels = 3});
  const Placement side_by_side{.pitch = both.view().pitch()};
  const View left(both.view().data(), half, side_by_side);
  const View right(both.view().data() + half.row_bytes(), half, side_by_side);
  VideoWindow window("camera loop", static_cast<int>(2 * half.width),
                     static_cast<int>(half.height));

  while (const auto frame = camera.read()) {
    original.run(frame->image, left);
    filter.run(frame->image, right);
    window.show(both);
    if (const auto key = window.key(); key == 'q' || key == VideoWindow::kEscape) break;
  }
  std::cout << camera.dropped() << " frames were dropped\n";
} catch (const pixfuse::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
