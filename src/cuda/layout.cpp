#include "cuda/layout.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <mutex>
#include <utility>

#include "core/fork.hpp"
#include "core/numbers.hpp"
#include "cuda/stages/stages.hpp"

namespace pixfuse::cuda {
namespace {

using device::kChunkBytes;

/// A pass of points alone gains nothing from larger blocks.
constexpr int kSharedBytesForPoints = 17 << 10;
constexpr int kWidestRowBytes = 1024;
constexpr int kTallest = 128;
/// Well over half of them for a block, since a stage knows its needs only roughly.
constexpr int kRegistersOfLoneBlock = 160;

// Costs, in instructions of each warp. These and the slowdowns were fitted to sweeps on an
// H100.
constexpr double kCostOfStarting = 80;
constexpr double kCostOfBarrier = 10;
constexpr double kCostOfRow = 0.5;

/// For each 64 KiB of shared memory, which leaves room for fewer blocks. It is also taken from the
/// cache that holds loads under way, which matters unless the sources only copy.
constexpr double kSlowdownBySharedMemory = 0.15;
constexpr double kSlowdownByLessCache = 0.18;
/// Where more than the usual amount leaves room for only three blocks, or for fewer still.
constexpr double kSlowdownOfThreeBlocks = 0.08;
constexpr double kSlowdownOfTwoBlocks = 0.25;
/// For each further time that a thread has to wait for its loads.
constexpr double kSlowdownPerWait = 0.25;

/// Of the frames that get blocks of their own when they come in batches.
constexpr int kLongestSmallSide = 512;

/// The last blocks of a row or column reach past the image, and work there in vain. This is by how
/// much, on average over common frames: 1080p, 4K and a phone's photo, or else models' inputs.
double overhang_of(int width, int height, bool of_small_frames) {
  using Sizes = std::array<std::pair<int, int>, 3>;
  constexpr Sizes kLarge{{{1920, 1080}, {3840, 2160}, {4032, 3024}}};
  constexpr Sizes kSmall{{{224, 224}, {256, 256}, {448, 448}}};
  double sum = 0;
  for (const auto& [across, down] : of_small_frames ? kSmall : kLarge) {
    sum += 1.0 * round_up(across, width) * round_up(down, height) / across / down;
  }
  return sum / kLarge.size();
}

/// What the link's inputs must hold for it to give this.
Region input_needed(const Link& link, const Region& output) {
  if (link.remap != nullptr) return {0, 0, output.width(), output.height()};
  const bool mirrors = link.patches && link.padding->rule == BorderRule::mirror;
  return output.grown(mirrors ? link.reach.with_mirrored() : link.reach);
}

class Search {
 public:
  Search(const Graph& graph, const Assembly& links, const SharedLimits& limits, bool small_frames)
      : links_(links), limits_(limits), small_frames_(small_frames) {
    for (const Link& link : links) {
      points_costs_.push_back(cost_of_points(graph, link.points));
      runs_alone_ |= link.stage->plan({0, 0, 16, 4}, 0).registers > kRegistersOfLoneBlock;
    }
  }

  [[nodiscard]] int most_shared_bytes() const { return runs_alone_ ? limits_.alone : limits_.most; }

  [[nodiscard]] Layout lay_out(int width, int height) const {
    Layout layout{width, height, std::vector<Placed>(links_.size(), {{0, 0, 1, 1}, {}})};
    double per_warp = kCostOfStarting + kCostOfRow * height;
    double waits = 0;
    bool uses_cache = false;
    int registers = 0;
    for (std::size_t i = links_.size(); i-- > 0;) {
      Placed& placed = layout.links[i];
      if (links_[i].is_sink) placed.needed = {0, 0, width, height};
      placed.work = links_[i].stage->plan(placed.needed, points_costs_[i]);
      for (const int input : links_[i].inputs) {
        Region& needed = layout.links[input].needed;
        needed = needed.joined(input_needed(links_[i], placed.needed));
      }
      per_warp += placed.work.cost + kCostOfBarrier;
      waits += placed.work.waits;
      registers = std::max(registers, placed.work.registers);
      uses_cache |= links_[i].inputs.empty() && !placed.work.only_copies;
    }
    place_tiles(layout);
    const double slowdown =
        (1 + kSlowdownPerWait * waits) * crowding(layout.shared_bytes, registers, uses_cache);
    const double overhang =
        links_[0].bypasses_tile && !small_frames_ ? 1 : overhang_of(width, height, small_frames_);
    layout.cost = slowdown * overhang * device::kWarps * per_warp / (width * height);
    return layout;
  }

  [[nodiscard]] std::optional<Layout> best() const {
    return cheapest_within(links_[0].bypasses_tile ? kSharedBytesForPoints : most_shared_bytes());
  }

  /// Assemblies that agree on this nearly always have the same best size of block.
  [[nodiscard]] std::vector<double> fingerprint() const {
    std::vector<double> numbers{1.0 * limits_.usual, 1.0 * limits_.most, 1.0 * most_shared_bytes(),
                                small_frames_ ? 1.0 : 0.0};
    for (const auto& [width, height] : {std::pair{48, 12}, {208, 52}, {464, 124}}) {
      const Layout layout = lay_out(width, height);
      numbers.insert(numbers.end(), {layout.cost, static_cast<double>(layout.shared_bytes)});
      for (const Placed& placed : layout.links) {
        numbers.insert(numbers.end(), {placed.work.cost, static_cast<double>(placed.origin),
                                       static_cast<double>(placed.pitch)});
      }
    }
    return numbers;
  }

