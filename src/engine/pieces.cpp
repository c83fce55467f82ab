#include "engine/pieces.hpp"

#include <algorithm>
#include <cstring>

#include "core/addresses.hpp"
#include "core/thread_pool.hpp"

namespace pixfuse {
namespace {

constexpr std::int64_t kTaskBytes = 256 << 10;
/// About this many saturate the memory.
constexpr int kMostThreads = 8;

template <class AnyView>
AnyView part_of(const AnyView& view, std::int64_t frame, std::int64_t frames, std::int64_t y,
                std::int64_t rows) {
  Format format = view.format();
  format.height = rows;
  if (format.planar) format = {format.width, rows, 1, format.type};
  return {view.row(y, frame), format, {view.pitch(), frames, view.frame_pitch(), view.device()}};
}

void copy_on_this_thread(const Transfer& transfer) {
  const auto& [from, to] = transfer;
  if (is_packed(from) && is_packed(to)) {
    std::memcpy(to.data(), from.data(), transfer.bytes());
    return;
  }
  for (std::int64_t frame = 0; frame < from.frames(); ++frame) {
    for (std::int64_t y = 0; y < from.format().rows(); ++y)
      std::memcpy(to.row(y, frame), from.row(y, frame), from.format().row_bytes());
  }
}

}  // namespace

std::vector<Transfer> pieces_of(const Transfer& whole, std::int64_t bytes) {
  const Format& format = whole.from.format();
  const std::int64_t most_frames = std::max<std::int64_t>(bytes / format.frame_bytes(), 1);
  const std::int64_t most_rows = std::max<std::int64_t>(bytes / format.row_bytes(), 1);
  std::vector<Transfer> pieces;
  for (std::int64_t frame = 0; frame < whole.from.frames(); frame += most_frames) {
    const std::int64_t frames = std::min(most_frames, whole.from.frames() - frame);
    for (std::int64_t y = 0; y < format.rows(); y += most_rows) {
      const std::int64_t rows = std::min(most_rows, format.rows() - y);
      pieces.push_back(
          {part_of(whole.from, frame, frames, y, rows), part_of(whole.to, frame, frames, y, rows)});
    }
  }
  return pieces;
}

void copy_on_host(const Transfer& transfer, int threads) {
  if (threads == 1 || transfer.bytes() < 2 * kTaskBytes) return copy_on_this_thread(transfer);
  const std::vector<Transfer> tasks = pieces_of(transfer, kTaskBytes);
  parallel_for(std::ssize(tasks), threads > 0 ? std::min(threads, kMostThreads) : kMostThreads,
               [&](std::int64_t task) { copy_on_this_thread(tasks[task]); });
}

}  // namespace pixfuse
