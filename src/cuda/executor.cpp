// Runs a plan's launches, one after another on a stream.
#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "core/numbers.hpp"
#include "cuda/cuda.hpp"

namespace pixfuse::cuda {
namespace {

/// A grid's limit in y and z.
constexpr std::int64_t kLongestGridSide = 65'535;
/// Between launches, a batch is held in parts of about this size.
constexpr std::int64_t kScratchBytes = std::int64_t{256} << 20;

/// Frames in device memory.
struct Rows {
  const std::byte* data = nullptr;
  std::int64_t pitch = 0;
  std::int64_t frame_pitch = 0;

  static Rows of(const ConstView& view) {
    return {view.data(), view.pitch(), view.frames() > 1 ? view.frame_pitch() : 0};
  }

  [[nodiscard]] Rows from_frame(std::int64_t frame) const {
    return {data + frame * frame_pitch, pitch, frame_pitch};
  }

  [[nodiscard]] int aligned() const {
    const auto bits = reinterpret_cast<std::intptr_t>(data) | pitch | frame_pitch;
    return bits % device::kChunkBytes == 0 ? 1 : 0;
  }
};

class LoadedLaunch {
 public:
  LoadedLaunch(Launch launch, Gpu& gpu)
      : kernel_(gpu.load(launch.source)),
        tables_(gpu.allocate(std::ssize(launch.tables))),
        launch_(std::move(launch)) {
    gpu.upload(tables_.get(), launch_.tables.data(), std::ssize(launch_.tables), nullptr);
    launch_.tables = std::vector<std::byte>();
  }

  /// How the result lies in scratch memory.
  [[nodiscard]] Rows result_at(const std::byte* scratch) const {
    const std::int64_t pitch = round_up(launch_.row_bytes, device::kChunkBytes);
    return {scratch, pitch, pitch * launch_.height};
  }

  void enqueue(Gpu& gpu, const Rows& input, const Rows& output, std::int64_t count,
               Stream stream) const {
    device::Frames frames{
        .input = reinterpret_cast<const device::u8*>(input.data),
        .output = reinterpret_cast<device::u8*>(const_cast<std::byte*>(output.data)),
        .tables = reinterpret_cast<const device::u8*>(tables_.get()),
        .input_pitch = input.pitch,
        .output_pitch = output.pitch,
        .input_frame_pitch = input.frame_pitch,
        .output_frame_pitch = output.frame_pitch,
        .width = static_cast<int>(launch_.width),
        .height = static_cast<int>(launch_.height),
        .first_block_row = 0,
        .input_aligned = input.aligned(),
        .output_aligned = output.aligned(),
    };
    alignas(device::Frames) std::array<std::byte, kMaxArgumentBytes> arguments;
    std::copy(launch_.arguments.begin(), launch_.arguments.end(), arguments.begin());
    for (std::int64_t row = 0; row < launch_.blocks_down; row += kLongestGridSide) {
      frames.first_block_row = static_cast<int>(row);
      std::memcpy(arguments.data(), &frames, sizeof(frames));
      const Grid grid{
          static_cast<std::uint32_t>(launch_.blocks_across),
          static_cast<std::uint32_t>(std::min(launch_.blocks_down - row, kLongestGridSide)),
          static_cast<std::uint32_t>(count)};
      gpu.launch(kernel_, grid, arguments.data(), stream);
    }
  }

 private:
  Kernel kernel_;
  Memory tables_;
  Launch launch_;
};

class CudaExecutor final : public Executor {
 public:
  CudaExecutor(std::vector<Launch> launches, Gpu& gpu) : gpu_(gpu) {
    for (Launch& launch : launches) launches_.emplace_back(std::move(launch), gpu);
    for (std::size_t i = 0; i + 1 < launches_.size(); ++i) {
      std::int64_t& bytes = scratch_per_frame_[i % 2];
      bytes = std::max(bytes, launches_[i].result_at(nullptr).frame_pitch);
    }
  }

  void run(const Job& job) const override {
    const std::int64_t frames = job.input.frames();
    constexpr std::int64_t kValueBytes = sizeof(double);
    const Rows result = job.output ? Rows::of(*job.output)
                                   : Rows{reinterpret_cast<std::byte*>(job.values), 0, kValueBytes};
    if (!job.output) gpu_.zero(job.values, frames * kValueBytes, job.stream);

    const std::int64_t fitting =
        kScratchBytes / (scratch_per_frame_[0] + scratch_per_frame_[1] + 1);
    const std::int64_t part =
        std::clamp<std::int64_t>(fitting, 1, std::min(frames, kLongestGridSide));
    std::array<Memory, 2> scratch;
    for (std::size_t i = 0; i < scratch.size() && scratch_per_frame_[i] > 0; ++i) {
      scratch[i] = gpu_.allocate_scratch(part * scratch_per_frame_[i], job.stream);
    }

    for (std::int64_t first = 0; first < frames; first += part) {
      Rows input = Rows::of(job.input).from_frame(first);
      for (std::size_t i = 0; i < launches_.size(); ++i) {
        const Rows output = i + 1 < launches_.size() ? launches_[i].result_at(scratch[i % 2].get())
                                                     : result.from_frame(first);
        launches_[i].enqueue(gpu_, input, output, std::min(part, frames - first), job.stream);
        input = output;
      }
    }
  }

 private:
  Gpu& gpu_;
  std::vector<LoadedLaunch> launches_;
  /// Results between launches take turns in two buffers.
  std::array<std::int64_t, 2> scratch_per_frame_{};
};

}  // namespace

std::unique_ptr<Executor> prepare(const Graph& graph, Gpu& gpu, const Tuning& tuning) {
  return std::make_unique<CudaExecutor>(plan_launches(graph, tuning), gpu);
}

}  // namespace pixfuse::cuda
