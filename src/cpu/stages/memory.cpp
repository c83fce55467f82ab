// Reading and storing images. Planes exist only here: between stages, channels are interleaved.
// This is also where a sideways pass transposes.
#include <array>
#include <cstring>
#include <utility>

#include "cpu/stages/primitives.hpp"
#include "cpu/stages/rows/buffer.hpp"
#include "cpu/stages/sink.hpp"

namespace pixfuse::cpu {
namespace {

/// Copies `count` items that lie `from_step` bytes apart to places `to_step` apart.
template <int kBytes>
void copy_items(const Byte* from, Index from_step, Byte* to, Index to_step, Index count) {
#pragma GCC unroll 8
  for (Index i = 0; i < count; ++i) std::memcpy(to + i * to_step, from + i * from_step, kBytes);
}

template <int... kSizes>
auto copier_among(Index item_bytes) {
  decltype(&copy_items<1>) copier = nullptr;
  ((copier = item_bytes == kSizes ? copy_items<kSizes> : copier), ...);
  return copier;
}

/// The columns of a strip in one frame.
class StoredRows {
 public:
  StoredRows(NodeId place, const Format& format, Orientation orientation, const Kernels& kernels)
      : place_(place),
        format_(format),
        kernels_(kernels),
        item_bytes_(format.planar ? sample_bytes(format.type) : format.pixel_bytes()),
        sideways_(orientation == Orientation::sideways) {}

  void start(const Frame& frame, Span columns) {
    first_ = frame.place(place_);
    step_ = sideways_ ? std::exchange(first_.pitch, item_bytes_) : item_bytes_;
    first_.data += columns.begin * step_;
    is_strided_ = sideways_ && (step_ != item_bytes_ || has_planes());
    pixels_ = columns.size();
    suit_kernels_ = !has_planes() && !is_strided_ && pixels_ >= kLeastRun;
    track_ = {first_.data, first_.pitch, bytes()};
    if (suit_kernels()) frame.coming->follow(track_);
  }

  /// For a kernel to work on.
  Byte* visit(Index y) {
    track_.latest = row(y);
    return row(y);
  }

  [[nodiscard]] Byte* row(Index y) const { return first_.data + y * first_.pitch; }
  [[nodiscard]] Index bytes() const { return pixels_ * format_.pixel_bytes(); }
  [[nodiscard]] bool has_planes() const { return format_.planar && format_.channels > 1; }
  /// Whether a kernel may work on the rows where they lie.
  [[nodiscard]] bool suit_kernels() const { return suit_kernels_; }

  void read(Index y, Byte* out) const {
    if (is_strided_) {
      for (int c = 0; c < planes(); ++c)
        copy_items_(strided_row(y, c), step_, out + c * item_bytes_, format_.pixel_bytes(),
                    pixels_);
      return;
    }
    if (!has_planes()) return void(std::memcpy(out, row(y), bytes()));
    with_planes(y, [&]<class T>(T* const* planes) {
      kernels_.get<PlaneKernels<T>>().merge(planes, format_.channels, row_of<T>(out), pixels_);
    });
  }

  void write(const Byte* in, Index y) const {
    if (is_strided_) {
      for (int c = 0; c < planes(); ++c)
        copy_items_(in + c * item_bytes_, format_.pixel_bytes(), strided_row(y, c), step_, pixels_);
      return;
    }
    if (!has_planes()) return void(std::memcpy(row(y), in, bytes()));
    with_planes(y, [&]<class T>(T* const* planes) {
      kernels_.get<PlaneKernels<T>>().split(row_of<T>(in), format_.channels, planes, pixels_);
    });
  }

 private:
  [[nodiscard]] int planes() const { return format_.planar ? format_.channels : 1; }
  /// A sideways format's width is the height of a plane in memory.
  [[nodiscard]] Byte* strided_row(Index y, int plane) const {
    return row(y) + plane * format_.width * step_;
  }

  /// Calls `move(planes)` with a row of each.
  template <class Move>
  void with_planes(Index y, Move move) const {
    with_one_of<u8, u16, f32>(number_of(format_.type), [&]<class T>(T) {
      std::array<T*, kMaxChannels> planes{};
      for (int c = 0; c < format_.channels; ++c) planes[c] = row_of<T>(row(c * format_.height + y));
      move(planes.data());
    });
  }

  NodeId place_;
  Format format_;
  const Kernels& kernels_;
  Index item_bytes_;  ///< Of a pixel, or of a sample in a plane.
  bool sideways_;
  decltype(&copy_items<1>) copy_items_ = copier_among<1, 2, 3, 4, 6, 8, 12, 16>(item_bytes_);
  Place first_;
  Index step_ = 0;  ///< From one item of a row to the next.
  bool is_strided_ = false;
  bool suit_kernels_ = false;
  Index pixels_ = 0;
  ComingRows::Track track_;
};

class ReadStage final : public Stage {
 public:
  explicit ReadStage(const StoredRows& rows) : rows_(rows) {}

  void start(const Frame& frame, const Region& region) override {
    rows_.start(frame, region.columns);
  }

  const Byte* produce(Index y, Byte* out) override {
    if (rows_.suit_kernels()) return rows_.visit(y);
    rows_.read(y, out);
    return out;
  }

  [[nodiscard]] bool gives_rows_in_place() const override { return rows_.suit_kernels(); }

 private:
  StoredRows rows_;
};

class StoreSink final : public Sink {
 public:
  StoreSink(StagePtr input, const StoredRows& rows) : input_(std::move(input)), rows_(rows) {}

  void start(const Frame& frame, const Region& region) override {
    input_->start(frame, region);
    rows_.start(frame, region.columns);
    if (!rows_.suit_kernels()) detour_.reserve(rows_.bytes());
  }

  void take(Index y) override {
    const Byte* row = input_->produce(y, rows_.suit_kernels() ? rows_.visit(y) : detour_.data());
    if (row != rows_.row(y)) rows_.write(row, y);
  }

 private:
  StagePtr input_;
  StoredRows rows_;
  Buffer<Byte> detour_;
};

}  // namespace

StagePtr read_stage(NodeId node, const Format& format, Orientation orientation,
                    const Kernels& kernels) {
  return std::make_unique<ReadStage>(StoredRows(node, format, orientation, kernels));
}

SinkPtr store_sink(StagePtr input, NodeId place, const Format& format, Orientation orientation,
                   const Kernels& kernels) {
  return std::make_unique<StoreSink>(std::move(input),
                                     StoredRows(place, format, orientation, kernels));
}

/// Reading and storing see to planes, so it has no stage of its own.
StagePtr make_stage(const Replane& /*replane*/, StageInputs inputs,
                    const Operation& /*operation*/) {
  return std::move(inputs[0]);
}

Cost cost_of(const Replane& /*replane*/, const Node& /*node*/, const Format& input) {
  return light_cost(input);
}
PassMemory memory_of(const Replane& /*replane*/, const Extent& /*extent*/) { return {}; }
void transpose(Replane& /*replane*/) {}

}  // namespace pixfuse::cpu
