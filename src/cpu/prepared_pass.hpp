#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "core/executor.hpp"
#include "cpu/stages/sink.hpp"
#include "cpu/stages/source.hpp"
#include "cpu/strips.hpp"
#include "cpu/tuning.hpp"
#include "plan/plan.hpp"

namespace pixfuse::cpu {

/// A pass with its strips and tables. Many threads may run it at once.
class PreparedPass {
 public:
  PreparedPass(plan::Pass pass, const Tuning& tuning);
  PreparedPass(const PreparedPass&) = delete;
  PreparedPass& operator=(const PreparedPass&) = delete;
  ~PreparedPass();

  [[nodiscard]] const Format& output() const { return pass_.output; }

  void run(const Job& job) const;

 private:
  [[nodiscard]] ThreadPool& pool() const;
  [[nodiscard]] std::unique_ptr<Sink> build_chain() const;
  [[nodiscard]] std::unique_ptr<Sink> borrow_chain() const;
  void return_chain(std::unique_ptr<Sink> chain) const;

  plan::Pass pass_;
  Tuning tuning_;
  Strips strips_;
  Source source_;
  /// Owns the chains that no thread is using, with their buffers. It takes no lock, since one that
  /// another thread held during a `fork` would never be released in the child.
  mutable std::vector<std::atomic<Sink*>> idle_chains_;
};

}  // namespace pixfuse::cpu
