#include "io/gpu_jpeg/decoder.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include "core/fail.hpp"
#include "core/fork.hpp"
#include "core/interrupt.hpp"
#include "core/numbers.hpp"
#include "io/gpu_jpeg/mirror.hpp"
#include "io/gpu_jpeg/path.hpp"
#include "io/gpu_jpeg/scan.hpp"
#include "io/gpu_jpeg/tables.hpp"

namespace pixfuse::io {
namespace {

using cuda::device::kThreads;

// A part of a batch is large enough to fill a GPU. Its blocks take 72 bytes each there.
constexpr std::int64_t kPartBytes = 32 << 20;
constexpr std::int64_t kPartBlocks = 2 << 20;

enum Stage : std::uint8_t { synchronising, indexing, transforming, colouring };
constexpr int kStages = 4;
using Kernels = std::array<cuda::Kernel, kStages>;

std::int64_t tiles_of(const kernels::File& file, int stage) {
  if (stage == synchronising) return ceil_div(file.subsequences, kernels::kTileSubsequences);
  if (stage == indexing) return ceil_div(file.subsequences, kThreads);
  if (stage == colouring) {
    return std::int64_t{ceil_div(file.width, kernels::kTilePixels)} *
           ceil_div(file.height, kernels::kTilePixels);
  }
  std::int64_t tiles = 0;
  for (const kernels::Component& component : file.components) tiles += block_tiles(component);
  return tiles;
}

std::int64_t staged_bytes(const GpuJpeg& file) {
  return std::ssize(file.coding.codes) * kernels::kTableBytes +
         most_scan_bytes(file.coding, file.file->size()) + kernels::kScanPadding;
}

/// About the most that the host holds for it. A subsequence has at least 40 bytes, or is the last
/// of an interval.
std::int64_t host_bytes(const GpuJpeg& file) {
  constexpr std::int64_t kRecordBytes = sizeof(kernels::Walk) + sizeof(kernels::PlacedWalk) + 12;
  const std::int64_t staged = staged_bytes(file);
  return staged + kRecordBytes * (staged / 40 + file.coding.mcus / file.coding.interval_mcus);
}

/// Files that go through the kernels together.
class Part {
 public:
  Part(std::span<GpuJpeg* const> files, const GpuDecoding& decoding, const Kernels& kernels)
      : decoding_(decoding), kernels_(kernels) {
    for (GpuJpeg* file : files) entries_.push_back({file, record_of(file->coding)});
  }

  void decode() {
    Packing layout;
    for (Entry& entry : entries_) {
      const BaselineJpeg& coding = entry.file->coding;
      layout.add(entry.tables, std::ssize(coding.codes) * kernels::kTableEntries);
      layout.add(entry.scan,
                 most_scan_bytes(coding, entry.file->file->size()) + kernels::kScanPadding);
    }
    const Mirror scans(decoding_.gpu, decoding_.stream, layout.bytes);
    for_each([&](Entry& entry) { stage(entry, scans.host); });
    std::erase_if(entries_, [](const Entry& entry) { return entry.cuts.empty(); });
    if (entries_.empty()) return;
    scans.upload(0, layout.bytes);
    run_kernels(scans);
  }

 private:
  struct Entry {
    GpuJpeg* file;
    kernels::File record;
    std::vector<std::uint32_t> cuts = {};  ///< Empty once it has been declined.
    bool has_path = false;

    Slice<std::uint16_t> tables = {};
    Slice<std::byte> scan = {};
    Slice<std::uint32_t> listed_cuts = {};
    Slice<kernels::Walk> walks = {};
    Slice<kernels::PlacedWalk> placed = {};
    Slice<kernels::IndexEntry> index = {};
    std::array<Slice<std::uint8_t>, kernels::kMostComponents> planes = {};
  };

  template <class Work>
  void for_each(Work work) {
    decoding_.parallel(std::ssize(entries_), [&](std::int64_t i) { work(entries_[i]); });
  }

  static const std::uint32_t* words_of(const Entry& entry, const Memory& scans) {
    return reinterpret_cast<const std::uint32_t*>(entry.scan.in(scans).data());
  }

