// Runs frames of different sizes together. Each has its own record of arguments in device memory.
#include <algorithm>
#include <cstring>
#include <map>
#include <string_view>

#include "core/numbers.hpp"
#include "cuda/binding.hpp"

namespace pixfuse::cuda {
namespace {

/// The frames that share one launch.
struct Wave {
  /// The grid is as wide and as tall as any frame's, so frames of very unlike shapes would launch
  /// little but idle blocks.
  [[nodiscard]] bool suits(const Extent& extent) const {
    constexpr double kFewBlocks = 1 << 20;
    constexpr double kMostPerBusyBlock = 16;
    const double grid = static_cast<double>(std::max(across, extent.blocks_across)) *
                        static_cast<double>(std::max(down, extent.blocks_down)) *
                        static_cast<double>(frames.size() + 1);
    return grid <=
           kFewBlocks + kMostPerBusyBlock *
                            static_cast<double>(busy + extent.blocks_across * extent.blocks_down);
  }

  void add(std::size_t frame, const Launch& launch, const Extent& extent) {
    frames.push_back(frame);
    launches.push_back(&launch);
    across = std::max(across, extent.blocks_across);
    down = std::max(down, extent.blocks_down);
    busy += extent.blocks_across * extent.blocks_down;
  }

  std::int64_t across = 0;
  std::int64_t down = 0;
  std::int64_t busy = 0;
  std::vector<std::size_t> frames;
  std::vector<const Launch*> launches;
  std::int64_t records = 0;  ///< Where they lie in the upload.
};

class MixedRun {
 public:
  MixedRun(std::span<const Program* const> programs, std::span<const CheckedCall> jobs, Gpu& gpu)
      : programs_(programs), jobs_(jobs), gpu_(gpu), stream_(jobs[0].stream) {}

  void run() && {
    form_waves();
    std::int64_t scratch_bytes = 0;
    std::int64_t zeroed_bytes = 0;
    for (const Program* program : programs_) {
      scratch_bytes += program->scratch_bytes;
      zeroed_bytes += program->zeroed_bytes;
    }
    const Memory memory =
        scratch_memory(gpu_, scratch_bytes + zeroed_bytes, stream_, jobs_[0].allocator);
    const std::shared_ptr<ConstantBuffer> constants = gpu_.allocate_constant(std::ssize(upload_));
    uploaded_ = constants->data();
    std::byte* scratch = memory.get();
    std::byte* zeroed = scratch + scratch_bytes;
    if (zeroed_bytes > 0) gpu_.zero(zeroed, zeroed_bytes, stream_);
    for (std::size_t i = 0; i < jobs_.size(); ++i) {
      bindings_.push_back({*programs_[i], jobs_[i], 0, scratch, zeroed});
      scratch += programs_[i]->scratch_bytes;
      zeroed += programs_[i]->zeroed_bytes;
    }

    for (const Wave& wave : waves_) write_records(wave);
    constants->write(upload_);
    constants->will_be_read_on(stream_);
    for (const Wave& wave : waves_) launch(wave);
  }

 private:
  /// Every frame's first launch comes before any frame's second, and so on.
  void form_waves() {
    for (std::size_t step = 0;; ++step) {
      std::multimap<std::string_view, Wave> by_kernel;
      for (std::size_t frame = 0; frame < programs_.size(); ++frame) {
        if (step >= programs_[frame]->launches.size()) continue;
        const Launch& launch = programs_[frame]->launches[step];
        if (!needs(jobs_[frame], launch)) continue;
        const Extent extent = extent_of(launch, jobs_[frame]);
        const auto [first, end] = by_kernel.equal_range(launch.mixed_source.text);
        auto wave =
            std::find_if(first, end, [&](const auto& each) { return each.second.suits(extent); });
        if (wave == end) wave = by_kernel.emplace(launch.mixed_source.text, Wave{});
        wave->second.add(frame, launch, extent);
        if (!tables_.contains(&launch)) {
          const std::int64_t offset = tables_[&launch] = reserve(launch.tables.size());
          std::ranges::copy(launch.tables, upload_.begin() + offset);
        }
      }
      if (by_kernel.empty()) return;
      for (auto& [text, wave] : by_kernel) {
        wave.records = reserve(wave.frames.size() * wave.launches[0]->arguments.size());
        waves_.push_back(std::move(wave));
      }
    }
  }

  std::int64_t reserve(std::size_t bytes) {
    const std::int64_t offset = std::ssize(upload_);
    upload_.resize(round_up(offset + static_cast<std::int64_t>(bytes), device::kChunkBytes));
    return offset;
  }

  [[nodiscard]] const std::byte* tables_of(const Launch& launch) const {
    return uploaded_ + tables_.at(&launch);
  }

  void write_records(const Wave& wave) {
    std::byte* record = upload_.data() + wave.records;
    for (std::int64_t i = 0; i < std::ssize(wave.frames); ++i) {
      const Launch& each = *wave.launches[i];
      bindings_[wave.frames[i]].write_arguments(each, tables_of(each), i, record);
      record += each.arguments.size();
    }
  }

  void launch(const Wave& wave) const {
    if (wave.down <= kLongestGridSide) {
      const std::byte* records = uploaded_ + wave.records;
      const Grid grid{static_cast<std::uint32_t>(wave.across),
                      static_cast<std::uint32_t>(wave.down),
                      static_cast<std::uint32_t>(wave.frames.size())};
      return gpu_.launch(gpu_.load(wave.launches[0]->mixed_source), grid, &records, stream_);
    }
    for (std::size_t i = 0; i < wave.frames.size(); ++i) {
      const Launch& each = *wave.launches[i];
      bindings_[wave.frames[i]].enqueue(gpu_, gpu_.load(each.source), each, tables_of(each), 1);
    }
  }

  std::span<const Program* const> programs_;
  std::span<const CheckedCall> jobs_;
  Gpu& gpu_;
  Stream stream_;
  std::vector<Wave> waves_;
  std::vector<Binding> bindings_;
  std::map<const Launch*, std::int64_t> tables_;
  std::vector<std::byte> upload_;  ///< The tables and the records.
  std::byte* uploaded_ = nullptr;
};

}  // namespace

void run_together(std::span<const Program* const> programs, std::span<const CheckedCall> jobs,
                  Gpu& gpu) {
  while (!jobs.empty()) {
    std::size_t count = 0;
    for (std::int64_t bytes = 0;
         count < jobs.size() && count < kLongestGridSide && bytes < kScratchBytes; ++count) {
      bytes += programs[count]->scratch_bytes + programs[count]->zeroed_bytes;
    }
    MixedRun(programs.first(count), jobs.first(count), gpu).run();
    programs = programs.subspan(count);
    jobs = jobs.subspan(count);
  }
}

}  // namespace pixfuse::cuda
