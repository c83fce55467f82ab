#include "core/thread_pool.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <set>
#include <stdexcept>
#include <thread>
#include <vector>

#include "core/cores.hpp"
#include "cpu/child_process.hpp"

namespace pixfuse::cpu {
namespace {

/// Returns only if `threads` tasks run at the same time.
void meet(ThreadPool& pool, int threads) {
  std::atomic<int> arrived = 0;
  pool.run(threads, threads, [&](std::int64_t) {
    ++arrived;
    while (arrived < threads) std::this_thread::yield();
  });
}

std::int64_t sum_below(ThreadPool& pool, std::int64_t count) {
  std::atomic<std::int64_t> sum = 0;
  pool.run(count, 0, [&](std::int64_t index) { sum += index; });
  return sum;
}

TEST(ThreadPool, RunsEachTaskOnce) {
  ThreadPool pool(5);
  for (const int count : {0, 1, 2, 5, 1000}) {
    for (const int limit : {0, 1, 3, 99}) {
      std::vector<int> runs(count);
      pool.run(count, limit, [&](std::int64_t index) { ++runs.at(index); });
      EXPECT_THAT(runs, ::testing::Each(1));
    }
  }
}

TEST(ThreadPool, UsesAsManyThreadsAsTheLimitAndNoMore) {
  ThreadPool pool(5);
  for (const int limit : {1, 3, 5}) {
    std::mutex mutex;
    std::set<std::thread::id> seen;
    const auto arrived = [&] {
      const std::scoped_lock lock(mutex);
      seen.insert(std::this_thread::get_id());
      return std::ssize(seen);
    };
    pool.run(200, limit, [&](std::int64_t) {
      do {
        std::this_thread::yield();
      } while (arrived() < limit);
    });
    EXPECT_EQ(std::ssize(seen), limit);
    EXPECT_TRUE(seen.contains(std::this_thread::get_id()));
  }
}

TEST(ThreadPool, RethrowsOnceNoTaskIsRunning) {
  ThreadPool pool(4);
  std::atomic<int> begun = 0;
  std::atomic<int> ended = 0;
  const auto task = [&](std::int64_t index) {
    ++begun;
    while (begun < 4) std::this_thread::yield();
    if (index == 2) throw std::range_error("task 2");
    for (int i = 0; i < 100; ++i) std::this_thread::yield();
    ++ended;
  };
  EXPECT_THROW(pool.run(4, 0, task), std::range_error);
  EXPECT_EQ(ended, 3);
  EXPECT_EQ(sum_below(pool, 100), 4950);
}

TEST(ThreadPool, ATaskMayRunALoopOfItsOwn) {
  ThreadPool pool(3);
  std::atomic<std::int64_t> total = 0;
  pool.run(50, 0, [&](std::int64_t) { total += sum_below(pool, 100); });
  EXPECT_EQ(total, 50 * 4950);
}

TEST(ThreadPool, ServesManyCallersAtOnce) {
  ThreadPool pool(4);
  std::atomic<int> right = 0;
  {
    std::vector<std::jthread> callers;
    for (std::int64_t count = 1; count <= 8; ++count) {
      callers.emplace_back([&, count] {
        for (int i = 0; i < 500; ++i)
          right += sum_below(pool, count) == count * (count - 1) / 2 ? 1 : 0;
      });
    }
  }
  EXPECT_EQ(right, 8 * 500);
}

TEST(ThreadPool, TheChildOfAForkHasAllItsThreads) {
  const int threads = ThreadPool::shared().threads();
  if (threads < 2) GTEST_SKIP() << "one core has no helpers to lose";
  meet(ThreadPool::shared(), threads);
  EXPECT_TRUE(test::holds_in_a_child([&] {
    meet(ThreadPool::shared(), threads);
    return sum_below(ThreadPool::shared(), 100) == 4950;
  }));
}

TEST(Cores, QuotasOfBothVersionsAreRoundedUp) {
  const std::filesystem::path folder = ::testing::TempDir() + "quota" + std::to_string(getpid());
  std::filesystem::create_directories(folder / "cpu");
  EXPECT_EQ(quota_in_cores(folder), std::nullopt);

  std::ofstream(folder / "cpu/cpu.cfs_period_us") << "100000\n";
  std::ofstream(folder / "cpu/cpu.cfs_quota_us") << "-1\n";
  EXPECT_EQ(quota_in_cores(folder), std::nullopt);
  std::ofstream(folder / "cpu/cpu.cfs_quota_us") << "50000\n";
  EXPECT_EQ(quota_in_cores(folder), 1);

  std::ofstream(folder / "cpu.max") << "max 100000\n";
  EXPECT_EQ(quota_in_cores(folder), std::nullopt);
  std::ofstream(folder / "cpu.max") << "250000 100000\n";
  EXPECT_EQ(quota_in_cores(folder), 3);
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace pixfuse::cpu
