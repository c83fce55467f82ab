#include "core/fork.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <mutex>
#include <thread>

#include "cpu/child_process.hpp"
#include "pixfuse/pixfuse.hpp"

namespace pixfuse::test {
namespace {

TEST(Fork, WaitsUntilGuardedDataAreWhole) {
  const ForkSafeMutex mutex;
  std::atomic<int> progress = 0;
  const std::jthread holder([&] {
    const std::scoped_lock lock(mutex);
    progress = 1;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    progress = 2;
  });
  while (progress == 0) std::this_thread::yield();
  EXPECT_TRUE(holds_in_a_child([&] {
    if (progress != 2) return false;
    const std::scoped_lock lock(mutex);
    return true;
  }));
}

TEST(Fork, NoChildHangsOnAPipelineThatAnotherThreadRuns) {
  const Pipeline pipeline = Pipeline::parse("invert | histogram");
  const std::uint8_t pixel = 55;
  const auto runs_right = [&] {
    const Options options{.device = Device::cpu(), .threads = 1};
    // The first call makes the histogram's names, and the second looks in the cache of plans.
    return pipeline.output_format({1, 1}, options).width == 1 &&
           pipeline.measure({&pixel, {1, 1}}, options).values[200] == 1;
  };
  const std::jthread other([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) runs_right();
  });
  for (int child = 0; child < 100; ++child) ASSERT_TRUE(holds_in_a_child(runs_right));
}

TEST(Fork, AChildDoesNotWriteWhatItsParentHasBuffered) {
  std::FILE* file = std::tmpfile();
  {
    const UnflushedInChild guard(file);
    std::fputs("once", file);
    EXPECT_TRUE(holds_in_a_child([&] { return std::fflush(file) == 0; }));
  }
  std::fseek(file, 0, SEEK_END);
  EXPECT_EQ(std::ftell(file), 4);
  std::fclose(file);
}

}  // namespace
}  // namespace pixfuse::test
