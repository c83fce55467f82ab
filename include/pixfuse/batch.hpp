// Images of different sizes, or boxes of them, as the input of one call.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "pixfuse/device.hpp"
#include "pixfuse/numbers.hpp"
#include "pixfuse/view.hpp"

namespace pixfuse {

/// The last two numbers of a box: its width and height, or its far corner.
enum class BoxFormat { xywh, xyxy };

/// A table with a row for each box, in memory that belongs to someone else. Boxes lie on the edges
/// of pixels, from 0 to a frame's width. Each edge goes to the nearest, and is clipped to the
/// frame.
struct Boxes {
  const void* data = nullptr;
  std::int64_t count = 0;
  NumberType type = NumberType::f32;
  BoxFormat format = BoxFormat::xywh;
  /// Whether a row has five numbers, of which the first is the index of a frame.
  bool has_index = false;
  Device device = Device::cpu();  ///< `cpu()` for host memory, or the GPU that holds the frames.
  std::int64_t pitch = 0;         ///< Bytes from one row to the next; 0 means packed.
  std::int64_t step = 0;          ///< From one number of a row to the next; 0 means packed.
};

/// Frames of any sizes and formats on one device, which are looked at once and can be run many
/// times. It holds views, so their memory must outlive it, and may change between runs. It is an
/// immutable value, cheap to copy, that many threads may use at once.
class Batch {
 public:
  /// Each frame of each view, of which there is at least one.
  explicit Batch(std::span<const ConstView> images);

  /// A region of these frames for each box. Each is an image of its own: a window's border starts
  /// at its edge. Without `has_index`, there must be just one frame.
  ///
  /// Boxes on the host are read now, and one that has no pixel inside its frame is refused. Those
  /// on a GPU are read by each run, so a CUDA graph sees new ones. There, a box gives zeros if it
  /// has no pixel inside, holds a NaN, or has an index that is no frame's.
  Batch(const Batch& frames, const Boxes& boxes);
  Batch(const ConstView& frames, const Boxes& boxes) : Batch(Batch({&frames, 1}), boxes) {}

  // Declared so that a move copies, and leaves its source usable.
  Batch(const Batch&) = default;
  Batch& operator=(const Batch&) = default;
  ~Batch() = default;

  /// The number of frames, or of boxes.
  [[nodiscard]] std::int64_t size() const;
  [[nodiscard]] Device device() const;
  /// A view of each frame or region. This waits for boxes that lie on a GPU, and then treats them
  /// as the host's.
  [[nodiscard]] std::vector<ConstView> views(Stream stream = nullptr) const;

  /// For the library's own use.
  struct State;
  [[nodiscard]] const State& state() const { return *state_; }

 private:
  std::shared_ptr<const State> state_;
};

}  // namespace pixfuse
