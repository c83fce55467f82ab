#include "cuda/stages/columns.hpp"

#include <algorithm>

#include "core/numbers.hpp"

namespace pixfuse::cuda {
namespace {

using device::kChunkBytes;
using device::kSkip;
using device::kWordBytes;

bool all_needed_equal(const ChunkPlaces& places, int code) {
  return std::ranges::all_of(places, [&](int place) { return place == code || place == kSkip; });
}

/// See `device::Read::shuffle`.
device::Chunk order_of(const ChunkPlaces& places, int start) {
  device::Chunk order{};
  for (int i = 0; i < kChunkBytes; ++i) {
    const int index = places[i] == kSkip ? 0 : places[i] - start;
    const int byte = i % kWordBytes;
    order.word[i / kWordBytes] |= (index % 8 | (index / 8 * 4 + byte) << 16) << 4 * byte;
  }
  return order;
}

device::Span longest_stretch_of_empty(const std::vector<device::Span>& spans) {
  device::Span longest{};
  device::Span current{};
  for (const device::Span& span : spans) {
    ++current.count;
    if (span.count > 0) current = {current.first + current.count, 0};
    if (current.count > longest.count) longest = current;
  }
  return longest;
}

}  // namespace

void ColumnTables::start_block() { gathers_.push_back({static_cast<device::u32>(xs_.size()), 0}); }

void ColumnTables::add(int x, const ChunkPlaces& places) {
  device::Chunk order{};
  if (const int code = std::ranges::max(places); code < 0 && all_needed_equal(places, code)) {
    chunks_.push_back(code);
  } else if (const auto start = run_start(places)) {
    chunks_.push_back(*start * rules_.ratio);
    order = order_of(places, *start);
  } else {
    chunks_.push_back(kSkip);
    gather(x, places);
  }
  if (rules_.shuffles) orders_.push_back(order);
}

std::optional<int> ColumnTables::run_start(const ChunkPlaces& places) const {
  // Each byte narrows the range of places at which its run could start.
  std::int64_t lowest = ceil_div(rules_.margin, rules_.ratio);
  std::int64_t highest = floor_div(rules_.row_bytes - rules_.margin, rules_.ratio) - kChunkBytes;
  for (int i = 0; i < kChunkBytes; ++i) {
    if (places[i] == kSkip) continue;
    lowest = std::max<std::int64_t>(lowest, places[i] - (rules_.shuffles ? kChunkBytes - 1 : i));
    highest = std::min<std::int64_t>(highest, places[i] - (rules_.shuffles ? 0 : i));
  }
  if (lowest > highest) return std::nullopt;
  return static_cast<int>(std::max(lowest, round_down(highest, kChunkBytes)));
}

void ColumnTables::gather(int x, const ChunkPlaces& places) {
  for (int first = 0; first < kChunkBytes; first += kWordBytes) {
    const int any_needed = *std::max_element(&places[first], &places[first] + kWordBytes);
    if (any_needed == kSkip) continue;
    device::Places& word = from_.emplace_back();
    for (int i = 0; i < kWordBytes; ++i) {
      const int place = places[first + i] == kSkip ? any_needed : places[first + i];
      word.sample[i] = place < 0 ? place : place * rules_.ratio;
    }
    xs_.push_back(x + first);
    ++gathers_.back().count;
  }
}

bool ColumnTables::runs_aligned() const {
  return std::ranges::all_of(chunks_, [](int at) { return at < 0 || at % kChunkBytes == 0; });
}

device::Columns ColumnTables::write(KernelWriter& kernel) const {
  return {longest_stretch_of_empty(gathers_),
          kernel.table(chunks_),
          kernel.table(orders_),
          kernel.table(gathers_),
          kernel.table(xs_),
          kernel.table(from_)};
}

}  // namespace pixfuse::cuda
