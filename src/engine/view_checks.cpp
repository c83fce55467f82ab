#include "engine/view_checks.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <vector>

#include "core/addresses.hpp"
#include "core/fail.hpp"
#include "core/numbers.hpp"
#include "cuda/driver/driver_gpu.hpp"

namespace pixfuse {
namespace {

/// Whether two views never meet because, in a buffer of rows `period` bytes long, they keep to
/// different columns. `span` is how many of those columns each takes.
bool side_by_side(const Addresses& a, std::int64_t a_span, const Addresses& b, std::int64_t b_span,
                  std::int64_t period) {
  if (period == 0) return false;
  const std::int64_t distance = floor_mod(b.begin - a.begin, period);
  return distance >= a_span && distance + b_span <= period;
}

std::int64_t frame_span(const ConstView& view) {
  const Addresses extent = addresses_of(view.frame(0));
  return extent.end - extent.begin;
}

/// May also be true of views that interleave in some odd way without touching.
bool overlap(const ConstView& a, const ConstView& b) {
  const Addresses in_a = addresses_of(a);
  const Addresses in_b = addresses_of(b);
  if (a.device() != b.device() || in_a.end <= in_b.begin || in_b.end <= in_a.begin) return false;
  const std::int64_t frame_period =
      std::gcd(a.frames() > 1 ? a.frame_pitch() : 0, b.frames() > 1 ? b.frame_pitch() : 0);
  const std::int64_t row_period = std::gcd(frame_period, std::gcd(a.pitch(), b.pitch()));
  return !side_by_side(in_a, a.format().row_bytes(), in_b, b.format().row_bytes(), row_period) &&
         !side_by_side(in_a, frame_span(a), in_b, frame_span(b), frame_period);
}

/// Frames must follow one another, or lie side by side within the rows.
bool frames_overlap(const ConstView& view) {
  const std::int64_t step = std::abs(view.frame_pitch());
  const std::int64_t row = view.format().row_bytes();
  if (view.frames() == 1 || step >= frame_span(view)) return false;
  return step < row || (view.frames() - 1) * step + row > std::abs(view.pitch());
}

}  // namespace

void check_output(const ConstView& input, const ConstView& output, const Format& format) {
  if (output.format() != format) {
    fail(Category::argument, "the output view is ", to_string(output.format()),
         ", but the result is ", to_string(format));
  }
  if (output.frames() != input.frames()) {
    fail(Category::argument, "the input has ", input.frames(), " frames, but the output has ",
         output.frames());
  }
  if (frames_overlap(output)) {
    fail(Category::argument, "the output's frames overlap: its frame pitch is only ",
         output.frame_pitch(), " bytes");
  }
  if (overlap(input, output)) {
    fail(Category::argument, "the input and output overlap; give the output memory of its own");
  }
}

void check_apart(std::span<const ConstView> read, std::span<const View> written) {
  struct Entry {
    Addresses extent;
    const ConstView* view;
    bool is_written;
  };
  std::vector<Entry> entries;
  for (const ConstView& view : read) entries.push_back({addresses_of(view), &view, false});
  for (const View& view : written) entries.push_back({addresses_of(view), &view, true});
  std::ranges::sort(entries, {}, [](const Entry& entry) { return entry.extent.begin; });
  for (auto a = entries.begin(); a != entries.end(); ++a) {
    for (auto b = a + 1; b != entries.end() && b->extent.begin < a->extent.end; ++b) {
      if ((a->is_written || b->is_written) && overlap(*a->view, *b->view)) {
        fail(Category::argument,
             "an output overlaps another image of the run; give it memory of its own");
      }
    }
  }
}

void check_device(const ConstView& view, Device device, std::string_view what) {
  const Device memory = view.device();
  if (is_gpu(memory) && memory != device) {
    fail(Category::argument, what, " is on ", to_string(memory), ", but the run is on ",
         to_string(device), "; name the device ", to_string(memory), ", or copy the image");
  }
}

void check_reachable(const ConstView& view, std::string_view what) {
  if (!is_gpu(view.device())) return;
  cuda::DriverGpu::get(view.device().index()).check_reachable(view.data(), what);
}

}  // namespace pixfuse
