#include "cpu/stages/sink.hpp"

#include <atomic>
#include <cstring>
#include <utility>

#include "cpu/stages/window_rows.hpp"

namespace pixfuse::cpu {
namespace {

class StoreSink final : public Sink {
 public:
  explicit StoreSink(StagePtr input) : input_(std::move(input)) {}

  void run(const Job& job, Index frame, Index column, const Region& region) override {
    input_->start({job.input.frame(frame), column}, region);
    const View& output = job.output.value();
    const Index pixel_bytes = output.format().pixel_bytes();
    const Index bytes = region.columns.size() * pixel_bytes;
    Byte* detour = region.columns.size() < kLeastRun ? short_row_.reserve(bytes) : nullptr;
    for (Index y = region.rows.begin; y < region.rows.end; ++y) {
      Byte* out =
          reinterpret_cast<Byte*>(output.row(y, frame)) + region.columns.begin * pixel_bytes;
      const Byte* row = input_->produce(y, detour != nullptr ? detour : out);
      if (row != out) std::memcpy(out, row, bytes);
    }
  }

 private:
  StagePtr input_;
  Buffer<Byte> short_row_;
};

/// Each pair of neighbours belongs to the strip that has its left or upper pixel.
class NeighbourDifferencesSink final : public Sink {
 public:
  NeighbourDifferencesSink(StagePtr input, const plan::Operation& operation, const Kernels& kernels)
      : input_(std::move(input), operation), kernels_(kernels) {}

  void run(const Job& job, Index frame, Index column, const Region& region) override {
    input_.start({job.input.frame(frame), column}, region);
    const Index height = input_.footprint().y.image_size;
    std::uint64_t sum = 0;
    for (Index y = region.rows.begin; y < region.rows.end; ++y) {
      const Byte* row = input_.row(y);
      sum += kernels_.distance(row, row + 1, input_.samples() - 1);
      if (y + 1 < height) sum += kernels_.distance(row, input_.row(y + 1), region.columns.size());
    }
    // Whole numbers below 2^53 add exactly, so the order of the strips does not matter.
    std::atomic_ref(job.values[frame]) += static_cast<double>(sum);
  }

 private:
  WindowRows input_;
  const Kernels& kernels_;
};

}  // namespace

std::unique_ptr<Sink> store_sink(StagePtr input) {
  return std::make_unique<StoreSink>(std::move(input));
}

std::unique_ptr<Sink> reduce_sink(StagePtr input, const plan::Operation& operation,
                                  const Kernels& kernels) {
  return std::make_unique<NeighbourDifferencesSink>(std::move(input), operation, kernels);
}

}  // namespace pixfuse::cpu
