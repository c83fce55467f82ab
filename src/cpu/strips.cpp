#include "cpu/strips.hpp"

#include <algorithm>

#include "core/numbers.hpp"
#include "cpu/cost.hpp"

namespace pixfuse::cpu {
namespace {

/// Neighbouring strips both compute their halo, so a strip should be this many times as wide.
constexpr Index kSidePerHalo = 8;
/// Longer rows are no faster, and the tables of some stages grow with them.
constexpr Index kLongEnoughRow = 1 << 15;
/// With several tasks each, threads that start late or run slowly do not hold up the rest.
constexpr Index kTasksPerThread = 4;
/// The share of a task by which the last thread is expected to finish after the others.
constexpr double kLateness = 0.5;

/// Cuts fall on whole vectors, and leave no strip narrower than one unless the image is.
std::vector<Span> cut_columns(Index width, Index widest) {
  const Index vectors = std::max<Index>(width / kLeastRun, 1);
  const Index count = std::min(ceil_div(width, widest), vectors);
  std::vector<Span> columns;
  for (Index i = 0; i < count; ++i) {
    columns.push_back({vectors * i / count * kLeastRun, vectors * (i + 1) / count * kLeastRun});
  }
  columns.back().end = width;
  return columns;
}

}  // namespace

Strips::Strips(const Pass& pass, const Tuning& tuning, Index width, Index height)
    : height_(height),
      halo_rows_(halo_of(pass).rows),
      tasks_per_frame_(estimate_seconds(pass) / tuning.least_task_seconds) {
  Index cached = tuning.cache_bytes / working_bytes_per_column(pass);
  if (!pass.runs_as_one_row()) cached = std::min(cached, kLongEnoughRow);
  columns_ =
      cut_columns(width, std::max({cached, kSidePerHalo * halo_of(pass).columns, kLeastRun}));
}

Index Strips::widest() const { return std::ranges::max(columns_, {}, &Span::size).size(); }

int Strips::useful_threads(Index frames, int available) const {
  const double tasks =
      std::min(tasks_per_frame_, static_cast<double>(height_ * std::ssize(columns_)));
  return static_cast<int>(std::clamp<double>(tasks * static_cast<double>(frames), 1, available));
}

/// Threads take their tasks in rounds, and a round with few tasks lasts as long as a full one.
Index Strips::bands(Index frames, int threads) const {
  if (threads == 1) return 1;
  const Index uncut = frames * std::ssize(columns_);
  const auto rows_until_done = [&](Index bands) {
    const double rows = static_cast<double>(height_) / static_cast<double>(bands);
    const auto rounds = static_cast<double>(ceil_div(bands * uncut, Index{threads}));
    return rounds * (rows + static_cast<double>(halo_rows_)) + kLateness * rows;
  };
  const Index most = std::min(ceil_div(kTasksPerThread * threads, uncut), height_);
  Index best = 1;
  for (Index bands = 2; bands <= most; ++bands) {
    if (rows_until_done(bands) < rows_until_done(best)) best = bands;
  }
  return best;
}

}  // namespace pixfuse::cpu
