// Reading and storing images. Planes exist only here: between stages, channels are interleaved.
#include <array>
#include <cstring>
#include <utility>

#include "cpu/stages/rows/buffer.hpp"
#include "cpu/stages/sink.hpp"

namespace pixfuse::cpu {
namespace {

/// The columns of a strip in one frame.
class StoredRows {
 public:
  StoredRows(NodeId place, const Format& format, const Kernels& kernels)
      : place_(place), format_(format), kernels_(kernels) {}

  void start(const Frame& frame, Span columns) {
    first_ = frame.place(place_);
    first_.data +=
        columns.begin * (format_.planar ? sample_bytes(format_.type) : format_.pixel_bytes());
    pixels_ = columns.size();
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
  [[nodiscard]] bool suit_kernels() const { return !has_planes() && pixels_ >= kLeastRun; }

  void read(Index y, Byte* out) const {
    if (!has_planes()) return void(std::memcpy(out, row(y), bytes()));
    with_planes(y, [&]<class T>(T* const* planes) {
      kernels_.get<PlaneKernels<T>>().merge(planes, format_.channels, row_of<T>(out), pixels_);
    });
  }

  void write(const Byte* in, Index y) const {
    if (!has_planes()) return void(std::memcpy(row(y), in, bytes()));
    with_planes(y, [&]<class T>(T* const* planes) {
      kernels_.get<PlaneKernels<T>>().split(row_of<T>(in), format_.channels, planes, pixels_);
    });
  }

 private:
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
  Place first_;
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

StagePtr read_stage(NodeId node, const Format& format, const Kernels& kernels) {
  return std::make_unique<ReadStage>(StoredRows(node, format, kernels));
}

SinkPtr store_sink(StagePtr input, NodeId place, const Format& format, const Kernels& kernels) {
  return std::make_unique<StoreSink>(std::move(input), StoredRows(place, format, kernels));
}

}  // namespace pixfuse::cpu
