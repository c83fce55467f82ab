#include "cpu/stages/geometry/column_map.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "cpu/stages/rows/shuffles.hpp"

namespace pixfuse::cpu {
namespace {

/// From this many bytes, a copy beats shuffles.
constexpr Index kLongRun = 128;
/// From this many, the C library can write whole lines without reading them first.
constexpr Index kLongCopy = 4096;
constexpr std::size_t kLeastRepeats = 8;

template <int kBytes>
void take_pixels(std::span<const std::int32_t> places, const Byte* row, Index ahead, Byte* out) {
  constexpr int kAtOnce = 4;
  const auto take = [&](Index i) { std::memcpy(out + i * kBytes, row + places[i], kBytes); };
  Index i = 0;
  for (; i + kAtOnce <= std::ssize(places); i += kAtOnce) {
    fetch(row + places[i], ahead);
    if (kBytes > 4) fetch(row + places[i + kAtOnce / 2], ahead);
    fetch(out + i * kBytes, kLookAhead);
#pragma GCC unroll 4
    for (int k = 0; k < kAtOnce; ++k) take(i + k);
  }
  for (; i < std::ssize(places); ++i) take(i);
}

template <int... kSizes>
auto taker_among(Index pixel_bytes) {
  decltype(&take_pixels<1>) taker = nullptr;
  ((taker = pixel_bytes == kSizes ? take_pixels<kSizes> : taker), ...);
  return taker;
}

}  // namespace

ColumnMap::ColumnMap(const AxisMap& map, BorderRule rule, const Format& input, Span columns,
                     const MoveKernels& kernels)
    : kernels_(kernels) {
  find_runs(map, rule, input, columns);
  if (copies_.empty()) {
    source_ = {0, 1};
    return;
  }
  const Index pixel_bytes = input.pixel_bytes();
  for (Copy& copy : copies_) copy.from -= source_.begin * pixel_bytes;
  source_bytes_ = source_.size() * pixel_bytes;
  part_bytes_ = columns.size() * pixel_bytes;
  is_copy_ = copies_.front().size == part_bytes_;
  if (is_copy_) return;
  // A shuffle takes as long as four moves of a pixel.
  const bool is_sparse = 4 * std::abs(map.step) * pixel_bytes > map.divisor * kernels.vector_bytes;
  if (is_sparse && fills_.empty() && std::abs(map.step) > map.divisor) {
    take_pixels_ = taker_among<1, 2, 3, 4, 6, 8, 12, 16>(pixel_bytes);
    places_.reserve(columns.size());
    for (const Copy& run : std::exchange(copies_, {})) {
      for (Index i = 0; i < run.size; i += pixel_bytes)
        places_.push_back(static_cast<std::int32_t>(run.from + i));
    }
    return;
  }
  turn_short_runs_into_shuffles();
  find_repeats();
}

/// Each pixel may have a copy. A shuffle ends only when it has crossed much of a block of the
/// source or the part. The vectors that hold both may take three times their size while they grow.
double ColumnMap::most_bytes(double columns, double input_columns, Index pixel_bytes) {
  const double crossed =
      (columns + std::max(columns, input_columns)) * static_cast<double>(pixel_bytes);
  const double shuffles = std::min(columns, crossed / Shuffle::kBlockBytes) + 2;
  return 3 * (columns * sizeof(Copy) + shuffles * sizeof(Shuffle));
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

/// A shuffle spoils the rest of its vector, which is harmless: shuffles run from left to right, and
/// the copies and fills come after.
void ColumnMap::turn_short_runs_into_shuffles() {
  std::vector<ByteMove> waiting;
  const auto make_while_over = [&](std::size_t left) {
    std::span<const ByteMove> moves(waiting);
    while (moves.size() > left) {
      moves = moves.subspan(
          fit_shuffle(moves, source_bytes_, kernels_.vector_bytes, shuffles_.emplace_back()));
    }
    waiting.erase(waiting.begin(), waiting.end() - std::ssize(moves));
  };
  waiting.reserve(Shuffle::kMostBytes + kLongRun);
  for (const Copy& run : std::exchange(copies_, {})) {
    if (run.size >= kLongRun) {
      copies_.push_back(run);
      continue;
    }
    for (Index i = 0; i < run.size; ++i) waiting.push_back({run.from + i, run.to + i});
    make_while_over(kernels_.vector_bytes);
  }
  make_while_over(0);
}

/// A flip or a whole ratio makes one shuffle over and over, which then needs no table.
void ColumnMap::find_repeats() {
  const auto step_to = [&](std::size_t i) {
    return std::pair(shuffles_[i].from - shuffles_[i - 1].from,
                     shuffles_[i].to - shuffles_[i - 1].to);
  };
  for (std::size_t first = 0, end = 1; end < shuffles_.size(); first = end++) {
    while (end < shuffles_.size() && shuffles_[end].moves_like(shuffles_[first]) &&
           shuffles_[end].to + kernels_.vector_bytes <= part_bytes_ &&
           step_to(end) == step_to(first + 1)) {
      ++end;
    }
    if (end - first < std::max(kLeastRepeats, repeats_.times)) continue;
    const auto [in_step, out_step] = step_to(first + 1);
    repeats_ = {first,
                end - first,
                {.of_input = {shuffles_[first]}, .in_step = {in_step}, .out_step = out_step}};
  }
}

Index ColumnMap::bytes() const {
  return static_cast<Index>(2 * sizeof(ColumnMap) + places_.capacity() * sizeof(std::int32_t) +
                            shuffles_.capacity() * sizeof(Shuffle) +
                            copies_.capacity() * sizeof(Copy) + fills_.capacity() * sizeof(Span));
}

void ColumnMap::shuffle(const Byte* row, Byte* out, Index ahead) const {
  std::array<Byte, Shuffle::kMostBytes> whole_vector;
  if (source_bytes_ < kernels_.vector_bytes) {
    std::memcpy(whole_vector.data(), row, source_bytes_);
    row = whole_vector.data();
  }
  const std::span shuffles(shuffles_);
  if (repeats_.first > 0)
    kernels_.shuffle(shuffles.first(repeats_.first), row, ahead, out, part_bytes_);
  if (repeats_.times > 0) {
    const Shuffle& first = shuffles[repeats_.first];
    kernels_.repeat_shuffle(repeats_.shuffle, row + first.from, nullptr, ahead, out + first.to,
                            static_cast<Index>(repeats_.times));
  }
  kernels_.shuffle(shuffles.subspan(repeats_.first + repeats_.times), row, ahead, out, part_bytes_);
}

void ColumnMap::gather(const Byte* row, Byte* out, Index ahead) const {
  if (!places_.empty()) return take_pixels_(places_, row, ahead, out);
  if (!shuffles_.empty()) shuffle(row, out, ahead);
  for (const auto& [from, to, size] : copies_) {
    if (size >= kLeastRun && size < kLongCopy) {
      kernels_.copy(row + from, out + to, size);
    } else {
      std::memcpy(out + to, row + from, size);
    }
  }
}

}  // namespace pixfuse::cpu