  static void stage(Entry& entry, const Memory& scans) {
    const BaselineJpeg& coding = entry.file->coding;
    const std::span<std::byte> scan = entry.scan.in(scans);
    std::vector<std::uint32_t> ends;
    try {
      Window window(*entry.file->file);
      ends = unstuff_scan(coding, window, scan.first(scan.size() - kernels::kScanPadding));
    } catch (const Error& error) {
      if (error.category() != Category::file) throw;  // libjpeg will meet that too
    }
    if (ends.empty()) return;
    std::memset(&scan[ends.back()], 0, kernels::kScanPadding);
    for (std::size_t i = 0; i < coding.codes.size(); ++i) {
      const auto table = entry.tables.in(scans).subspan(i * kernels::kTableEntries);
      fill_table(coding.codes[i], table.first<kernels::kTableEntries>());
    }
    entry.cuts = cut_scan(coding, ends);
    entry.record.subsequences = static_cast<int>(entry.cuts.size()) - 1;
  }

  /// The lists are in the order in which they cross the bus.
  void run_kernels(const Mirror& scans) {
    const std::int64_t count = std::ssize(entries_);
    Packing layout;
    layout.add(records_, count);
    layout.add(first_tiles_[synchronising], count);
    for (Entry& entry : entries_) layout.add(entry.listed_cuts, std::ssize(entry.cuts));
    const std::int64_t walks_start = layout.bytes;
    for (Entry& entry : entries_) layout.add(entry.walks, entry.record.subsequences);
    const std::int64_t placed_start = layout.bytes;
    for (Entry& entry : entries_) layout.add(entry.placed, entry.record.subsequences);
    for (const Stage stage : {indexing, transforming, colouring})
      layout.add(first_tiles_[stage], count);
    layout.add(declined_, count);
    const Mirror lists(decoding_.gpu, decoding_.stream, layout.bytes);
    const Memory work = allocate_work();

    const auto find_paths = [&](std::int64_t uploaded_bytes) {
      for (std::int64_t i = 0; i < count; ++i)
        records_.in(lists.host)[i] = addressed(entries_[i], scans.device, lists.device, work);
      list_tiles(synchronising, lists);
      lists.upload(0, uploaded_bytes);
      launch(synchronising, lists);
      lists.download(walks_start, placed_start);
      for_each([&](Entry& entry) { join(entry, scans.host, lists.host); });
    };
    for (Entry& entry : entries_) {
      std::ranges::copy(entry.cuts, entry.listed_cuts.in(lists.host).begin());
      set_period(entry.record, period_of(entry.record));
    }
    find_paths(walks_start);
    if (std::ranges::any_of(entries_, is_walking)) find_paths(layout.bytes);

    const std::span<std::uint32_t> declined = declined_.in(lists.host);
    for (std::int64_t i = 0; i < count; ++i) declined[i] = entries_[i].has_path ? 0 : 1;
    for (const Stage stage : {indexing, transforming, colouring}) list_tiles(stage, lists);
    lists.upload(placed_start, layout.bytes);
    for (const Stage stage : {indexing, transforming, colouring}) launch(stage, lists);
    lists.download(declined_.offset, layout.bytes);
    for (std::int64_t i = 0; i < count; ++i) entries_[i].file->is_decoded = declined[i] == 0;
  }

  /// What only the device needs.
  Memory allocate_work() {
    Packing layout;
    for (Entry& entry : entries_) {
      layout.add(entry.index, entry.file->coding.blocks());
      for (int i = 0; i < entry.record.component_count; ++i) {
        const kernels::Component& component = entry.record.components[i];
        layout.add(entry.planes[i], std::int64_t{kernels::kBlockSamples} * component.blocks_across *
                                        component.blocks_down);
      }
    }
    return decoding_.gpu.allocate_scratch(layout.bytes, decoding_.stream);
  }

  static kernels::File addressed(const Entry& entry, const Memory& scans, const Memory& lists,
                                 const Memory& work) {
    kernels::File record = entry.record;
    record.scan = words_of(entry, scans);
    record.tables = entry.tables.in(scans).data();
    record.cuts = entry.listed_cuts.in(lists).data();
    record.walks = entry.walks.in(lists).data();
    record.placed = entry.placed.in(lists).data();
    record.index = entry.index.in(work).data();
    for (int i = 0; i < record.component_count; ++i)
      record.components[i].plane = entry.planes[i].in(work).data();
    record.pixels = reinterpret_cast<std::uint8_t*>(entry.file->upright.data());
    record.pitch = entry.file->upright.pitch();
    record.orientation = entry.file->orientation;
    return record;
  }

  static bool is_walking(const Entry& entry) { return !entry.cuts.empty() && !entry.has_path; }

