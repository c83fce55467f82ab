#include "cpu/stages/column_map.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <utility>

namespace pixfuse::cpu {
namespace {

/// From this many bytes, a copy beats shuffles.
constexpr Index kLongRun = 128;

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

  [[nodiscard]] Shuffle finish(Index stored_bytes) const {
    const Index from = std::min(sources_.begin, stored_bytes - Shuffle::kBytes);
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

ColumnMap::ColumnMap(const plan::Addressing& addressing, const Format& stored, Span columns) {
  const Index part_bytes = columns.size() * stored.pixel_bytes();
  find_runs(addressing, stored.pixel_bytes(), columns);
  if (copies_.empty()) return;

  in_place_ = copies_.front().size == part_bytes && columns.size() >= kLeastRun;
  if (!in_place_ && stored.row_bytes() >= Shuffle::kBytes) {
    turn_short_runs_into_shuffles(stored.row_bytes(), part_bytes);
  }
}

void ColumnMap::find_runs(const plan::Addressing& addressing, int pixel_bytes, Span columns) {
  if (addressing.map_count() == 0) {
    copies_.push_back({columns.begin * pixel_bytes, 0, columns.size() * pixel_bytes});
    return;
  }
  for (Index i = 0; i < columns.size(); ++i) {
    const std::int32_t code = addressing.column(columns.begin + i);
    if (code < 0) {
      if (fills_.empty() || fills_.back().code != code || fills_.back().pixels.end != i) {
        fills_.push_back({{i, i}, code});
      }
      ++fills_.back().pixels.end;
      continue;
    }
    const Copy pixel{Index{code} * pixel_bytes, i * pixel_bytes, pixel_bytes};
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
void ColumnMap::turn_short_runs_into_shuffles(Index stored_bytes, Index part_bytes) {
  std::optional<Block> block;
  for (const Copy& run : std::exchange(copies_, {})) {
    Index done = 0;
    for (; run.size < kLongRun && done < run.size; ++done) {
      const Index from = run.from + done;
      const Index to = run.to + done;
      if (block && block->take(from, to)) continue;
      if (to + Shuffle::kBytes > part_bytes) break;
      if (block) shuffles_.push_back(block->finish(stored_bytes));
      block.emplace(from, to).take(from, to);
    }
    if (done < run.size) copies_.push_back({run.from + done, run.to + done, run.size - done});
  }
  if (block) shuffles_.push_back(block->finish(stored_bytes));
}

const Byte* ColumnMap::gather(const Byte* row, Byte* out, const Kernels& kernels) const {
  if (in_place_) return row + copies_.front().from;
  kernels.shuffle(shuffles_, row, out);
  for (const auto& [from, to, size] : copies_) {
    if (size >= kLeastRun) {
      kernels.copy(row + from, out + to, size);
    } else {
      std::memcpy(out + to, row + from, size);
    }
  }
  return out;
}

}  // namespace pixfuse::cpu
