// What the unit tests share.
#pragma once

#include <gmock/gmock.h>

#include <string>
#include <string_view>
#include <vector>

#include "core/fail.hpp"
#include "pixfuse/pipeline.hpp"

namespace pixfuse::test {

inline constexpr Device kGpu = Device::cuda();

::testing::AssertionResult error_is(const Error& error, Category category, std::string_view words);

/// Whether the call throws an error of this category, with these words in its message.
template <class Call>
::testing::AssertionResult refuses(Category category, std::string_view words, Call call) {
  try {
    static_cast<void>(call());
  } catch (const Error& error) {
    return error_is(error, category, words);
  }
  return ::testing::AssertionFailure() << "nothing was thrown";
}

/// Every byte of frames in host memory, in packed order.
std::vector<int> samples_of(const ConstView& image);

}  // namespace pixfuse::test
