#include "fuzz/targets.hpp"

#include <gtest/gtest.h>

#include <algorithm>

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

}  // namespace
}  // namespace pixfuse::fuzz
