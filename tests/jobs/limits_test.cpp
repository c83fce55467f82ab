// The memory that a run may use, and how it is shared.
#include <gtest/gtest.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <random>
#include <thread>
#include <vector>

#include "core/memory_limit.hpp"
#include "jobs/fingerprint.hpp"
#include "pixfuse/internal/memory_budget.hpp"
#include "support/scratch_folder.hpp"

namespace pixfuse::jobs {
namespace {

class ControlGroups : public ::testing::Test {
 protected:
  void put(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((folder_.path() / name).parent_path());
    std::ofstream(folder_.path() / name) << text << '\n';
  }

  [[nodiscard]] std::optional<std::int64_t> limit(const std::string& membership) const {
    put("membership", membership);
    return control_group_limit(folder_.path() / "membership", folder_.path());
  }

  test::ScratchFolder folder_;
};

TEST_F(ControlGroups, TheLeastLimitUpTheTreeCounts) {
  put("slurm/job/step/memory.max", "max");
  EXPECT_EQ(limit("0::/slurm/job/step"), std::nullopt);
  put("slurm/job/memory.max", "2000");
  put("slurm/memory.max", "3000");
  put("other/memory.max", "1000");
  EXPECT_EQ(limit("0::/slurm/job/step"), 2000);
}

TEST_F(ControlGroups, AContainerSeesItsOwnAtTheTop) {
  put("memory.max", "4000");
  put("memory/memory.limit_in_bytes", "5000");
  EXPECT_EQ(limit("0::/"), 4000);
  EXPECT_EQ(limit("5:cpu:/x\n4:memory:/docker/a:b"), 5000);
}

TEST(Sizes, CountIn1024s) {
  EXPECT_EQ(parse_bytes("1000"), 1000);
  EXPECT_EQ(parse_bytes("1.5k"), 1536);
  EXPECT_EQ(parse_bytes("2 MB"), 2 << 20);
  EXPECT_EQ(parse_bytes("3GiB"), 3LL << 30);
  EXPECT_EQ(bytes_text(36'000'000), "34.3 MiB");
}

TEST(MemoryBudget, IsNeverOverdrawn) {
  MemoryBudget budget(100);
  std::atomic<int> used = 0;
  std::vector<std::jthread> threads;
  for (int seed = 0; seed < 6; ++seed) {
    threads.emplace_back([&, seed] {
      std::minstd_rand random(seed + 1);
      for (int round = 0; round < 100; ++round) {
        const int bytes = static_cast<int>(random() % 101);
        const MemoryBudget::Lease lease = budget.reserve(bytes);
        EXPECT_LE(used += bytes, 100);
        std::this_thread::yield();
        used -= bytes;
      }
    });
  }
}

TEST(MemoryBudget, ReusesABufferOfTheSameSize) {
  MemoryBudget budget(100);
  const Image* first = budget.buffer({.width = 6, .height = 4}).owner.get();
  const MemoryBudget::Buffer turned = budget.buffer({.width = 4, .height = 6});
  EXPECT_EQ(turned.owner.get(), first);
  EXPECT_EQ(turned.owner->format().width, 6);
  EXPECT_EQ(turned.view.format().width, 4);
}

// Shards of different builds must agree. This is XXH3's published value for no bytes.
TEST(Fingerprints, AreXxh3) { EXPECT_EQ(of_text(""), 0x2D06800538D394C2U); }

}  // namespace
}  // namespace pixfuse::jobs
