// What the tests of each family of steps share.
#pragma once

#include <string>
#include <vector>

#include "conformance/backends.hpp"

namespace pixfuse::test {

using Kinds = std::vector<Kind>;

/// Each type, with one channel and with several.
inline const Kinds kEachType{{1},           {3}, {1, Type::u16}, {2, Type::u16}, {1, Type::f32},
                             {3, Type::f32}};
/// Each type once.
inline const Kinds kThreeTypes{{3}, {1, Type::u16}, {2, Type::f32}};
inline const Kinds kWithAlpha{{4, Type::u8, ChannelOrder::bgr, true},
                              {2, Type::u16, ChannelOrder::rgb, true},
                              {4, Type::f32, ChannelOrder::rgb, true}};
inline const Kinds kColour{
    {3}, {3, Type::u8, ChannelOrder::bgr}, {3, Type::u16}, {3, Type::f32, ChannelOrder::bgr}};

class Family : public OnEachBackend {
 protected:
  static void check(const std::vector<std::string>& pipelines, const Kinds& kinds,
                    bool stores_measured = false) {
    for (const std::string& pipeline : pipelines) {
      for (const Kind& kind : kinds)
        EXPECT_TRUE(conforms_at_all_sizes(GetParam(), pipeline, kind, stores_measured));
    }
  }

  /// On one size alone, for what the reference is slow at, or what does not suit every size.
  static void check_at(int width, int height, const std::vector<std::string>& pipelines,
                       const Kinds& kinds) {
    for (const std::string& pipeline : pipelines) {
      for (const Kind& kind : kinds) {
        EXPECT_TRUE(
            conforms(GetParam(), {pipeline, kind.sized(width, height), 2, {1, 2, 3}, {3, 2, 1}}));
      }
    }
  }

  static std::vector<std::string> under_each_border(const std::string& step) {
    std::vector<std::string> pipelines;
    for (const char* border : {"mirror", "symmetric", "replicate", "wrap", "constant fill=77"}) {
      pipelines.push_back(step + " border=" + border);
    }
    return pipelines;
  }
};

}  // namespace pixfuse::test
