// The kernel cache must never give a wrong entry, nor fail because of the disk.
#include "cuda/jit/disk_cache.hpp"

#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "cpu/child_process.hpp"
#include "unit/checks.hpp"

namespace pixfuse::test {
namespace {

namespace fs = std::filesystem;
using cuda::DiskCache;

/// With its checksum, an entry of this value takes 1,000 bytes.
const std::string kValue = std::string(967, '\0') + 'v';

class KernelCache : public ::testing::Test {
 protected:
  void SetUp() override {
    std::string name = fs::temp_directory_path() / "pixfuse-cache-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    root = name;
    folder = root / "nested/cache";
  }

  void TearDown() override { fs::remove_all(root); }

  [[nodiscard]] std::vector<fs::path> files() const {
    return {fs::directory_iterator(folder), fs::directory_iterator()};
  }

  /// Makes every entry an hour older, so that no test depends on the clock's resolution.
  void age() const {
    for (const fs::path& file : files()) {
      fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
    }
  }

  fs::path root;
  fs::path folder;
};

TEST_F(KernelCache, KeepsEntriesInAPrivateFolder) {
  DiskCache(folder, 5000).store("a", "old");
  DiskCache(folder, 5000).store("a", kValue);
  EXPECT_EQ(DiskCache(folder, 5000).find("a"), kValue);
  EXPECT_FALSE(DiskCache(folder, 5000).find("b"));
  EXPECT_EQ(files().size(), 1U);
  EXPECT_EQ(fs::status(folder).permissions(), fs::perms::owner_all);
}

TEST_F(KernelCache, ADamagedEntryIsAMissUntilItIsStoredAgain) {
  const DiskCache cache(folder, 5000);
  for (const int place : {0, 31, 32, 999}) {
    cache.store("a", kValue);
    ASSERT_EQ(cache.find("a"), kValue);
    std::fstream(files().at(0), std::ios::in | std::ios::out).seekp(place).put('!');
    EXPECT_FALSE(cache.find("a")) << "changed at " << place;
  }
  for (const int size : {0, 31, 32, 999, 1001}) {
    cache.store("a", kValue);
    ASSERT_EQ(cache.find("a"), kValue);
    fs::resize_file(files().at(0), size);
    EXPECT_FALSE(cache.find("a")) << "resized to " << size;
  }
}

TEST_F(KernelCache, AnEntryUnderAnotherKeysNameIsAMiss) {
  const DiskCache cache(folder, 5000);
  cache.store("a", "first");
  const fs::path first = files().at(0);
  fs::remove(first);
  cache.store("b", "second");
  fs::rename(files().at(0), first);
  EXPECT_FALSE(cache.find("a"));
}

TEST_F(KernelCache, DropsTheLeastRecentlyUsedAndNoOtherFile) {
  const DiskCache cache(folder, 3000);
  fs::create_directories(folder);
  std::ofstream(folder / "notes.kernel") << std::string(9000, 'n');
  for (const char* key : {"a", "b", "c"}) {
    cache.store(key, kValue);
    age();
  }
  ASSERT_TRUE(cache.find("a"));
  cache.store("d", kValue);
  EXPECT_FALSE(cache.find("b"));
  for (const char* key : {"a", "c", "d"}) EXPECT_TRUE(cache.find(key)) << key;
  EXPECT_TRUE(fs::exists(folder / "notes.kernel"));
}

TEST_F(KernelCache, AnEntryThatCannotFitDisplacesNothing) {
  const DiskCache cache(folder, 1000);
  cache.store("a", kValue);
  age();
  cache.store("b", kValue + '+');
  EXPECT_FALSE(cache.find("b"));
  EXPECT_TRUE(cache.find("a"));
}

TEST_F(KernelCache, WithNoCapacityTouchesNothing) {
  DiskCache(folder, 0).store("a", kValue);
  EXPECT_TRUE(fs::is_empty(root));
}

TEST_F(KernelCache, AFolderThatCannotBeMadeIsNoError) {
  std::ofstream(root / "nested") << "a file";
  const DiskCache cache(folder, 5000);
  EXPECT_NO_THROW(cache.store("a", kValue));
  EXPECT_FALSE(cache.find("a"));
}

TEST_F(KernelCache, AReadOnlyFolderStillServes) {
  if (geteuid() == 0) GTEST_SKIP() << "permissions do not bind the superuser";
  const DiskCache cache(folder, 5000);
  cache.store("a", kValue);
  fs::permissions(folder, fs::perms::owner_write, fs::perm_options::remove);
  EXPECT_NO_THROW(cache.store("b", kValue));
  EXPECT_EQ(cache.find("a"), kValue);
  EXPECT_FALSE(cache.find("b"));
  fs::permissions(folder, fs::perms::owner_all);
}

TEST_F(KernelCache, HoldsAGibibyteByDefault) {
  EXPECT_TRUE(holds_in_a_child([&] {
    setenv("PIXFUSE_CACHE_DIR", folder.c_str(), 1);
    unsetenv("PIXFUSE_CACHE_SIZE");
    const DiskCache cache = DiskCache::from_environment();
    cache.store("old", kValue);
    const fs::path old = files().at(0);
    fs::resize_file(old, (1 << 30) - 1000);  // a hole, which takes no space
    age();
    cache.store("fits", kValue);
    const bool was_kept = fs::exists(old);
    cache.store("more", kValue);
    return was_kept && !fs::exists(old);
  }));
}

TEST_F(KernelCache, TakesItsFolderAndSizeFromTheEnvironment) {
  const auto with_size = [&](const char* size) {
    setenv("PIXFUSE_CACHE_DIR", folder.c_str(), 1);
    setenv("PIXFUSE_CACHE_SIZE", size, 1);
    return DiskCache::from_environment();
  };
  EXPECT_TRUE(holds_in_a_child([&] {
    for (const char* key : {"a", "b", "c"}) with_size("2K").store(key, kValue);
    return files().size() == 2;
  }));
  for (const char* size : {"much", "-1", "1T", "99999999999G"}) {
    EXPECT_TRUE(holds_in_a_child([&] {
      return refuses(Category::argument, "PIXFUSE_CACHE_SIZE", [&] { return with_size(size); });
    })) << size;
  }
}

}  // namespace
}  // namespace pixfuse::test