 private:
  /// The slowdown by shared memory. A block's share is free if registers keep other blocks out.
  [[nodiscard]] double crowding(int shared_bytes, int registers, bool uses_cache) const {
    if (runs_alone_) return 1;
    const int blocks = kRegistersOfMultiprocessor / device::kThreads / std::max(registers, 1);
    const int share = blocks < 4 ? 2 * limits_.most / std::max(blocks, 2) : 0;
    const int held = std::max(shared_bytes, share);
    const double taken =
        kSlowdownBySharedMemory * held + (uses_cache ? kSlowdownByLessCache * shared_bytes : 0);
    const double fewer =
        3 * held <= 2 * limits_.most ? kSlowdownOfThreeBlocks : kSlowdownOfTwoBlocks;
    return (1 + taken / (64 << 10)) * (held > limits_.usual ? 1 + fewer : 1);
  }

  [[nodiscard]] std::optional<Layout> cheapest_within(int shared_bytes) const {
    std::optional<Layout> best;
    for (int width = 16; width <= kWidestRowBytes; width += 16) {
      for (int height = 4; height <= kTallest; height += 4) {
        Layout layout = lay_out(width, height);
        const int row_bytes = layout.links.back().work.covered.width();
        if (layout.shared_bytes > shared_bytes || row_bytes > kWidestRowBytes ||
            std::isinf(layout.cost))
          break;
        if (!best || layout.cost < best->cost) best = std::move(layout);
      }
    }
    return best;
  }

  /// A tile's memory is free again after the barrier that follows its last use. A stage may read
  /// past the end of a row, into the next, but never into memory that is being written.
  void place_tiles(Layout& layout) const {
    const int count = static_cast<int>(links_.size());
    std::vector<Lease> leases(2 * links_.size());  // the tiles, then the scratch memories
    for (int i = 0; i < count; ++i) {
      Placed& placed = layout.links[i];
      const int moment = links_[i].inputs.empty() ? 0 : i;
      leases[count + i] = {round_up(placed.work.scratch_bytes, kChunkBytes), moment, moment};
      if (links_[i].is_sink) continue;

      placed.pitch = (ceil_div(placed.work.covered.width(), kChunkBytes) | 1) * kChunkBytes;
      int begin = 0;
      int end = 0;
      const auto touch = [&](const Region& region) {
        begin = std::min(begin, region.top * placed.pitch + region.left);
        end = std::max(end, (region.bottom - 1) * placed.pitch + region.right);
      };
      touch(placed.work.covered);
      leases[i].first = moment;
      for (int user = i + 1; user < count; ++user) {
        for (std::size_t which = 0; which < links_[user].inputs.size(); ++which) {
          if (links_[user].inputs[which] != i) continue;
          touch(layout.links[user].work.reads[which]);
          leases[i].last = user;
        }
      }
      placed.origin = round_up(-begin, kChunkBytes);
      leases[i].bytes = round_up(placed.origin + end, kChunkBytes);
    }

    const std::vector<std::int64_t> offsets = place(leases);
    for (int i = 0; i < count; ++i) {
      layout.links[i].origin += static_cast<int>(offsets[i]);
      layout.links[i].scratch = static_cast<int>(offsets[count + i]);
    }
    layout.shared_bytes = static_cast<int>(offsets.back());
  }

  const Assembly& links_;
  SharedLimits limits_;
  bool small_frames_;
  bool runs_alone_ = false;
  std::vector<double> points_costs_;
};

/// A search takes milliseconds, and every new size of image would repeat it. A width of 0 means
/// that nothing fits.
std::pair<int, int> best_size(const Search& search) {
  constexpr std::size_t kMostRemembered = 4096;
  static constinit ForkSafeMutex mutex;
  std::vector<double> key = search.fingerprint();
  std::unique_lock lock(mutex);
  static auto& known = *new std::map<std::vector<double>, std::pair<int, int>>;
  if (const auto found = known.find(key); found != known.end()) return found->second;
  lock.unlock();
  const std::optional<Layout> best = search.best();
  lock.lock();
  if (known.size() == kMostRemembered) known.clear();
  return known[std::move(key)] = best ? std::pair{best->width, best->height} : std::pair{0, 0};
}

}  // namespace

std::optional<Layout> choose_layout(const Graph& graph, const Assembly& assembly,
                                    const Format& result, const Tuning& tuning) {
  const Search search(
      graph, assembly, tuning.shared,
      tuning.in_batches && std::max(result.width, result.height) <= kLongestSmallSide);
  const auto [width, height] =
      tuning.width > 0 ? std::pair{tuning.width, tuning.height} : best_size(search);
  if (width == 0) return std::nullopt;
  Layout layout = search.lay_out(width, height);
  if (layout.shared_bytes <= search.most_shared_bytes() && !std::isinf(layout.cost)) return layout;
  return tuning.width > 0 ? std::nullopt : search.best();  // the size was another assembly's
}

}  // namespace pixfuse::cuda
