#include "fuzz/targets.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <random>

namespace pixfuse::fuzz {
namespace {

TEST(FuzzTargets, TakeTheirSeeds) {
  for (const Target& target : targets()) {
    const std::vector<std::string> seeds = target.seeds();
    EXPECT_FALSE(seeds.empty()) << target.name;
    for (const std::string& seed : seeds)
      EXPECT_NO_THROW(target.parse(seed)) << target.name << ": " << seed;
  }
}

TEST(FuzzTargets, KeepTheirPromisesWhereverASeedIsCut) {
  constexpr std::size_t kLongestCut = 200;
  for (const Target& target : targets()) {
    for (const std::string& seed : target.seeds()) {
      for (std::size_t size = 0; size < std::min(seed.size(), kLongestCut); ++size) {
        const std::string cut = seed.substr(0, size);
        ASSERT_NO_THROW(accepts(target, cut)) << target.name << ": " << cut;
      }
    }
  }
}

TEST(FuzzTargets, KeepTheirPromisesWhenBytesOfMetadataChange) {
  const int rounds = std::getenv("PIXFUSE_TEST_SLOW") == nullptr ? 40 : 10'000;
  std::mt19937 random(1);
  for (const Target& target :
       {exif(), xmp(), photoshop(), native(), replacement(), stack_description()}) {
    for (const std::string& seed : target.seeds()) {
      for (int round = 0; round < rounds; ++round) {
        std::string changed = seed;
        for (int i = 0; i <= round % 4; ++i)
          changed[random() % changed.size()] = static_cast<char>(random() >> random() % 8 * 4);
        ASSERT_NO_THROW(accepts(target, changed))
            << target.name << ": " << ::testing::PrintToString(changed);
      }
    }
  }
}

}  // namespace
}  // namespace pixfuse::fuzz
