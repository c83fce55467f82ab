#include "core/interrupt.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <thread>

#include "core/thread_pool.hpp"
#include "pixfuse/interrupt.hpp"

namespace pixfuse::test {
namespace {

struct Abandoned {};

/// The caller ends its own task at once, and leaves `task` to a helper.
void run_on_a_helper(const std::function<void()>& task) {
  ThreadPool pool(2);
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<int> arrived = 0;
  const auto work = [&] {
    pool.run(2, 2, [&](std::int64_t) {
      for (++arrived; arrived < 2;) std::this_thread::yield();
      if (std::this_thread::get_id() != caller) task();
    });
  };
  run_interruptibly(work, [&] {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    throw Abandoned();
  });
}

TEST(Interrupt, ReachesAHelperWhileTheCallerWaits) {
  const auto endless = [] {
    for (;; std::this_thread::yield()) stop_if_interrupted();
  };
  EXPECT_THROW(run_on_a_helper(endless), Abandoned);
  EXPECT_FALSE(is_interrupted());
}

TEST(Interrupt, IsNotLostIfTheWorkEndsByItself) {
  const auto ends = [] {
    while (!is_interrupted()) std::this_thread::yield();
  };
  EXPECT_THROW(run_on_a_helper(ends), Abandoned);
}

}  // namespace
}  // namespace pixfuse::test