  /// Walks that could not tell the components apart have found the true places, but mixed up their
  /// DC values. They go once more, each from its true phase.
  static void join(Entry& entry, const Memory& scans, const Memory& lists) {
    if (!is_walking(entry)) return;
    const kernels::Walker walker{words_of(entry, scans), entry.tables.in(scans).data(),
                                 entry.record.phases, entry.record.period};
    const std::optional<std::int64_t> replaced = join_walks(
        entry.file->coding, walker, entry.cuts, entry.walks.in(lists), entry.placed.in(lists));
    if (!replaced) return entry.cuts.clear();
    kernels::File& record = entry.record;
    entry.file->walked_on_host += static_cast<double>(*replaced) / record.subsequences;
    entry.has_path = record.is_placed != 0 || period_of(record) == record.mcu_blocks;
    record.is_placed = 1;
    set_period(record, record.mcu_blocks);
  }

  /// A file that has been declined gets none.
  void list_tiles(Stage stage, const Mirror& lists) {
    tiles_[stage] = 0;
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      const Entry& entry = entries_[i];
      first_tiles_[stage].in(lists.host)[i] = tiles_[stage];
      if (stage == synchronising ? is_walking(entry) : entry.has_path)
        tiles_[stage] += tiles_of(entry.record, stage);
    }
  }

  void launch(Stage stage, const Mirror& lists) const {
    const kernels::Batch batch{
        records_.in(lists.device).data(), first_tiles_[stage].in(lists.device).data(),
        declined_.in(lists.device).data(), static_cast<std::uint32_t>(entries_.size())};
    if (tiles_[stage] > 0)
      decoding_.gpu.launch(kernels_[stage], {tiles_[stage]}, &batch, decoding_.stream);
  }

  const GpuDecoding& decoding_;
  const Kernels& kernels_;
  std::vector<Entry> entries_;
  Slice<kernels::File> records_;
  std::array<Slice<std::uint32_t>, kStages> first_tiles_;
  Slice<std::uint32_t> declined_;
  std::array<std::uint32_t, kStages> tiles_ = {};
};

}  // namespace

const std::array<cuda::KernelSource, 4>& jpeg_kernels() {
  return made_once([] {
    const auto source = [](const char* file, const char* function, int shared_bytes) {
      return cuda::KernelSource{
          concat("#include \"cuda/kernels/", file, "\"\n",
                 "using namespace pixfuse::cuda::device;\n\n"
                 "using Arguments = jpeg::Batch;\n"
                 "static_assert(sizeof(Arguments) == ",
                 sizeof(kernels::Batch), ");\n\nPIXFUSE_KERNEL(Arguments batch) { jpeg::", function,
                 "(batch); }\n"),
          kThreads, shared_bytes};
    };
    return std::array{source("jpeg_walks.hpp", "synchronise", kernels::kSynchroniseSharedBytes),
                      source("jpeg_walks.hpp", "index_blocks", kernels::kWalkSharedBytes),
                      source("jpeg_blocks.hpp", "decode_blocks", kernels::kBlocksSharedBytes),
                      source("jpeg_pixels.hpp", "make_pixels", kernels::kPixelsSharedBytes)};
  });
}

void decode_on_gpu(std::span<GpuJpeg* const> files, const GpuDecoding& decoding) {
  if (files.empty()) return;
  Kernels loaded;
  for (int stage = 0; stage < kStages; ++stage)
    loaded[stage] = decoding.gpu.load(jpeg_kernels()[stage]);

  std::vector<GpuJpeg*> part;
  std::int64_t staged = 0;
  std::int64_t held = 0;
  std::int64_t blocks = 0;
  const auto flush = [&] {
    stop_if_interrupted();
    try {
      if (!part.empty()) Part(part, decoding, loaded).decode();
    } catch (const Error& error) {
      // libjpeg needs no room there but for the images.
      if (error.code() != Error::Code::out_of_gpu_memory) throw;
    }
    part.clear();
    staged = held = blocks = 0;
  };
  for (GpuJpeg* file : files) {
    if (host_bytes(*file) > decoding.max_memory) continue;
    if (staged + staged_bytes(*file) > kPartBytes ||
        held + host_bytes(*file) > decoding.max_memory ||
        blocks + file->coding.blocks() > kPartBlocks) {
      flush();
    }
    part.push_back(file);
    staged += staged_bytes(*file);
    held += host_bytes(*file);
    blocks += file->coding.blocks();
  }
  flush();
}

}  // namespace pixfuse::io
