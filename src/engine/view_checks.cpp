#include "engine/view_checks.hpp"

#include "core/fail.hpp"
#include "cuda/driver/driver_gpu.hpp"
#include "engine/overlaps.hpp"

namespace pixfuse {

void check_output(const ConstView& output, const Format& format, std::int64_t frames) {
  if (output.format() != format) {
    fail(Category::argument, "the output view is ", to_string(output.format()),
         ", but the result is ", to_string(format));
  }
  if (output.frames() != frames) {
    fail(Category::argument, "the input has ", frames, " frames, but the output has ",
         output.frames());
  }
  if (frames_overlap(output)) {
    fail(Category::argument, "the output's frames overlap: its frame pitch is only ",
         output.frame_pitch(), " bytes");
  }
}

void check_no_overlap(const ConstView& input, const ConstView& output) {
  if (overlap(input, output)) {
    fail(Category::argument, "the input and output overlap; give the output memory of its own");
  }
}

void check_apart(std::span<const ConstView> read, std::span<const View> written) {
  if (!any_overlap(read, written)) return;
  fail(Category::argument,
       "an output overlaps another image of the run; give it memory of its own");
}

void check_same_device(std::span<const ConstView> inputs, const ConstView& one) {
  if (one.device() == inputs.front().device()) return;
  fail(Category::argument, "input 0 is on ", to_string(inputs.front().device()), ", but input ",
       &one - inputs.data(), " is on ", to_string(one.device()), "; copy() them to one device");
}

void check_device(const ConstView& view, Device device, std::string_view what) {
  const Device memory = view.device();
  if (is_gpu(memory) && memory != device) {
    fail(Category::argument, what, " is on ", to_string(memory), ", but the run is on ",
         to_string(device), "; name the device ", to_string(memory), ", or copy the image");
  }
}

void check_reachable(const ConstView& view, std::string_view what, Stream stream) {
  if (!is_gpu(view.device())) return;
  cuda::DriverGpu::get(view.device().index()).check_reachable(view.data(), what, stream);
}

}  // namespace pixfuse
