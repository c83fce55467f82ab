#include "cpu/stages/geometry/column_map.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <utility>

namespace pixfuse::cpu {
namespace {

/// From this many bytes, a copy beats shuffles.
constexpr Index kLongRun = 128;
/// From this many, the C library can write whole lines without reading them first.
constexpr Index kLongCopy = 4096;
constexpr std::size_t kLeastRepeats = 8;

}  // namespace

/// A shuffle in the making. It takes bytes for as long as their sources fit one block, and their
/// targets another.
class ColumnMap::Block {
 public:
  Block(Index from, Index to) : to_(to), sources_{from, from + 1} {}

  bool take(Index from, Index to) {
    const Span sources{std::min(sources_.begin, from), std::max(sources_.end, from + 1)};
    if (sources.size() > Shuffle::kBytes || to - to_ >= Shuffle::kBytes) return false;
    sources_ = sources;
    moves_[count_++] = {from, to};
    return true;
  }

  [[nodiscard]] Shuffle finish(Index source_bytes) const {
    const Index from = std::min(sources_.begin, source_bytes - Shuffle::kBytes);
    Shuffle shuffle{{}, static_cast<std::int32_t>(from), static_cast<std::int32_t>(to_)};
    for (int i = 0; i < count_; ++i) {
      shuffle.picks[moves_[i].second - to_] = static_cast<Byte>(moves_[i].first - from);
    }
    return shuffle;
  }

 private:
  Index to_;
  Span sources_;
  std::array<std::pair<Index, Index>, Shuffle::kBytes> moves_;
  int count_ = 0;
};

ColumnMap::ColumnMap(const AxisMap& map, BorderRule rule, const Format& input, Span columns) {
  find_runs(map, rule, input, columns);
  if (copies_.empty()) {
    source_ = {0, 1};
    return;
  }
  const Index pixel_bytes = input.pixel_bytes();
  for (Copy& copy : copies_) copy.from -= source_.begin * pixel_bytes;
  is_copy_ = copies_.front().size == columns.size() * pixel_bytes;
  if (source_.size() * pixel_bytes >= Shuffle::kBytes) {
    turn_short_runs_into_shuffles(source_.size() * pixel_bytes, columns.size() * pixel_bytes);
    find_repeats();
  }
}

void ColumnMap::find_runs(const AxisMap& map, BorderRule rule, const Format& input, Span columns) {
  const Index pixel_bytes = input.pixel_bytes();
  for (Index i = 0; i < columns.size(); ++i) {
    const auto source = resolve(rule, map.source(columns.begin + i), input.width);
    if (!source) {
      if (fills_.empty() || fills_.back().end != i) fills_.push_back({i, i});
      ++fills_.back().end;
      continue;
    }
    source_ = hull(source_, {*source, *source + 1});
    const Copy pixel{*source * pixel_bytes, i * pixel_bytes, pixel_bytes};
    Copy* last = copies_.empty() ? nullptr : &copies_.back();
    if (last != nullptr && last->from + last->size == pixel.from &&
        last->to + last->size == pixel.to) {
      last->size += pixel_bytes;
    } else {
      copies_.push_back(pixel);
    }
  }
}

/// A shuffle spoils the rest of its block, which is harmless: shuffles run from left to right, and
/// the copies and fills come after. Only the end of the part has no room for a block.
void ColumnMap::turn_short_runs_into_shuffles(Index source_bytes, Index part_bytes) {
  std::optional<Block> block;
  for (const Copy& run : std::exchange(copies_, {})) {
    Index done = 0;
    for (; run.size < kLongRun && done < run.size; ++done) {
      const Index from = run.from + done;
      const Index to = run.to + done;
      if (block && block->take(from, to)) continue;
      if (to + Shuffle::kBytes > part_bytes) break;
      if (block) shuffles_.push_back(block->finish(source_bytes));
      block.emplace(from, to).take(from, to);
    }
    if (done < run.size) copies_.push_back({run.from + done, run.to + done, run.size - done});
  }
  if (block) shuffles_.push_back(block->finish(source_bytes));
}

/// A flip or a whole ratio makes one shuffle over and over, which then needs no table.
void ColumnMap::find_repeats() {
  const auto step_to = [&](std::size_t i) {
    return std::pair(shuffles_[i].from - shuffles_[i - 1].from,
                     shuffles_[i].to - shuffles_[i - 1].to);
  };
  for (std::size_t first = 0, end = 1; end < shuffles_.size(); first = end++) {
    while (end < shuffles_.size() && shuffles_[end].picks == shuffles_[first].picks &&
           step_to(end) == step_to(first + 1)) {
      ++end;
    }
    if (end - first < std::max(kLeastRepeats, repeats_.times)) continue;
    const auto [in_step, out_step] = step_to(first + 1);
    repeats_ = {first, end - first, {{shuffles_[first].picks}, {in_step}, out_step}};
  }
}

Index ColumnMap::bytes() const {
  return static_cast<Index>(2 * sizeof(ColumnMap) + shuffles_.capacity() * sizeof(Shuffle) +
                            copies_.capacity() * sizeof(Copy) + fills_.capacity() * sizeof(Span));
}

void ColumnMap::gather(const Byte* row, Byte* out, const Kernels& kernels, Index ahead) const {
  const std::span shuffles(shuffles_);
  if (repeats_.times > 0) {
    const Shuffle& first = shuffles[repeats_.first];
    kernels.shuffle(shuffles.first(repeats_.first), row, ahead, out);
    kernels.repeat_shuffle(repeats_.shuffle, row + first.from, nullptr, ahead, out + first.to,
                           static_cast<Index>(repeats_.times));
  }
  kernels.shuffle(shuffles.subspan(repeats_.first + repeats_.times), row, ahead, out);
  for (const auto& [from, to, size] : copies_) {
    if (size >= kLeastRun && size < kLongCopy) {
      kernels.copy(row + from, out + to, size);
    } else {
      std::memcpy(out + to, row + from, size);
    }
  }
}

}  // namespace pixfuse::cpu
