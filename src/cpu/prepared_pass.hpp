#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "cpu/chain.hpp"
#include "cpu/strips.hpp"
#include "cpu/tuning.hpp"

namespace pixfuse::cpu {

/// A pass with its strips and tables. Many threads may run it at once.
class PreparedPass {
 public:
  /// Unless it `keeps_chains`, it holds buffers only while it runs.
  PreparedPass(Pass pass, const Tuning& tuning, bool keeps_chains);
  PreparedPass(const PreparedPass&) = delete;
  PreparedPass& operator=(const PreparedPass&) = delete;
  ~PreparedPass();

  /// `threads` is as in `CheckedCall`.
  void run(std::span<const Place> places, Index frames, int threads) const;

 private:
  [[nodiscard]] const Strips& strips_for(std::span<const Place> places) const;
  [[nodiscard]] std::unique_ptr<Chain> borrow_chain() const;
  void return_chain(std::unique_ptr<Chain> chain) const;

  Pass pass_;
  Tuning tuning_;
  Strips strips_;
  /// Points alone do not care where a row ends. They run at the speed of memory, where even the
  /// start of each row shows, so packed frames go through them as one row.
  std::optional<Strips> one_row_;
  mutable SharedTables tables_;  ///< Only the first chain changes them.
  /// Owns the chains that no thread is using, with their buffers. It takes no lock, since one that
  /// another thread held during a `fork` would never be released in the child.
  mutable std::vector<std::atomic<Chain*>> idle_chains_;
};

}  // namespace pixfuse::cpu
