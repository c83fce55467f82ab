#include "status.hpp"

#include <iostream>

namespace pixfuse::cli {

void refuse(const std::string& message) { throw Error(Category::argument, message); }

Error about(std::string_view file, const Error& error) {
  return {error.category(), std::string(file) + ": " + error.what()};
}

void complain(std::string_view message) { std::cerr << "pixfuse: " << message << '\n'; }

Status report(const Error& error) {
  complain(error.what());
  const bool misused =
      error.category() == Category::pipeline || error.category() == Category::argument;
  return misused ? Status::misused : Status::failed;
}

}  // namespace pixfuse::cli
