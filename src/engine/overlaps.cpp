#include "engine/overlaps.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <numeric>
#include <vector>

#include "core/addresses.hpp"
#include "core/numbers.hpp"

namespace pixfuse {
namespace {

/// So few views are compared pair by pair.
constexpr std::size_t kFewViews = 16;

/// Whether two views never meet because, in a buffer of rows `period` bytes long, they keep to
/// different columns. `span` is how many of those columns each takes.
bool side_by_side(const Addresses& a, std::int64_t a_span, const Addresses& b, std::int64_t b_span,
                  std::int64_t period) {
  if (period == 0) return false;
  const std::int64_t distance = floor_mod(b.begin - a.begin, period);
  return distance >= a_span && distance + b_span <= period;
}

std::int64_t frame_span(const ConstView& view) {
  const Addresses extent = addresses_of(view.frame(0));
  return extent.end - extent.begin;
}

struct ViewAccess {
  Addresses extent;
  ConstView view;
  bool writes;
};

void sort_by_address(std::vector<ViewAccess>& accesses) {
  std::ranges::sort(accesses, {}, [](const ViewAccess& access) { return access.extent.begin; });
}

bool clashes_with_earlier(std::span<const ViewAccess> accesses, std::size_t index) {
  const ViewAccess& last = accesses[index];
  return std::ranges::any_of(accesses.first(index), [&](const ViewAccess& other) {
    return (last.writes || other.writes) && overlap(last.view, other.view);
  });
}

/// A height for each column, as a segment tree. Both calls take a range of columns, in log time.
class Skyline {
 public:
  explicit Skyline(std::size_t columns) : nodes_(2 * std::bit_ceil(columns)) {}

  void raise(std::size_t begin, std::size_t end, std::int64_t height) {
    visit(begin, end, [&](Node& node, bool is_inside) {
      node.highest = std::max(node.highest, height);
      if (is_inside) node.floor = std::max(node.floor, height);
    });
  }

  std::int64_t highest(std::size_t begin, std::size_t end) {
    std::int64_t height = kGround;
    visit(begin, end, [&](const Node& node, bool is_inside) {
      height = std::max(height, is_inside ? node.highest : node.floor);
    });
    return height;
  }

 private:
  static constexpr std::int64_t kGround = INT64_MIN;

  struct Node {
    std::int64_t highest = kGround;  ///< Of what was raised at this node or below it.
    std::int64_t floor = kGround;    ///< What all its columns were raised to at once.
  };

  /// The nodes that make up the range, and those above its two ends.
  template <class Visit>
  void visit(std::size_t begin, std::size_t end, Visit on_node) {
    begin += nodes_.size() / 2;
    end += nodes_.size() / 2;
    for (const std::size_t leaf : {begin, end - 1}) {
      for (std::size_t above = leaf / 2; above > 0; above /= 2) on_node(nodes_[above], false);
    }
    for (; begin < end; begin /= 2, end /= 2) {
      if (begin % 2 == 1) on_node(nodes_[begin++], true);
      if (end % 2 == 1) on_node(nodes_[--end], true);
    }
  }

  std::vector<Node> nodes_;
};

/// Takes memory as one image, whose pitch divides those of all the frames. Each frame then keeps to
/// a range of its columns, and a sweep down the addresses notes how far each column is in use.
bool frames_clash(std::vector<ViewAccess> frames) {
  sort_by_address(frames);
  std::int64_t pitch = 0;
  for (const ViewAccess& frame : frames) {
    if (frame.view.format().rows() > 1) pitch = std::gcd(pitch, frame.view.pitch());
  }
  pitch = std::max<std::int64_t>(pitch, 1);

  // Two ranges of columns for each frame, since its rows may run over the image's right edge.
  const auto ranges_of = [&](const ViewAccess& frame) {
    const std::int64_t left = floor_mod(frame.extent.begin, pitch);
    const std::int64_t right = left + std::min(frame.view.format().row_bytes(), pitch);
    return std::array{Addresses{left, std::min(right, pitch)},
                      Addresses{0, std::max<std::int64_t>(right - pitch, 0)}};
  };
  std::vector<std::int64_t> edges;
  for (const ViewAccess& frame : frames) {
    for (const auto [left, right] : ranges_of(frame)) edges.insert(edges.end(), {left, right});
  }
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  const auto column = [&](std::int64_t edge) -> std::size_t {
    return std::ranges::lower_bound(edges, edge) - edges.begin();
  };

  Skyline used(edges.size());
  Skyline written(edges.size());
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const auto& [extent, view, writes] = frames[i];
    for (const auto [left, right] : ranges_of(frames[i])) {
      if (left == right) continue;
      const std::size_t begin = column(left);
      const std::size_t end = column(right);
      const bool is_taken = (writes ? used : written).highest(begin, end) > extent.begin;
      if (is_taken && clashes_with_earlier(frames, i)) return true;
      used.raise(begin, end, extent.end);
      if (writes) written.raise(begin, end, extent.end);
    }
  }
  return false;
}

/// For views whose extents run into each other.
bool neighbours_clash(std::span<const ViewAccess> accesses) {
  if (std::ranges::none_of(accesses, &ViewAccess::writes)) return false;
  if (accesses.size() <= kFewViews) {
    for (std::size_t i = 1; i < accesses.size(); ++i) {
      if (clashes_with_earlier(accesses, i)) return true;
    }
    return false;
  }
  std::vector<ViewAccess> frames;
  for (const auto& [extent, view, writes] : accesses) {
    for (std::int64_t i = 0; i < view.frames(); ++i)
      frames.push_back({addresses_of(view.frame(i)), view.frame(i), writes});
  }
  return frames_clash(std::move(frames));
}

}  // namespace

bool overlap(const ConstView& a, const ConstView& b) {
  const Addresses in_a = addresses_of(a);
  const Addresses in_b = addresses_of(b);
  if (a.device() != b.device() || in_a.end <= in_b.begin || in_b.end <= in_a.begin) return false;
  const std::int64_t frame_period =
      std::gcd(a.frames() > 1 ? a.frame_pitch() : 0, b.frames() > 1 ? b.frame_pitch() : 0);
  const std::int64_t row_period = std::gcd(frame_period, std::gcd(a.pitch(), b.pitch()));
  return !side_by_side(in_a, a.format().row_bytes(), in_b, b.format().row_bytes(), row_period) &&
         !side_by_side(in_a, frame_span(a), in_b, frame_span(b), frame_period);
}

bool frames_overlap(const ConstView& view) {
  const std::int64_t step = std::abs(view.frame_pitch());
  const std::int64_t row = view.format().row_bytes();
  if (view.frames() == 1 || step >= frame_span(view)) return false;
  return step < row || (view.frames() - 1) * step + row > std::abs(view.pitch());
}

bool any_overlap(std::span<const ConstView> read, std::span<const View> written) {
  std::vector<ViewAccess> accesses;
  accesses.reserve(read.size() + written.size());
  for (const ConstView& view : read) accesses.push_back({addresses_of(view), view, false});
  for (const View& view : written) accesses.push_back({addresses_of(view), view, true});
  sort_by_address(accesses);
  for (auto first = accesses.begin(), last = first; first != accesses.end(); first = last) {
    for (std::int64_t end = first->extent.end; last != accesses.end() && last->extent.begin < end;
         ++last)
      end = std::max(end, last->extent.end);
    if (neighbours_clash({first, last})) return true;
  }
  return false;
}

}  // namespace pixfuse
