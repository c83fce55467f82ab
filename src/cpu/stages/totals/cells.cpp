#include "cpu/stages/totals/cells.hpp"

#include <atomic>
#include <utility>

namespace pixfuse::cpu {
namespace {

using scalar::Term;

template <class Change>
void change(u64& shared, Change changed) {
  const std::atomic_ref word(shared);
  for (u64 old = word.load(); !word.compare_exchange_weak(old, changed(old));) {
  }
}

}  // namespace

Cells::Cells(const Operation& operation)
    : reduce_(operation.as<Reduce>()),
      format_(operation.input()),
      node_(operation.id),
      per_cell_(totals_per_cell(reduce_, format_)),
      cell_step_(per_cell_ * (operation.is_sideways() ? reduce_.rows : 1)),
      row_step_(per_cell_ * (operation.is_sideways() ? 1 : reduce_.columns)) {}

void Cells::start(const Frame& frame, const Region& region) {
  frame_ = row_of<scalar::Total>(frame.place(node_).data);
  region_ = region;
  // A frame that runs as one row has columns beyond its width.
  const auto cell_of = [&](Index x) {
    return scalar::cell_of(std::min(x, format_.width - 1), reduce_.columns, format_.width);
  };
  cells_ = {cell_of(region.columns.begin), cell_of(region.columns.end - 1) + 1};
}

void Cells::move_to(Index y) {
  const Index row = scalar::cell_of(y, reduce_.rows, format_.height);
  scalar::Total* first = frame_ + row * row_step_ + cells_.begin * cell_step_;
  if (first == owed_to_ && std::ssize(own_) == cells_.size() * per_cell_) return;
  hand_in();
  own_.resize(cells_.size() * per_cell_);
  owed_to_ = first;
}

void Cells::hand_in() {
  scalar::Total* shared = std::exchange(owed_to_, nullptr);
  if (shared == nullptr) return;
  for (Index cell = 0; cell < std::ssize(own_) / per_cell_; ++cell)
    hand_in(&own_[cell * per_cell_], shared + cell * cell_step_);
}

void Cells::hand_in(scalar::Total* cell, scalar::Total* shared) const {
  const bool are_doubles = has_real_sums(reduce_, format_.type);
  for (Index i = 0; i < per_cell_; ++i) {
    const scalar::Total own = std::exchange(cell[i], {});
    if (own.low == 0 && own.high == 0) continue;
    if (reduce_.term == Term::finite_extremes ||
        (reduce_.term == Term::moments && i % scalar::kMomentCount >= 2)) {
      change(shared[i].low, [&](u64 key) { return std::max(key, own.low); });
    } else if (are_doubles) {
      change(shared[i].low, [&](u64 bits) {
        return scalar::bits_of(scalar::double_of(bits) + scalar::double_of(own.low));
      });
    } else {
      std::atomic_ref(shared[i].low) += static_cast<u32>(own.low);
      if (const i64 high = own.high + static_cast<i64>(own.low >> 32); high != 0)
        std::atomic_ref(shared[i].high) += high;
    }
  }
}

}  // namespace pixfuse::cpu
