#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

namespace pixfuse::video {

/// What the parts of an encoder have to tell the user.
struct Remarks {
  std::vector<std::string> notes;   ///< Sentences.
  std::vector<std::string> losses;  ///< What the source has and the result lacks, as noun phrases.
  bool has_location = false;
  bool replaces_losslessly = false;

  void lose(std::string what) {
    if (std::ranges::count(losses, what) == 0) losses.push_back(std::move(what));
  }
};

}  // namespace pixfuse::video
