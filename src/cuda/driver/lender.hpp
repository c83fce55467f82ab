#pragma once

#include <cstddef>
#include <list>
#include <mutex>
#include <optional>
#include <utility>

namespace pixfuse::cuda {

/// Lends things that are slow to make, and keeps them for good. Safe to share between threads.
template <class Thing>
class Lender {
 public:
  /// Gives the thing back when it ends.
  class Loan {
   public:
    Loan(Loan&&) noexcept = default;
    Loan& operator=(Loan&&) = delete;
    ~Loan() {
      if (thing_.empty()) return;
      const std::lock_guard lock(lender_->mutex_);
      lender_->idle_.splice(lender_->idle_.begin(), thing_);
    }

    const Thing& operator*() const { return thing_.front(); }
    const Thing* operator->() const { return &thing_.front(); }

   private:
    friend Lender;
    explicit Loan(Lender& lender) : lender_(&lender) {}

    Lender* lender_;
    std::list<Thing> thing_;  ///< A node of the lender's list, so that giving it back cannot fail.
  };

  explicit Lender(std::size_t most) : most_(most) {}

  /// If none is idle, `make` gives a new one. Empty if it gives none, or if there are enough.
  template <class Make>
  std::optional<Loan> borrow(Make make) {
    Loan loan(*this);
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) {
      std::list<Thing> node(1);
      const std::optional<Thing> made = count_ < most_ ? make() : std::nullopt;
      if (!made) return std::nullopt;
      node.front() = *made;
      idle_.swap(node);
      ++count_;
    }
    loan.thing_.splice(loan.thing_.end(), idle_, idle_.begin());
    return loan;
  }

 private:
  const std::size_t most_;
  std::mutex mutex_;
  std::size_t count_ = 0;
  std::list<Thing> idle_;  ///< The one that was used last comes first.
};

}  // namespace pixfuse::cuda
